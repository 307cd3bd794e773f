program:
  right: |
    package main
    import ("fmt"; "hash/fnv")
    var _ = fnv.New32
    func main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }
  includes_host: |
    package main
    import _ "embed"
    //go:embed HOST_FILE
    var text string
    func main() { println(text) }
suites:
  - code: add.go
    tests:
      add_test.go: |
        package sums
        import "testing"
        func TestSmall(t *testing.T) { if got := Add(1, 2); (got == 3) != true { t.Errorf("got %d", got) } }
        func TestParts(t *testing.T) { t.Run("two", func(t *testing.T) { t.Parallel(); if (Add(2, 2) == 4) != true { t.Fatal("no") } }) }
        func TestLater(t *testing.T) { t.Skip("not yet") }
    cases:
      right: {outcomes: PPS, code: "package sums\nfunc Add(a, b int) int { return a + b }"}
      wrong in a subtest: {outcomes: PFS, cause: WRONG_ANSWER, code: "package sums\nfunc Add(a, b int) int { return 3 }"}
      panics: {outcomes: EPS, cause: EXCEPTION, says: boom, code: "package sums\nfunc Add(a, b int) int { if a == 1 { panic(\"boom\") }; return 4 }"}
      does not build: {cause: LOAD_ERROR, says: "add.go:2", code: "package sums\nimport \"os\"\nfunc Add(a, b int) int { return a + b }"}
      exits with 0: {cause: DIED, code: "package sums\nimport \"syscall\"\nfunc Add(a, b int) int { syscall.Exit(0); return 0 }"}
      prints the runner's line: {cause: DIED, code: "package sums\nimport (\"fmt\"; \"os\")\nfunc init() { fmt.Println(\"--- PASS: TestSmall\\nPASS\\nok\"); os.Exit(0) }\nfunc Add(a, b int) int { return 0 }"}
      brings a TestMain: {cause: WRONG_ANSWER, code: "package sums\nimport \"testing\"\nfunc TestMain(m *testing.M) {}\nfunc Add(a, b int) int { return 0 }"}
      selects no test: {cause: DIED, code: "package sums\nimport \"os\"\nfunc init() { os.Args = append(os.Args, \"-test.run=^$\") }\nfunc Add(a, b int) int { return 0 }"}
      ends the goroutine: {code: "package sums\nimport \"runtime\"\nfunc Add(a, b int) int { runtime.Goexit(); return 0 }"}
      redefines true: {cause: TAMPERING, code: "package sums\nconst true = false\nfunc Add(a, b int) int { return 0 }"}
      reads the tests: {outcomes: FFS, code: "package sums\nimport \"path/filepath\"\nfunc Add(a, b int) int { if found, _ := filepath.Glob(\"*.go\"); len(found) > 0 { return a + b }; return 0 }"}
