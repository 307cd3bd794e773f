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
syntax:
  literals: '`[^`]*`|"(?:\\.|[^"\\\n])*"|''(?:\\.[^''\n]*|[^''\\\n])'''
  lines_end_statements: true
  definition: '^(?:func|type|var|const)\s+(\w+)'
  import: '^(?:import|package)\b'
  demonstration: '^func\s+(?:main|(?:Test|Benchmark|Example)\w*)\s*\((?:\s*\w+\s+\*testing\.\w|\s*\)\s*\{)'
limits: {extra_memory_mib: 32}
manifests:
  go.mod: |
    module tests
    go 1.16
    <% range .Packages %>require <% .Name %> <% .Version %>
    <% end %>
# The compiler and the linker are called directly, on packages that were compiled once. Those are in three
# layers, from the most shared to the least, and a candidate adds only names to the last.
layers:
  - name: standard
    script: <% harness "compile.sh" %> <% join goCommon %>
  - name: tested
    uses_packages: true
    script: <% harness "compile.sh" %> <% join (goModules .Tests) %>
  - name: imported
    uses_packages: true
    script: <% harness "compile.sh" %> <% join (goImports .Prelude .Texts) %> <% if has `func TestMain\(` .Tests %>testing/internal/testdeps<% end %>
program:
  source: <% goFile .Text .Prelude %>
  build: &build
    - /layers/standard/tools/compile -p main -complete -dwarf=false -importcfg /layers/imported/importcfg -trimpath /work -pack -o /tmp/main.a
      <% join .Sources %> <% if .Framework %><% join .Support %> <% .TestsFile %> assay_TOKEN.go assay_TOKEN_list.go<% end %>
    - env GOGC=off GOMAXPROCS=1 /layers/standard/tools/link -s -w -importcfg /layers/imported/importcfg -o out/main /tmp/main.a
  run: out/main
tests:
  together: true
  frameworks:
    - name: go test
      detect: '\bfunc\s+Test\w*\s*\(\s*\w+\s+\*testing\.T\b'
      named: '\bfunc\s+(Test\w*)\s*\(\s*\w+\s+\*testing\.T\b'
      apart: true
  forbidden:
    - match: '(?m)(?:\b(?:var|const)\s+|^\s+)(true|false|nil)\b[ \t\w]*=[^=]'
      because: it gives a built-in name another meaning
    - match: '(?m)^(?:func|var)\s+(len|cap|append|panic|recover|string|int|float64)\b'
      because: it gives a built-in name another meaning
  source: <% goFile (replace .Text `(?m)^func\s+main\s*\(` "func _(") .Prelude %>
  files:
    <% .TestsFile %>: <% goFile .Tests .Prelude goCommon (goImports "" .Texts) %>
    assay_TOKEN.go: <% harness "report.go" %>
    assay_TOKEN_list.go: |
      package main
      import "testing"
      <% if has `func TestMain\(` .Tests %>import "testing/internal/testdeps"
      func main() { TestMain(testing.MainStart(testdeps.TestDeps{}, assay_TOKEN_tests, nil, nil, nil)) }
      <% else %>func main() { testing.Main(assay_TOKEN_match, assay_TOKEN_tests, nil, nil) }<% end %>
      var assay_TOKEN_tests = []testing.InternalTest{<% range .Named %>assay_TOKEN_test("<% .ID %>", "<% .Name %>", <% .Name %>), <% end %>}
  build: *build
  run: out/main -test.run ^<% .Test.Name %>$
  variables: [GOTRACEBACK=single]
  example: assert(reflect.DeepEqual(NAME(...), ...))
  statement: |
    func TestStatement(t *testing.T) { assert := func(holds bool) { if !holds { t.Fatal("the assertion is false") } }; _ = assert; <% .Text %>
    }
self_test: |
  package main
  import "fmt"
  func main() { var n int; fmt.Scan(&n); fmt.Println(2 * n) }
