# The OpenAPI document and the Python and TypeScript clients: the public API, the contract of an
# external verifier, and what they import.
version: v2
inputs:
  - directory: proto
    paths: [proto/assay/orchestrator, proto/assay/external]
plugins:
  - local: protoc-gen-openapiv2
    out: gen/openapi
    strategy: all
    opt:
      - allow_merge=true
      - merge_file_name=assay
      - json_names_for_fields=false
      - openapi_naming_strategy=simple
      - openapi_configuration=tools/openapi.yaml
  - protoc_builtin: python
    protoc_path: [python, -m, grpc_tools.protoc]
    out: gen/python
    include_imports: true
    strategy: all
    # Only the server reads these options. Without them a client needs no further packages.
    exclude_types: &options [buf.validate.field, buf.validate.oneof, buf.validate.message, google.api.http]
  - local: protoc-gen-mypy
    out: gen/python
    opt: quiet
    include_imports: true
    strategy: all
    exclude_types: *options
  - local: protoc-gen-mypy_grpc
    out: gen/python
    opt: quiet
    strategy: all
    exclude_types: *options
  - local: protoc-gen-es
    out: gen/ts
    opt: [target=js+dts, import_extension=js]
    include_imports: true
    strategy: all
    exclude_types: *options
