#!/bin/sh
# Makes or renews each role's Secret from a folder that `assay certs` wrote. Usage: certificates.sh DIR
set -eu
dir=${1:?give the folder of certificates}

for role in gateway orchestrator generator verifier sandbox judge evidence; do
  namespace=assay
  set -- --from-file "$dir/ca.crt" --from-file "$dir/$role.crt" --from-file "$dir/$role.key"
  case $role in
  gateway | orchestrator) set -- "$@" --from-file "$dir/public.crt" --from-file "$dir/public.key" ;;
  sandbox) namespace=assay-sandbox ;;
  esac
  kubectl --namespace "$namespace" create secret generic "assay-$role-certs" "$@" --dry-run=client --output=yaml |
    kubectl apply --server-side --filename=-
done
