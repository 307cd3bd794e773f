apiVersion: apps/v1
kind: Deployment
metadata: {name: assay}
spec:
  template:
    spec:
      containers:
        - name: assay
          env:
            - {name: ASSAY_SANDBOX_ADDR, value: "assay-sandbox.assay-sandbox:9000"}
            - {name: ASSAY_EVIDENCE_ADDR, value: "assay-evidence:9000"}
      volumes:
        - name: certs
          secret: {secretName: assay-verifier-certs}
