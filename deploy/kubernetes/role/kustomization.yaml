apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: assay
resources: [deployment.yaml, service.yaml, scaling.yaml, network.yaml]
