# Headless, so that callers see every ready pod and spread their calls, not their connections.
apiVersion: v1
kind: Service
metadata: {name: assay}
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 9000, targetPort: grpc}
    - {name: http, port: 8000, targetPort: http}
