apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -gateway
labels:
  - pairs: {assay/role: gateway}
    includeSelectors: true
patches:
  - path: deployment.yaml
