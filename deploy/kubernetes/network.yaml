# The lines of the diagram. role/network.yaml closes everything else.
#
#   REST ─ Gateway ─┐                ┌─ Generator ── model endpoint
#   gRPC ───────────┴─ Orchestrator ─┼─ Judge
#                                    ├─ Verifier ── Sandbox
#                                    │     │
#                                    └─ Evidence ── PostgreSQL
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway, namespace: assay}
spec:
  podSelector: {matchLabels: {assay/role: gateway}}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8000}]
  egress:
    - to:
        - podSelector: {matchLabels: {assay/role: orchestrator}}
      ports: [{port: 9000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: orchestrator, namespace: assay}
spec:
  podSelector: {matchLabels: {assay/role: orchestrator}}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 9000}]
  egress:
    - to:
        - podSelector: {matchExpressions: [{key: assay/role, operator: In, values: [generator, judge, verifier, evidence]}]}
      ports: [{port: 9000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: behind-orchestrator, namespace: assay}
spec:
  podSelector: {matchExpressions: [{key: assay/role, operator: In, values: [generator, judge, verifier, evidence]}]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {assay/role: orchestrator}}
      ports: [{port: 9000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: verifier, namespace: assay}
spec:
  podSelector: {matchLabels: {assay/role: verifier}}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {assay/role: evidence}}
        - podSelector: {matchLabels: {assay/role: sandbox}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: assay-sandbox}}
      ports: [{port: 9000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: evidence, namespace: assay}
spec:
  podSelector: {matchLabels: {assay/role: evidence}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {assay/role: verifier}}
      ports: [{port: 9000}]
---
# The service fetches the packages that a check requires. Its cells have no network at all.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: sandbox, namespace: assay-sandbox}
spec:
  podSelector: {matchLabels: {assay/role: sandbox}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {assay/role: verifier}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: assay}}
      ports: [{port: 9000}]
  egress:
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
      ports: [{port: 443}]
    # An index inside the cluster. For one at another private address, see private-index.yaml.
    - to: [{namespaceSelector: {matchLabels: {assay/package-index: "true"}}}]
---
# For hosted models and for data sets. Add a rule here for a model inside the cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: internet, namespace: assay}
spec:
  podSelector: {matchExpressions: [{key: assay/role, operator: In, values: [generator, verifier]}]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
      ports: [{port: 443}]
---
# The Orchestrator keeps its queue there. Narrow the first rule to your database's address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: database, namespace: assay}
spec:
  podSelector: {matchExpressions: [{key: assay/role, operator: In, values: [evidence, orchestrator, migrate]}]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 5432}]
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
