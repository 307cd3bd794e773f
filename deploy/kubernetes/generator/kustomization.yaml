apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -generator
labels:
  - pairs: {assay/role: generator}
    includeSelectors: true
patches:
  - path: deployment.yaml
