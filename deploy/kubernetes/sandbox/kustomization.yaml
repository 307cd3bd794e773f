apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../role]
namespace: assay-sandbox
nameSuffix: -sandbox
labels:
  - pairs: {assay/role: sandbox}
    includeSelectors: true
patches:
  - path: deployment.yaml
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 32}
