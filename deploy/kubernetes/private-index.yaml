# Lets the Sandbox service reach a package index at a private address outside the cluster.
# Put in the index's address and port, and add this file to kustomization.yaml.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: private-index, namespace: assay-sandbox}
spec:
  podSelector: {matchLabels: {assay/role: sandbox}}
  policyTypes: [Egress]
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.10/32}}]
      ports: [{port: 443}]
