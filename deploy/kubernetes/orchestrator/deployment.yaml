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
            - secretRef: {name: assay-api-keys}
            - secretRef: {name: assay-database}
          env:
            - {name: ASSAY_GENERATOR_ADDR, value: "assay-generator:9000"}
            - {name: ASSAY_VERIFIER_ADDR, value: "assay-verifier:9000"}
            - {name: ASSAY_JUDGE_ADDR, value: "assay-judge:9000"}
            - {name: ASSAY_EVIDENCE_ADDR, value: "assay-evidence:9000"}
            - {name: ASSAY_TLS_CERT, value: /certs/public.crt}
            - {name: ASSAY_TLS_KEY, value: /certs/public.key}
          readinessProbe: {httpGet: {scheme: HTTPS}}
      volumes:
        - name: certs
          secret: {secretName: assay-orchestrator-certs}
