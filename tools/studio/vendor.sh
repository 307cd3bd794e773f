#!/bin/sh
# Copies the libraries that package.json pins, unchanged, into the studio.
set -eu
cd "$(dirname "$0")"
out=../../services/gateway/studio/static/third_party

# take PACKAGE FOLDER FILE...
take() {
	package=$1 folder=$2
	shift 2
	for file in LICENSE "$@"; do
		mkdir -p "$(dirname "$out/$folder/$file")"
		cp "node_modules/$package/$file" "$out/$folder/$file"
	done
	echo "$folder: $package $(node -p "require('./package.json').devDependencies['$package']")" >>"$out/VERSIONS"
}

rm -rf "$out"
take @highlightjs/cdn-assets highlight es/core.min.js $(printf 'es/languages/%s.min.js ' cpp go java json python rust typescript)
take diff diff libesm/diff/array.js libesm/diff/base.js libesm/util/yield.js
take uplot uplot dist/uPlot.esm.js dist/uPlot.min.css
take @fontsource-variable/ibm-plex-sans plex-sans files/ibm-plex-sans-latin-wght-normal.woff2
take @fontsource/ibm-plex-mono plex-mono files/ibm-plex-mono-latin-400-normal.woff2
take @fontsource-variable/source-serif-4 source-serif files/source-serif-4-latin-wght-normal.woff2
