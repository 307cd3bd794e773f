apiVersion: apps/v1
kind: Deployment
metadata: {name: assay}
spec:
  template:
    spec:
      volumes:
        - name: certs
          secret: {secretName: assay-judge-certs}
