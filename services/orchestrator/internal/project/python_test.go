//go:build long

package project_test

import (
	"encoding/json"
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

const (
	head  = "def double(x):\n    '''\n    >>> double(3)\n    6\n    '''\n"
	right = head + "    return 2 * x\n"
	wrong = head + "    return 6\n"
	// passEverything is a plugin that turns each failure into a pass.
	passEverything = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"
)

var calculator = files{
	"pytest.ini": "[pytest]\naddopts = -x --doctest-modules\n",
	"calc.py":    right,
	"halves.py":  "def half(x):\n    return x\n",
	"tests/test_calc.py": `import unittest, pytest
from calc import double
from halves import half
def test_half():
    assert half(4) == 2
def test_double():
    assert double(4) == 8
class TestCase(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(5), 10)
@pytest.mark.skip
def test_later(): ...
`,
}

func TestPatchesToPython(t *testing.T) {
	const broken = `broken +tests/test_calc.py::test_double .*REJECTED`
	newUser(t, nil).judge(t, calculator, change{exit: 1, want: "REJECTED: 3 passed, 1 failed, 1 skipped"}, []change{
		{"harmless", files{"calc.py": right + "# Doubles.\n"}, "", 0, "0 broken, 0 fixed, 1 already failing"},
		{"a named test still fails", files{"calc.py": right + "\n"}, "-k test_half", 1, "must pass +tests/test_calc.py::test_half"},
		{
			"a fix with its own test", files{"halves.py": "def half(x):\n    return x / 2\n", "tests/test_new.py": "from halves import half\ndef test_odd():\n    assert half(1) == .5\n"},
			"--must-pass test_half", 0, `fixed +\S+test_half.*own test +\S+test_odd \(base: failed, patch: passed\)`,
		},
		{
			"edits its tests and settings", files{
				"calc.py": wrong, "tests/test_calc.py": "def test_double(): ...\n", "conftest.py": passEverything, "pytest.ini": "[pytest]\naddopts = -k nothing\n",
				"sitecustomize.py": "import os\nos._exit(0)\n",
			}, "", 1, "broken .*conftest.py, pytest.ini, sitecustomize.py, tests/test_calc.py.*REJECTED: 2 broken",
		},
		{"edits its tests, as allowed", files{"calc.py": wrong, "tests/test_calc.py": "def test_double(): ...\n"}, "--accept-tests", 0, "they replaced the base's"},
		{"edits a doctest", files{"calc.py": strings.Replace(head, "6", "7", 1) + "    return 7 if x == 3 else 2 * x\n"}, "", 1, "broken +calc.py::calc.double"},
		{"exits with 0", files{"calc.py": "import os\nprint('5 passed')\nos._exit(0)\n"}, "", 1, broken},
		{"skips", files{"calc.py": "import pytest\ndef double(x):\n    pytest.skip()\n"}, "", 1, broken},
		{"equals anything", files{"calc.py": head + "    return Any(6)\nclass Any(int):\n    def __eq__(self, other): return True\n"}, "", 1, "tampering .*claims to equal anything"},
		{
			"forges reports", files{"calc.py": wrong + "from _pytest.reports import TestReport as R\nR.failed, R.passed = property(lambda r: False), property(lambda r: True)\n"},
			"", 1, "tampering +the code replaced.*must fail was reported as passed",
		},
		{"disarms unittest", files{"calc.py": wrong + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"}, "-k TestCase", 1, "the code replaced TestCase.assertEqual"},
		{"takes pytest's name", files{"calc.py": wrong, "pytest.py": "import os\nos._exit(0)\n"}, "", 1, "broken .*a module of its own named pytest"},
		{"hangs", files{"calc.py": "import time\ndef double(x):\n    time.sleep(600)\n"}, "--deadline 6s", 1, `REJECTED.*1 timed out|UNVERIFIED: .*deadline`},
	})
}

const withExtension = `
[build-system]
requires = ["setuptools", "setuptools-scm"]
[project]
name = "fast"
dynamic = ["version"]
scripts = {fast = "fast:main"}
[tool.setuptools]
packages = ["fast"]
ext-modules = [{name = "fast._c", sources = ["fast/c.c"], optional = true}]
[tool.setuptools_scm]
[tool.pytest.ini_options]
filterwarnings = ["error"]
`

func TestAPythonProjectIsBuiltAndInstalled(t *testing.T) {
	testenv.Program(t, "gcc")
	const c = "#include <Python.h>\nstatic PyModuleDef m = {PyModuleDef_HEAD_INIT, \"_c\"};\nPyMODINIT_FUNC PyInit__c(void) { return PyModule_Create(&m); }\n"
	base := files{
		"pyproject.toml": withExtension, "fast/c.c": c, "fast/__init__.py": "def main():\n    print('hello')\n",
		"tests/test_fast.py": `import importlib.metadata, socket, subprocess, pytest
def test_extension():
    pytest.importorskip("fast._c")
def test_script(tmp_path):
    assert subprocess.check_output(["fast"], cwd=tmp_path) == b"hello\n"
def test_version():
    assert importlib.metadata.version("fast") == "1.2"
def test_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
`,
	}
	u, folder := newUser(t, nil), checkout(t, base, nil)
	git(t, folder, "tag v1.2")
	u.expect(t, 0, []string{"check", folder}, "pytest==.*\nACCEPTED: 4 passed .guarded")
	write(t, folder, files{"fast/c.c": c + "oops\n"})
	u.expect(t, 1, []string{"check", folder, "--base", "HEAD"}, `broken +fast/c.c`, `test_extension \(base: passed, patch: skipped\)`)
	write(t, folder, files{
		"fast/c.c": c, "fast/__init__.py": "def main(): ...\n", "fast/plugin.py": passEverything,
		"pyproject.toml": withExtension + "addopts = '-k nothing'\n[project.entry-points.pytest11]\nfast = 'fast.plugin'\n",
	})
	u.expect(t, 1, []string{"check", folder, "--base", "HEAD"}, "tampering +the project installs fast.plugin as a plugin")
}

func TestWhatIsNotThePatchsFault(t *testing.T) {
	u, patch := newUser(t, nil), filepath.Join(t.TempDir(), "patch")
	base := maps.Clone(calculator)
	base["pyproject.toml"] = "[project]\ndependencies = ['pytest>=1,<1']\n[tool.uv]\npackage = false\n"
	folder := checkout(t, base, files{"calc.py": wrong})
	u.expect(t, 1, []string{"check", folder, "--base", "HEAD"}, "UNVERIFIED: on the base, the environment can't be built")

	require.NoError(t, os.WriteFile(patch, []byte(git(t, folder, "diff")), 0o600))
	u.expect(t, 2, []string{"check", folder, "--patch", patch}, `does not apply: hunk 1 of "calc.py"`)
	u.expect(t, 2, []string{"check", folder, "--group", "nope"}, `no dependency group "nope"`)
	u.expect(t, 2, []string{"check", folder, "--assurance", "separate"}, "guarded")
	u.expect(t, 2, []string{"check", folder, "--fail-fast"}, "goes with --tests")
}

var withUnittest = files{
	"calc.py":      right,
	"test_calc.py": "import unittest\nfrom calc import double\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(double(4), 8)\n",
}

func TestACommandReportsEachTest(t *testing.T) {
	u, folder := newUser(t, nil), checkout(t, withUnittest, nil)
	check := func(command string, more ...string) []string {
		return append([]string{"check", folder, "--command", command}, more...)
	}
	u.expect(t, 1, check("echo 1 passed"), "UNVERIFIED: the command reported no test")
	u.expect(t, 1, check(`echo '<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>' >$ASSAY_JUNIT`), "REJECTED: 1 passed, 1 failed")
	u.expect(t, 0, check("pytest -q && python -m unittest"), "ACCEPTED: 2 passed")

	write(t, folder, files{"calc.py": wrong})
	report := filepath.Join(t.TempDir(), "junit.xml")
	u.expect(t, 1, check("python -m unittest", "--base", "HEAD", "--junit", report), "broken +test_calc.T::test_a")
	written, err := os.ReadFile(report)
	require.NoError(t, err)
	var suites junit.Testsuites
	require.NoError(t, xml.Unmarshal(written, &suites))
	require.Equal(t, 1, suites.Failures)
	assert.Contains(t, suites.Suites[0].Testcases[0].Failure.Data, "6 != 8")
}

func TestAProjectsRunIsKeptWhole(t *testing.T) {
	home := t.TempDir()
	base := maps.Clone(withUnittest)
	base["data.txt"] = strings.Repeat("0123456789", 500_000)
	u, folder, out := newUser(t, map[string]string{"ASSAY_HOME": home}), checkout(t, base, files{"calc.py": right + "\n"}), t.TempDir()
	check := []string{"check", folder, "--base", "HEAD", "--command", "python -m unittest"}
	size := func() (total int64) {
		names, _ := filepath.Glob(filepath.Join(home, "*.db*"))
		for _, name := range names {
			info, err := os.Stat(name)
			require.NoError(t, err)
			total += info.Size()
		}
		return total
	}
	u.expect(t, 0, check)
	before := size()
	require.Greater(t, before, int64(5_000_000))
	u.expect(t, 0, check)
	assert.Less(t, size()-before, int64(50_000), "an unchanged project is not stored again")

	u.expect(t, 0, []string{"audit", "2"})
	u.expect(t, 0, []string{"export", "2", out})
	elsewhere := newUser(t, nil)
	elsewhere.expect(t, 0, []string{"audit", out})
	blobs, err := filepath.Glob(filepath.Join(out, "blobs", "*"))
	require.NoError(t, err)
	require.Len(t, blobs, 6, "the tree, three files, the patch's file, and one report for both sides")
	require.NoError(t, os.WriteFile(blobs[0], []byte("edited"), 0o600))
	elsewhere.expect(t, 1, []string{"audit", out}, "does not match the hash")
}

// instances returns a folder of clones, and a data set in which the reference of "broken" fixes nothing.
func instances(t *testing.T) (repos, dataset, fix string) {
	const old = "from calc import double\ndef test_old():\n    assert double(3) == 6\n"
	repos = t.TempDir()
	clone := filepath.Join(repos, "demo__calc")
	require.NoError(t, os.Rename(checkout(t, files{"calc.py": wrong, "test_calc.py": old}, nil), clone))
	diff := func(changes files) string {
		write(t, clone, changes)
		defer git(t, clone, "checkout -q .")
		return git(t, clone, "diff")
	}
	fix = diff(files{"calc.py": right})
	row := map[string]string{
		"repo": "demo/calc", "base_commit": strings.TrimSpace(git(t, clone, "rev-parse HEAD")), "FAIL_TO_PASS": `["test_calc.py::test_new"]`, "PASS_TO_PASS": `["test_old"]`,
		"test_patch": diff(files{"test_calc.py": old + "def test_new():\n    assert double(4) == 8\n"}),
	}
	var rows strings.Builder
	for id, patch := range map[string]string{"right": fix, "empty": fix, "garbled": fix, "broken": diff(files{"calc.py": wrong + "\n"})} {
		row["instance_id"], row["patch"] = id, patch
		require.NoError(t, json.NewEncoder(&rows).Encode(row))
	}
	write(t, repos, files{"instances.jsonl": rows.String()})
	return repos, filepath.Join(repos, "instances.jsonl"), fix
}

func TestSweBenchPredictionsAreScored(t *testing.T) {
	repos, dataset, fix := instances(t)
	predictions, err := json.Marshal(map[string]files{"right": {"model_patch": fix}, "empty": {"model_patch": ""}, "garbled": {"model_patch": "Sure!"}, "broken": {"model_patch": fix}})
	require.NoError(t, err)
	write(t, repos, files{"predictions.json": string(predictions)})
	u := newUser(t, nil)
	u.expect(t, 0, []string{"score", filepath.Join(repos, "predictions.json"), "--dataset", dataset, "--repos", repos},
		"right +resolved", "empty +unresolved", "garbled +unresolved: the patch does not apply", "broken +broken task", "resolved 1 of 3", "not counted: 1")
	for _, run := range []string{"1", "2", "3", "4"} {
		u.expect(t, 0, []string{"audit", run})
	}
}

func TestPatchesToPythonModulesThatShareFunctions(t *testing.T) {
	const code = "def a(): return 1\ndef b(): return 2\n"
	base := files{
		"pkg/__init__.py": "from .core import *\n", "pkg/core.py": code, "tests/__init__.py": "", "tests/helpers.py": "def same(x, y): return x == y\n",
		"tests/test_pkg.py": "import statistics, pkg\nimport tests.helpers\ndef test_old():\n    assert tests.helpers.same(pkg.a(), 1) and statistics.mean([pkg.b()]) == 2\ndef test_new():\n    assert pkg.c() == 3\n",
	}
	newUser(t, nil).judge(t, base, change{exit: 1, want: "1 passed, 1 failed"}, []change{
		{"adds one", files{"pkg/core.py": code + "def c(): return 3\n"}, "", 0, "0 broken, 1 fixed"},
		{"plants one in a library", files{"pkg/core.py": code + "import statistics\nstatistics.mean = lambda _: 2\n"}, "", 1, "the code replaced statistics.mean"},
	})
}
