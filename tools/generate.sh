#!/bin/sh
# Writes everything that is generated from the protos under ROOT. Run it through `make generate`.
set -eu
root=$1

find "$root/gen" -name node_modules -prune -o -type f \
  \( -name '*.pb.go' -o -name '*.pb.gw.go' -o -name '*_pb2*.py' -o -name '*_pb2*.pyi' -o -name '*_pb.*' -o -name '*.swagger.json' \) \
  -exec rm {} +

buf generate --output "$root"
buf generate --output "$root" --template buf.gen.clients.yaml
# That package comes from googleapis-common-protos, and a second copy would clash with it.
rm -rf "$root/gen/python/google"
# gRPC's Python plugin exists only inside grpc_tools.protoc, where buf can't call it.
python -m grpc_tools.protoc -Iproto -Ithird_party/googleapis -Ithird_party/protovalidate \
  --grpc_python_out="$root/gen/python" proto/assay/orchestrator/v1/*.proto proto/assay/external/v1/*.proto
buf build --path proto/assay/cell -o -#format=json | python tools/cell_types.py >"$root/sandbox-image/assay_cell/contract.py"
