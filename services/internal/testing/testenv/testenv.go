// Package testenv lets a test say what it needs from the machine. Where that is absent the test
// skips with the reason, or fails when ASSAY_TEST_STRICT=1, so that CI can't pass by skipping.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something it needs.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("ASSAY_TEST_STRICT") == "1" {
		t.Fatalf("ASSAY_TEST_STRICT=1 forbids skipping: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed", name)
	}
	return path
}

// Python returns the path of the interpreter under test: ASSAY_PYTHON, or else python3.
func Python(t testing.TB) string {
	t.Helper()
	return Program(t, cmp.Or(os.Getenv("ASSAY_PYTHON"), "python3"))
}

// Data returns the path of a file in the public data folder, such as "tasks/HumanEval.jsonl.gz".
// The folder is ASSAY_TEST_DATA, or else shared/data beside the checkout.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("ASSAY_TEST_DATA")
	if dir == "" {
		dir = filepath.Join(Root(t), "..", "shared", "data")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the public data is absent (set ASSAY_TEST_DATA): %v", err)
	}
	return path
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("the working folder is outside the checkout")
		}
		dir = parent
	}
}
