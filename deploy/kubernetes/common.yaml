# What every pod shares: its settings, a place for temporary files, and no privileges.
- op: add
  path: /spec/template/spec/containers/0/envFrom
  value: [{configMapRef: {name: lncsift}}, {secretRef: {name: lncsift}}]
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts
  value: [{name: tmp, mountPath: /tmp}]
- op: add
  path: /spec/template/spec/volumes
  value: [{name: tmp, emptyDir: {}}]
- op: add
  path: /spec/template/spec/securityContext
  value: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
- {op: add, path: /spec/template/spec/automountServiceAccountToken, value: false}
# Or else Kubernetes would set variables that begin with LNCSIFT_, after the Service's name.
- {op: add, path: /spec/template/spec/enableServiceLinks, value: false}
