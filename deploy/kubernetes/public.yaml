# The two ports for users. Put a LoadBalancer, an Ingress or a Gateway in front of them.
apiVersion: v1
kind: Service
metadata: {name: assay, namespace: assay}
spec:
  selector: {assay/role: gateway}
  ports:
    - {name: https, port: 443, targetPort: http, appProtocol: https}
---
apiVersion: v1
kind: Service
metadata: {name: assay-grpc, namespace: assay}
spec:
  selector: {assay/role: orchestrator}
  ports:
    - {name: grpc, port: 9000, targetPort: grpc}
