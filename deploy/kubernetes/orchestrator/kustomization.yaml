apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -orchestrator
labels:
  - pairs: {assay/role: orchestrator}
    includeSelectors: true
patches:
  - path: deployment.yaml
