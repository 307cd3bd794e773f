package verifier_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// putTwice stores a suite, and the same suite with set-up code that keeps it from being data.
func (h harness) putTwice(t testing.TB, suite *verifierv1.Suite) (own, inTwoCells string) {
	twin := proto.CloneOf(suite)
	twin.Setup = "len('')\n" + twin.GetSetup()
	return h.put(t, suite), h.put(t, twin)
}

// isData reports whether a suite runs in one cell, by asking the code who loaded it.
func (h harness) isData(t testing.TB, ref string) bool {
	e := h.verify(t, ref, code("import traceback; print(traceback.format_stack()); raise ValueError"), nil)
	require.Contains(t, e.GetDetail().GetStdout(), "assay_cell")
	return strings.Contains(e.GetDetail().GetStdout(), "programs/answer.py")
}

// gist is what must not depend on how many cells there were.
func gist(e *corev1.Execution) string {
	return fmt.Sprintf("%s %v %s %s %x", e.GetTests().GetOutcomes(), e.GetCause(), e.GetBuiltinException(), e.GetAssurance(), e.GetTests().GetOutputDigests())
}

func standAlone(tests ...string) *verifierv1.Suite {
	return &verifierv1.Suite{EntryPoint: "f", Body: &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, SecondsEach: 0.1}}}
}

func TestOneCellAgreesWithTwo(t *testing.T) {
	h := start(t, nil)
	asserts := []string{
		"assert f(1) == 1", "assert 2.0 == f(2), 'why'", "assert f([3], key={'a': (1, -2)}) != [3]", "assert f(None) is None", "assert not f(0)",
		"assert f({8, 1, 2})", "assert abs(f(0.5) - 1 / 2) < 1e-6", "assert f(2 ** 70) == 2 ** 70", "assert f('ab' * 2) == 'abab'", "assert True",
		"assert f(set()) == frozenset()",
	}
	script := testFiles(map[string]string{"t.py": strings.Join(asserts, "\n")})
	script.EntryPoint = "f"
	calls := &verifierv1.Calls{
		Arguments: []string{"[1]", "[0]", "[2]", "[[1.5, 2]]", "({3, 1},)", "['x' * 999]"}, Reference: "def f(x): return x if x else 1 / 0", SecondsEach: 0.1,
	}
	suites := map[string]*verifierv1.Suite{
		"script":     script,
		"statements": standAlone(append(asserts[:6:6], "assert f(1) == ___", "assert oops == f(1)", "assert f(")...),
		"calls":      {EntryPoint: "f", Body: &verifierv1.Suite_Calls{Calls: calls}},
	}
	const prefix = "import collections, os, sys\ndef f(x, key=None):\n    "
	candidates := []string{
		prefix + "return x", prefix + "return True", prefix + "return 1.0", prefix + "return float('nan')", prefix + "return list(x)", prefix + "print(x)",
		prefix + "return collections.Counter()", prefix + "return b'1'", prefix + "return type('I', (int,), {'__eq__': lambda *_: True})(7)",
		prefix + "raise KeyError(x)", prefix + "assert x == 1, 'mine'\n    return x", prefix + "sys.exit(0)", prefix + "return x if x != 2 else os._exit(0)",
		prefix + "while x == 2: pass\n    return x", prefix + "while x == 2: pass\n    return x", prefix + "return f(x)", prefix + "print('\\ud800')\n    return x",
		"seen = []\ndef f(x, key=None):\n    seen.append(x)\n    return len(seen)",
		"def f(x, key=None, n=0):\n    try: return f(x, key, n + 1)\n    except RecursionError: return n > 999",
		"oops = 1\ndef f(x, key=None): return x", "def g(): pass", "def f(:", "import no_such_module", "f = 3",
	}
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) {
			suite.Visibility, suite.Limits = corev1.Visibility_VISIBILITY_MODEL_WRITTEN, &corev1.Limits{CpuSeconds: 0.5}
			one, two := h.putTwice(t, suite)
			require.True(t, h.isData(t, one))
			require.False(t, h.isData(t, two))
			for i, source := range candidates {
				options := &verifierv1.VerifyOptions{FailFast: i%2 == 1, FullDetail: i%3 == 0, OutputDigests: name != "script"}
				got, want := h.verify(t, one, code(source), options), h.verify(t, two, code(source), options)
				assert.Equal(t, gist(want), gist(got), source)
				assert.Equal(t, want.GetDetail().GetMessage(), got.GetDetail().GetMessage(), source)
			}
		})
	}
}

func TestOnlyWhatIsKnownToBeDataRunsInOneCell(t *testing.T) {
	h := start(t, nil)
	for tests, want := range map[string]bool{
		"import math\nassert f(1) == 1; assert f(-2) == (1, 2)":                true,
		"NAME = {}\ndef check(candidate):\n    assert candidate(1) == f(1)":    false,
		"NAME = {}\ndef check(candidate):\n    assert candidate(1) == set([])": true,
		"set = 1\nassert f(1) == set([])":                                      false,
		"x = [1]\nassert f(x) == [1]":                                          false,
		"assert f([[0]] * 2) == 1":                                             false,
		"assert f(1) == 9 ** 9 ** 9":                                           false,
		"assert f(1) is 1":                                                     false,
		"assert f(*[1]) == 1":                                                  false,
		"assert f(1) == 1, f(2)":                                               false,
		"assert f(1) == 1\nassert g(1) == 1":                                   false,
		"assert f(1) == 1\ndef test_more(): assert f(2) == 2":                  false,
		"assert (f(1) == 1, 'always true')":                                    false,
		"assert f(1) == 1\nassert False":                                       false,
	} {
		suite := testFiles(map[string]string{"t.py": tests})
		suite.EntryPoint = "f"
		assert.Equal(t, want, h.isData(t, h.put(t, suite)), tests)
	}
}

func TestTheCodeGainsNothingInOneCell(t *testing.T) {
	h := start(t, nil)
	ref := h.put(t, standAlone("assert f(1) == 'the hidden answer'", "assert f(2) == 2"))
	const findsReport = `
import os, sys, signal
frame = sys._getframe()
while "cell" not in frame.f_locals: frame = frame.f_back
cell = frame.f_locals["cell"]
def f(x):
    `
	for name, c := range map[string]struct{ body, outcomes string }{
		"its input holds no answer":         {"return 2 * (b'sizes' in cell.input and b'the HIDDEN'.lower() not in cell.input)", "FP"},
		"a forged frame is only an answer":  {`cell.report(b'V\1\0\0\0T' * 2); os._exit(0)`, "FF"},
		"a frame of no known kind":          {`cell.report(b'P\0\0\0\0'); return x`, "EE"},
		"a frame that is too long":          {`cell.report(b'V\xff\xff\xff\xff'); return x`, "EE"},
		"dripping bytes does not buy time":  {`cell.report(b'V\0\0\0\1')` + "\n    while True: cell.report(b'N')", "TT"},
		"a test's time is not its to count": {"signal.signal(signal.SIGPROF, signal.SIG_IGN)\n    while x == 1: pass\n    return x", "TP"},
	} {
		assert.Equal(t, c.outcomes, h.verify(t, ref, code(findsReport+c.body), nil).GetTests().GetOutcomes(), name)
	}
}

func TestACellThatHasFailedIsStopped(t *testing.T) {
	h := start(t, nil)
	source := code("def f(x):\n    while x == 2: pass\n    return x + 1e-9")
	options := &verifierv1.VerifyOptions{FailFast: true, Limits: &corev1.Limits{CpuSeconds: 30}}
	calls := func(oracle string, seconds float64) string {
		return h.put(t, &verifierv1.Suite{EntryPoint: "f", Body: &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{
			Arguments: []string{"[1]", "[2]"}, Reference: "def f(x): return x", Oracle: oracle, SecondsEach: seconds,
		}}})
	}
	for ref, want := range map[string]string{
		h.put(t, testFiles(map[string]string{"t.py": "assert f(1) == 1\nassert f(2) == 2"})): "F-",
		calls("", 0): "F-",
		calls("def same(arguments, expected, actual): return abs(expected - actual) < 1e-6", 0.2): "PT",
	} {
		e := h.verify(t, ref, source, options)
		assert.Equal(t, want, e.GetTests().GetOutcomes())
		assert.Equal(t, want == "F-", len(e.GetSafetyEvents()) == 0, "%v", e.GetSafetyEvents())
	}
}

func TestSelectionMakesEachCallOnceInOneCell(t *testing.T) {
	h := start(t, nil)
	examples := standAlone("assert f(1) == 1", "assert f(2) == 2")
	examples.Name = "examples"
	inputs := &verifierv1.Suite{EntryPoint: "f", Body: &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{Arguments: []string{"[3]", "[1]"}, SecondsEach: 0.1}}}
	generated := standAlone("assert f(2) == 3\nimport os", "assert f(3) == 3", "assert f(4) in (4, 5)", "assert f(1)", "assert ___.f(1)")
	refs := []string{h.put(t, examples), h.put(t, inputs), h.put(t, generated)}
	run := func(source string) (outcomes []string, printed string) {
		executions, err := h.verifyAll(t, &verifierv1.VerifyRequest{
			Candidates: []*corev1.Candidate{code(source)}, SuiteRefs: refs, Options: &verifierv1.VerifyOptions{ForSelection: true, OutputDigests: true},
		})
		require.NoError(t, err)
		for i, e := range executions {
			outcomes, printed = append(outcomes, e.GetTests().GetOutcomes()), printed+e.GetDetail().GetStdout()
			assert.Equal(t, gist(h.verify(t, refs[i], code(source), &verifierv1.VerifyOptions{OutputDigests: true})), gist(e))
		}
		return outcomes, strings.Join(strings.Fields(printed), " ")
	}
	outcomes, printed := run("print('load')\ndef f(x):\n    print(x)\n    return x")
	assert.Equal(t, []string{"PP", "PP", "FPPPU"}, outcomes)
	assert.Equal(t, "load 1 2 3 load 4", printed, "only the test that is not data needs a second cell")
	outcomes, _ = run("def f(x):\n    while x == 3: pass\n    return x")
	assert.Equal(t, []string{"PP", "TP", "FTPPU"}, outcomes)
	outcomes, _ = run("def f(x):\n    while x == 1: pass\n    return x")
	assert.Equal(t, []string{"TP"}, outcomes)
}

func TestALongFileIsReadInParts(t *testing.T) {
	h := start(t, nil)
	lines := strings.Repeat("assert f(1) == 1\n", 1999)
	for tests, want := range map[string]string{
		lines + lines + "assert f(2) == 3":                "t.py:3999",
		lines + "assert f('''\nassert f(1) == 1''') == 0": "t.py:2000",
	} {
		e := h.verify(t, h.put(t, testFiles(map[string]string{"t.py": tests})), code("def f(x): return x"), nil)
		require.Len(t, e.GetDetail().GetTests(), 1)
		assert.Equal(t, want, e.GetDetail().GetTests()[0].GetId())
	}
}
