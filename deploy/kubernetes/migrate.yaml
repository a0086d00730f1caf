# The other pods exit until the schema is current, and are started again.
apiVersion: batch/v1
kind: Job
metadata: {name: lncsift-migrate}
spec:
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: migrate
          image: lncsift
          args: [migrate]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
