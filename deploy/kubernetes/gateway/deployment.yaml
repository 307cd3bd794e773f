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
          env:
            - {name: ASSAY_ORCHESTRATOR_ADDR, value: "assay-orchestrator:9000"}
            - {name: ASSAY_TLS_CERT, value: /certs/public.crt}
            - {name: ASSAY_TLS_KEY, value: /certs/public.key}
          readinessProbe: {httpGet: {scheme: HTTPS}}
      volumes:
        - name: certs
          secret: {secretName: assay-gateway-certs}
