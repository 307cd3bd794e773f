apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -evidence
labels:
  - pairs: {assay/role: evidence}
    includeSelectors: true
patches:
  - path: deployment.yaml
