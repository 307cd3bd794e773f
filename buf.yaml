version: v2
modules:
  - path: proto
  # Copied from the Go module cache by `make generate`.
  - path: third_party/googleapis
  - path: third_party/protovalidate
lint:
  use:
    - STANDARD
  ignore:
    - third_party/googleapis
    - third_party/protovalidate
breaking:
  use:
    - FILE
  ignore:
    - third_party/googleapis
    - third_party/protovalidate
