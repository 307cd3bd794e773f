apiVersion: v1
kind: Namespace
metadata:
  name: assay
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# The sandbox builds namespaces of its own, which the standard profiles forbid. It lives apart so
# that the exception covers nothing else, and no secret of another role is beside it.
apiVersion: v1
kind: Namespace
metadata:
  name: assay-sandbox
  labels:
    pod-security.kubernetes.io/enforce: privileged
