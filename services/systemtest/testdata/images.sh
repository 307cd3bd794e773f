#!/bin/bash
# Makes stand-ins for golang and postgres on an engine that can pull nothing. Usage: images.sh BASE SCRATCH
set -euo pipefail
base=$1 scratch=$2

if ! docker image inspect assay-test-go >/dev/null 2>&1; then
  mkdir -p "$scratch/go/proxy"
  cp -RL "$(go env GOROOT)" "$scratch/go/root"
  go mod download -json | sed -nE 's/^\s*"(Info|GoMod|Zip)": ".*\/cache\/download\/(.*)",$/\2/p' |
    tar -C "$(go env GOMODCACHE)/cache/download" -cT - | tar -C "$scratch/go/proxy" -x
  # The versions that were not chosen are still read, for their go.mod files.
  (cd "$(go env GOMODCACHE)/cache/download" && find . -name '*.mod' -exec cp --parents -n -t "$scratch/go/proxy" {} +)
  docker build --quiet --network=none --tag assay-test-go --file - "$scratch/go" <<END
FROM $base
COPY root /go
COPY proxy /proxy
ENV PATH=/go/bin:/usr/bin:/bin GOPROXY=file:///proxy GOSUMDB=off
END
fi

if ! docker image inspect assay-test-postgres >/dev/null 2>&1; then
  start='cd /tmp && echo $POSTGRES_PASSWORD >password && initdb -D data -U $POSTGRES_USER --pwfile password -A md5 -E UTF8'
  start+=' && echo host all all all md5 >>data/pg_hba.conf && echo create database $POSTGRES_USER | postgres --single -D data postgres'
  start+=' && exec postgres -D data -h 0.0.0.0 -k /tmp'
  mmdebstrap --quiet --variant=essential --include=postgresql-15 bookworm |
    docker import --change 'USER postgres' --change 'ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin:/bin' \
      --change "CMD [\"sh\", \"-c\", \"$start\"]" - assay-test-postgres
fi
