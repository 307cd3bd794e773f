# Fills the present folder with the packages that HumanEvalPack and MultiPL-E use, for toolchain_peer.py.
set -e
[ ! -e ready ] || exit 0
printf 'module tests\ngo 1.21\nrequire github.com/stretchr/testify v1.9.0\n' >go.mod
printf 'package tests\nimport _ "github.com/stretchr/testify/assert"\n' >tests.go
GOMODCACHE="$PWD/_modules" GOFLAGS=-modcacherw go mod tidy
npm install --prefix . --ignore-scripts --no-audit --no-fund typescript@7.1.2 js-md5@0.8.3
curl -fsSO https://repo.maven.apache.org/maven2/org/javatuples/javatuples/1.2/javatuples-1.2.jar
mkdir -p src
touch src/lib.rs
printf '[package]\nname = "tests"\nversion = "0.0.0"\n[workspace]\n[dependencies]\nmd5 = "=0.7.0"\nrand = "=0.4.6"\nregex = "=1.10.6"\n' >Cargo.toml
RUSTFLAGS='-C debuginfo=0' cargo build --quiet --target-dir target
touch ready
