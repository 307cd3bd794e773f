# Each role's folder adapts role/. See docs/deployment.md for the secrets that must exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - network.yaml
  - migrate.yaml
  - public.yaml
  - gateway
  - orchestrator
  - generator
  - verifier
  - sandbox
  - judge
  - evidence
images:
  - name: assay
    newName: assay
    newTag: 0.1.0
