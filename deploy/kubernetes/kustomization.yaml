# Each role's folder adapts role/. See docs/deployment.md for the secrets that must exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - network.yaml
  # - private-index.yaml
  - migrate.yaml
  - public.yaml
  - gateway
  - orchestrator
  - generator
  - verifier
  - sandbox
  - judge
  - evidence
# A change to settings.conf renames these, which restarts the pods.
configMapGenerator:
  - {name: assay-settings, namespace: assay, envs: [settings.conf]}
  - {name: assay-settings, namespace: assay-sandbox, envs: [settings.conf]}
images:
  - name: assay
    newName: assay
    newTag: 0.1.0
