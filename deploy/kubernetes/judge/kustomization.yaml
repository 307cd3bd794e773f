apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -judge
labels:
  - pairs: {assay/role: judge}
    includeSelectors: true
patches:
  - path: deployment.yaml
