package checkfiles_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/cli/internal/checkfiles"
)

// folder makes a working folder of files, each given as its name or as name=content.
func folder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func paths(files []*corev1.File) string {
	var all []string
	for _, file := range files {
		all = append(all, file.GetPath())
	}
	return strings.Join(all, " ")
}

func TestEachFileGoesToOneSide(t *testing.T) {
	for name, c := range map[string]struct {
		files                    []string
		given, code, tests, note string
	}{
		"two files and their conftest": {
			files: []string{"a.py", "test_a.py", "conftest.py", "other.py", ".env"},
			given: "a.py test_a.py", code: "a.py", tests: "conftest.py test_a.py",
		},
		"a file that holds its own doctests": {files: []string{"a.py"}, given: "a.py a.py", code: "a.py", tests: "a.py"},
		"a file with no extension":           {files: []string{"answer", "t.py"}, given: "answer t.py", code: "answer.py", tests: "t.py"},
		"a package, and conftests up to the project's top": {
			files: []string{"conftest.py", "p/setup.py", "p/conftest.py", "p/pkg/__init__.py", "p/tests/conftest.py", "p/tests/unit/test_a.py"},
			given: "p/pkg p/tests/unit", code: "pkg/__init__.py", tests: "conftest.py tests/conftest.py tests/unit/test_a.py",
		},
		"a project keeps neither its tests nor a say in them": {
			files: []string{"a.py", "conftest.py", "tests/conftest.py", "tests/test_a.py", "tests/test_b.py"},
			given: ". tests/test_a.py", code: "a.py conftest.py", tests: "conftest.py test_a.py", note: "came with the code",
		},
		"a conftest among the code counts once it is named": {
			files: []string{"a.py", "conftest.py", "test_a.py"},
			given: ". test_a.py conftest.py", code: "a.py", tests: "conftest.py test_a.py",
		},
		"code and tests in one folder": {
			files: []string{"a.py", "sitecustomize.py", "test_a.py"},
			given: ". .", code: "a.py sitecustomize.py", tests: "test_a.py",
		},
		"code inside the tests' folder": {files: []string{"a.py", "test_a.py"}, given: "a.py .", code: "a.py", tests: "test_a.py"},
		"tests inside the package": {
			files: []string{"pkg/__init__.py", "pkg/tests/__init__.py", "pkg/tests/test_a.py"},
			given: "pkg pkg/tests", code: "pkg/__init__.py", tests: "tests/__init__.py tests/test_a.py",
		},
		"a src layout": {
			files: []string{"pyproject.toml", "src/pkg/__init__.py", "tests/test_a.py"},
			given: ". tests", code: "pkg/__init__.py", tests: "test_a.py",
		},
		"the helpers and data that a test file mentions": {
			files: []string{"a.py", "t/test_a.py=import a\nfrom helper import x", "t/helper.py=open('data/x')", "t/data/x", "t/unused.py", "t/secret.txt"},
			given: "a.py t/test_a.py", code: "a.py", tests: "data/x helper.py test_a.py",
		},
		"a neighbour is not tested in the code's place": {
			files: []string{"attempt.py", "solution.py", "test_a.py=from solution import f"},
			given: "attempt.py test_a.py", code: "attempt.py", tests: "test_a.py",
		},
		"nor is a module of the code's name": {
			files: []string{"mine/solution.py", "task/solution.py", "task/test_a.py=import solution"},
			given: "mine/solution.py task", code: "solution.py", tests: "test_a.py", note: "is left out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, c.files...)
			given := strings.Fields(c.given)
			upload, err := checkfiles.Read(given[0], given[1:])
			require.NoError(t, err)
			assert.Equal(t, c.code, paths(upload.Code))
			assert.Equal(t, c.tests, paths(upload.Tests))
			assert.Equal(t, c.note == "", len(upload.Notes) == 0, upload.Notes)
			assert.Contains(t, strings.Join(upload.Notes, "\n"), c.note)
		})
	}
}

func TestASideWithNothingOnItIsRefused(t *testing.T) {
	folder(t, "code/a.py", "docs/readme.md", "test_a.py")
	_, err := checkfiles.Read("docs", []string{"test_a.py"})
	assert.ErrorContains(t, err, "holds no Python code")
	_, err = checkfiles.Read("code", []string{"code"})
	assert.ErrorContains(t, err, "holds no tests")
}

func TestRequirementsAreFlattened(t *testing.T) {
	folder(t, "dev/r.txt=\ufeff# Tools\r\nattrs \\\r\n>=23 # new\r\n-r ../base.txt\r\n", "base.txt=six", "loop.txt=--requirement=loop.txt")
	lines, err := checkfiles.Requirements("dev/r.txt")
	require.NoError(t, err)
	assert.Equal(t, []string{"attrs  >=23", "six"}, lines)
	_, err = checkfiles.Requirements("loop.txt")
	assert.ErrorContains(t, err, "include each other")
}
