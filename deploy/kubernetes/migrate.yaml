apiVersion: batch/v1
kind: Job
metadata: {name: assay-migrate, namespace: assay}
spec:
  # A Job can't be changed, so it clears itself away for the next release's.
  ttlSecondsAfterFinished: 60
  template:
    metadata:
      labels: {assay/role: migrate}
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: assay
          image: assay
          args: [migrate]
          envFrom:
            - configMapRef: {name: assay-settings, optional: true}
            - secretRef: {name: assay-database}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
