apiVersion: apps/v1
kind: Deployment
metadata: {name: lncsift-api}
spec:
  replicas: 2
  selector:
    matchLabels: {app: lncsift-api}
  template:
    metadata:
      labels: {app: lncsift-api}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8642", prometheus.io/path: /metrics}
    spec:
      containers:
        - name: api
          image: lncsift
          args: [api, --host, 0.0.0.0]
          ports: [{name: http, containerPort: 8642}]
          # A pod joins once every dependency answers, and then stays: it takes jobs even while Redis is away.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 10
            failureThreshold: 100
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: lncsift-api}
spec:
  selector: {app: lncsift-api}
  ports: [{name: http, port: 80, targetPort: http}]
