apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
nameSuffix: -verifier
labels:
  - pairs: {assay/role: verifier}
    includeSelectors: true
patches:
  - path: deployment.yaml
