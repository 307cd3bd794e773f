#!/bin/sh
# Writes dist/assay-VERSION-OS-ARCH.{tar.gz,zip} for each OS/ARCH. Run it through `make dist`.
set -eu
version=$1
shift

rm -rf dist
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=assay-$version-$os-$arch
  mkdir -p "dist/$name"
  GOOS=$os GOARCH=$arch go build -ldflags "$LDFLAGS" -o "dist/$name/" ./services/cmd/assay
  cp -R LICENSE README.md .env.example docs "dist/$name/"
  if [ "$os" = windows ]; then
    (cd dist && "$PYTHON" -m zipfile -c "$name.zip" "$name")
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum assay-*; else shasum -a 256 assay-*; fi >SHA256SUMS
cat SHA256SUMS
