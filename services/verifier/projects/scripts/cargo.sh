#!/bin/sh
# Compiles a Cargo package's tests and runs them. The first argument is `warm`, `test` or `command`.
# The rest are cargo's, or the user's command.
export CARGO_HOME=/tmp/cargo CARGO_TARGET_DIR=/work/target CARGO_INCREMENTAL=0 CARGO_TERM_COLOR=never
mkdir -p "$CARGO_HOME"
cat >"$CARGO_HOME/config.toml" <<'END'
source.crates-io.replace-with = "fetched"
source.fetched.directory = "/layers/packages/vendor"
END
cat /layers/packages/Cargo.lock >Cargo.lock

mode=$1
shift
case $mode in
warm)
  # A package that does not compile fails in the run.
  cargo test --no-run "$@"
  mkdir -p "$CARGO_TARGET_DIR"
  cat Cargo.lock >&3
  ;;
test)
  cargo test --no-run "$@" || exit
  echo "assay: built" >&3
  sha256sum --check --status /work/assay/tests.sha256 || echo "assay: the build changed the tests" >&3
  exec cargo test --no-fail-fast "$@" >&3 2>&1
  ;;
command)
  exec sh -c "$1" >&3 2>&1
  ;;
esac
