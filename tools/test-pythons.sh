#!/usr/bin/env bash
# Runs the cells' tests and the demo on each Python version given, from conda-forge, and on the last
# of them also through a venv and a uv environment. It needs micromamba, and bin/assay.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=$PWD/.cache/pythons
ASSAY_HOME=$(mktemp -d)
trap 'rm -rf "$ASSAY_HOME"' EXIT
export ASSAY_HOME ASSAY_SANDBOX=native

from_conda() {
  [ -d "$cache/$1" ] || micromamba create --quiet --yes --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}"
}

# Takes an interpreter, and the packages whose tests run cells with it.
# The boundary cases are left out, since they install large libraries for each interpreter.
try() {
  echo "-- $1"
  ASSAY_PYTHON=$1 go test -skip 'Docker|OrdinaryUser|TestConformance/(docker|rlimit)|TestVerdicts/boundary' "${@:2}"
  ASSAY_PYTHON=$1 bin/assay demo >"$ASSAY_HOME/demo.txt" || { cat "$ASSAY_HOME/demo.txt"; exit 1; }
}

for version in "$@"; do
  from_conda "$version" "python=$version" pip
  python=$cache/$version/bin/python
  "$python" -m venv "$cache/$version-venv"
  "$cache/$version-venv/bin/pip" install --quiet --disable-pip-version-check "$(grep ^pytest== tools/requirements.txt)"
  "$cache/$version-venv/bin/pytest" -q sandbox-image/tests
  try "$python" ./services/sandbox ./services/verifier
done

from_conda uv uv
"$cache/uv/bin/uv" venv --quiet --allow-existing --python "$python" "$cache/$version-uv"
for environment in venv uv; do
  try "$cache/$version-$environment/bin/python" ./services/sandbox -run 'TestConformance/native/(programs|packages)|Share|TimeZones'
done
