# All that a role may do unless ../network.yaml allows more: look up names, and meet the monitoring.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: assay}
spec:
  podSelector: {matchLabels: {}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {assay/monitoring: "true"}}}]
      ports: [{port: http}]
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to: [{namespaceSelector: {matchLabels: {assay/monitoring: "true"}}}]
      ports: [{port: 4317}]
