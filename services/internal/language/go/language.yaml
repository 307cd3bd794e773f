title: Go
aliases: [golang, go_test.go]
endings: [.go]
toolchain:
  programs: [go]
  parts: [pkg/tool, bin, src, lib, pkg/include, go.env, VERSION]
  home: [go, env, GOROOT]
  version: [go, version]
  variables: [GOTOOLCHAIN=local, GOPROXY=off, GOSUMDB=off]
  debian: [golang-go]
fetch:
  # The layer is a GOMODCACHE.
  manifests: [go.mod, go.sum]
  commands: [[go, mod, download]]
  variables: ["GOMODCACHE={layer}", GOFLAGS=-modcacherw, GOTOOLCHAIN=local, GOWORK=off, "GOVCS=*:off"]
