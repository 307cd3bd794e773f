# Compiles the packages that are named after this text into the present folder, on top of the earlier layers,
# and lists them all in importcfg.
compile() {
	layer=$PWD
	export GOCACHE="$layer/cache" GOMODCACHE=/layers/packages GOFLAGS=-mod=mod GONOSUMDB='*' CGO_ENABLED=0
	[ -d "$GOMODCACHE" ] || GOMODCACHE=/tmp/modules
	mkdir cache
	ln -s "$(go env GOTOOLDIR)" tools
	touch importcfg
	for earlier in /layers/tested /layers/standard; do
		if [ "$earlier" != "$layer" ] && [ -d "$earlier" ]; then
			cp -Rs "$earlier"/cache/?? cache
			cat "$earlier/importcfg" >importcfg
			break
		fi
	done
	cd /work
	[ -f go.mod ] || echo 'module tests' >go.mod
	# The linker would spend a fifth of its time on loading debugging symbols that it then drops.
	go list -gcflags=all=-dwarf=false -e -export -deps -f '{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}' runtime "$@" >>"$layer/importcfg"
}
compile