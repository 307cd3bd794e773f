package verifier

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

func TestLayOut(t *testing.T) {
	tests := []*corev1.File{{Path: "test_a.py", Content: []byte("tests/test_a.py")}}
	for given, want := range map[string]struct{ main, files string }{
		"a.py":                          {"a", "a.py"},
		"my.answer.py":                  {"solution", "solution.py"},
		"a.py b.py":                     {"", "a.py b.py"},
		"b.py solution.py":              {"solution", "b.py solution.py"},
		"__init__.py core.py":           {"solution", "solution/__init__.py solution/core.py"},
		"setup.py src/p/__init__.py":    {"p", "setup.py src/p/__init__.py"},
		"a.py conftest.py":              {"a", "a.py conftest.py"},
		"p/__init__.py tests/test_a.py": {"p", "p/__init__.py"},
	} {
		candidate := &corev1.Candidate{}
		for name := range strings.FieldsSeq(given) {
			candidate.Files = append(candidate.Files, &corev1.File{Path: name, Content: []byte(name)})
		}
		l := layOut(candidate, tests)
		var names []string
		for _, file := range l.files {
			names = append(names, file.GetPath())
		}
		assert.Equal(t, want.main, l.Main, given)
		assert.Equal(t, want.files, strings.Join(names, " "), given)
		assert.False(t, has(l.beside(tests, ""), "conftest.py"), given)
	}
}
