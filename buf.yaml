version: v2
modules:
  - path: proto
  # The Makefile copies these from the Go module cache.
  - path: third_party/googleapis
  - path: third_party/protovalidate
lint:
  use:
    - STANDARD
  ignore:
    - third_party/googleapis
    - third_party/protovalidate
  ignore_only:
    # A download's reply is google.api.HttpBody.
    RPC_RESPONSE_STANDARD_NAME:
      - proto/assay/orchestrator/v1/audit.proto
breaking:
  use:
    - FILE
  ignore:
    - proto/assay/cell
    - third_party/googleapis
    - third_party/protovalidate
