apiVersion: apps/v1
kind: Deployment
metadata: {name: assay}
spec:
  template:
    spec:
      containers:
        - name: assay
          envFrom:
            - configMapRef: {name: assay-settings, optional: true}
            - secretRef: {name: assay-database}
      volumes:
        - name: certs
          secret: {secretName: assay-evidence-certs}
