package verifier_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
)

func statements(tests ...string) *verifierv1.Suite {
	return &verifierv1.Suite{
		EntryPoint: "f", Visibility: corev1.Visibility_VISIBILITY_MODEL_WRITTEN,
		Body: &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, SecondsEach: 0.05}},
	}
}

func calls(body *verifierv1.Calls) *verifierv1.Suite {
	return &verifierv1.Suite{EntryPoint: "f", Body: &verifierv1.Suite_Calls{Calls: body}}
}

func digests(e *corev1.Execution) [][]byte {
	return slices.Collect(slices.Chunk(e.GetTests().GetOutputDigests(), 8))
}

const moody = `
import os
def f(x):
    while x == "hang": pass
    if x == "die": os._exit(0)
    if x == "raise": raise KeyError(x)
    return x
`

func TestStatements(t *testing.T) {
	h := start(t, nil)

	t.Run("each stands alone", func(t *testing.T) {
		suite := statements("assert f('hang')", "assert f(1) == 1", "f('die')", "assert f(1) ==", "f = None", "assert ____ == f(1)", "assert f(2) == 3", "f('raise')")
		suite.GetStatements().Weights = []int32{1, 2, 1, 1, 1, 1, 1, 1}
		e := h.verify(t, h.put(t, suite), code(moody), nil)
		assert.Equal(t, "TPEUPUFE", e.GetTests().GetOutcomes())
		assert.Equal(t, corev1.Cause_CAUSE_TIMEOUT, e.GetCause())
		assert.Equal(t, suite.GetStatements().GetWeights(), e.GetTests().GetWeights())
		assert.Equal(t, "cpu", e.GetSafetyEvents()[0].GetKind())
	})

	t.Run("one that kills the checker spares the others", func(t *testing.T) {
		ref := h.put(t, statements("assert f(1) == 1", "import os; os._exit(0)", "assert f(1) == 2"))
		e := h.verify(t, ref, code(moody), &verifierv1.VerifyOptions{OutputDigests: true})
		assert.Equal(t, "PUF", e.GetTests().GetOutcomes())
		assert.Equal(t, digests(e)[0], digests(e)[2])
		assert.Contains(t, e.GetDetail().GetMessage(), "expected 2, got 1")
	})

	t.Run("waiting is not CPU time", func(t *testing.T) {
		e := h.verify(t, h.put(t, statements("assert f()")), code("import time\ndef f():\n    time.sleep(0.2)\n    return 1"), nil)
		assert.Equal(t, "P", e.GetTests().GetOutcomes())
	})

	t.Run("a slow test is not the code's fault", func(t *testing.T) {
		options := &verifierv1.VerifyOptions{Limits: &corev1.Limits{WallSeconds: 1}}
		ref := h.put(t, statements("import time; time.sleep(3); assert f(1)", "assert f(1)"))
		assert.NotContains(t, h.verify(t, ref, code(moody), options).GetTests().GetOutcomes(), "T")
	})

	t.Run("timeouts spend the suite's limit", func(t *testing.T) {
		suite := statements(slices.Repeat([]string{"f('hang')"}, 6)...)
		suite.Limits = &corev1.Limits{CpuSeconds: 0.18}
		assert.Equal(t, "TTTT--", h.verify(t, h.put(t, suite), code(moody), nil).GetTests().GetOutcomes())
		impatient := &verifierv1.VerifyOptions{TimeoutPatienceSeconds: 0.01}
		assert.Equal(t, "T-----", h.verify(t, h.put(t, suite), code(moody), impatient).GetTests().GetOutcomes())
	})

	t.Run("digests are equal for equal answers", func(t *testing.T) {
		ref := h.put(t, statements("assert f(0) is None", "f(1)", "f(2)", "f(3)", "f(4)", "f(5)"))
		answer := func(values string) [][]byte {
			source := "from collections import *\nfrom fractions import *\ndef f(i): return " + values + "[i]"
			return digests(h.verify(t, ref, code(source), &verifierv1.VerifyOptions{OutputDigests: true}))
		}
		a := answer(`[1, {"a": 1, "b": {1, 9}}, 0.5, [1], "1"]`)
		b := answer(`[1.0, OrderedDict(b=frozenset([9, 1]), a=True), Fraction(1, 2), (1,), 1]`)
		assert.Equal(t, a[:3], b[:3])
		assert.NotEqual(t, a[3], b[3])
		assert.NotEqual(t, a[4], b[4])
		assert.NotEqual(t, a[0], a[5])
		assert.Equal(t, make([]byte, 8), a[5])
	})
}

func TestCalls(t *testing.T) {
	home := config.Values{"ASSAY_HOME": t.TempDir()}
	h := start(t, home)

	t.Run("every kind of answer", func(t *testing.T) {
		ref := h.put(t, calls(&verifierv1.Calls{
			Arguments:   []string{`[1]`, `["hang"]`, `({1, 2},)`, `["die"]`, `["raise"]`, `[0]`, `["skip"]`, `[[1] * 999]`, `[float("nan")]`, `[len]`, `[2]`},
			Reference:   "def f(x):\n    assert x != 'skip'\n    return 1.0 if x == 1 else x or 'zero'",
			SecondsEach: 0.05,
		}))
		e := h.verify(t, ref, code(moody), nil)
		assert.Equal(t, "PTPEEFSPFPP", e.GetTests().GetOutcomes())
		wrong := e.GetDetail().GetTests()[3]
		assert.Equal(t, []string{"f(0)", "'zero'", "0"}, []string{wrong.GetInput(), wrong.GetExpected(), wrong.GetActual()})
		e = h.verify(t, ref, code(moody), &verifierv1.VerifyOptions{FailFast: true})
		assert.Equal(t, "PT---------", e.GetTests().GetOutcomes())
	})

	t.Run("the oracle sees arguments that the code can't have changed", func(t *testing.T) {
		ref := h.put(t, calls(&verifierv1.Calls{
			Arguments: []string{`[[3, 1, 2]]`, `[list(range(999))]`},
			Reference: "def f(xs): return xs",
			Oracle:    "def same(arguments, expected, actual): return sorted(actual) == sorted(arguments[0]) == sorted(expected)",
		}))
		for source, want := range map[string]string{"return reversed(xs)": "PP", "xs.clear(); return xs": "FF", "return 0": "FF"} {
			assert.Equal(t, want, h.verify(t, ref, code("def f(xs): "+source), nil).GetTests().GetOutcomes(), source)
		}
	})

	t.Run("with no reference, answers are digested and shown", func(t *testing.T) {
		ref := h.put(t, calls(&verifierv1.Calls{Arguments: []string{`(2,)`, `("raise",)`, `(2.0,)`}}))
		e := h.verify(t, ref, code(moody), &verifierv1.VerifyOptions{OutputDigests: true, FullDetail: true})
		assert.Equal(t, "PEP", e.GetTests().GetOutcomes())
		assert.Equal(t, digests(e)[0], digests(e)[2])
		assert.Equal(t, make([]byte, 8), digests(e)[1])
		assert.Equal(t, "2.0", e.GetDetail().GetTests()[2].GetActual())
	})

	t.Run("one wrong answer among many batches", func(t *testing.T) {
		body := &verifierv1.Calls{Reference: "def f(x): return [x]"}
		for i := range 2000 {
			body.Arguments = append(body.Arguments, fmt.Sprintf("[%d]", i))
		}
		e := h.verify(t, h.put(t, calls(body)), code("def f(x): return [x + (x == 1500)]"), nil)
		assert.EqualValues(t, 1999, e.GetTests().GetPassed())
		assert.EqualValues(t, 'F', e.GetTests().GetOutcomes()[1500])
	})

	t.Run("expected values are computed once", func(t *testing.T) {
		ref := h.put(t, calls(&verifierv1.Calls{Arguments: []string{"[]"}, Reference: "import os\ndef f(): return os.urandom(16).hex()"}))
		expected := func(h harness) string {
			tests := h.verify(t, ref, code("def f(): pass"), nil).GetDetail().GetTests()
			require.Len(t, tests, 1)
			return tests[0].GetExpected()
		}
		assert.Len(t, expected(h), 34)
		assert.Equal(t, expected(h), expected(start(t, home)))
	})
}

func TestStdio(t *testing.T) {
	h := start(t, nil)
	cases := []*verifierv1.StdioCase{{Stdin: "1 2\n", Stdout: "3\n"}, {Stdin: "2 2", Stdout: "4"}}
	const sum = "sum(map(int, input().split()))"
	for _, c := range []struct {
		name, program, want string
		stdio               *verifierv1.Stdio
	}{
		{"tokens", "if __name__ == '__main__': print(' ', " + sum + ")", "PP", &verifierv1.Stdio{}},
		{"lines", "print(' ', " + sum + ")", "FF", &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_LINES}},
		{"exact", "print(" + sum + " + 1e-9)", "FF", &verifierv1.Stdio{}},
		{"tolerance", "print(" + sum + " + 1e-9)", "PP", &verifierv1.Stdio{Tolerance: 1e-6}},
		{"nan is close to nothing", "print('nan')", "FF", &verifierv1.Stdio{Tolerance: 1e-6}},
		{"checker", "print(-3)", "PF", &verifierv1.Stdio{Checker: "def check(stdin, expected, actual): return abs(int(actual)) == int(expected)"}},
		{"raw descriptors", "import os\nos.write(1, b'%d' % sum(map(int, os.read(0, os.fstat(0).st_size).split())))\nos._exit(0)", "PP", &verifierv1.Stdio{}},
		{"a thread, then an exit handler", "import threading, atexit\nr = []\natexit.register(lambda: print(*r))\nthreading.Timer(0.01, lambda: r.append(" + sum + ")).start()", "PP", &verifierv1.Stdio{}},
		{"an unflushed file", "out = open(1, 'w')\ndef main(): out.write(str(" + sum + "))\nmain()\nexit()", "PP", &verifierv1.Stdio{}},
		{"no state carries over", "import math\nprint(" + sum + " + getattr(math, 'seen', 0))\nmath.seen = 1", "PP", &verifierv1.Stdio{}},
		{"the right output and a bad status", "print(" + sum + ")\nraise SystemExit(3)", "EE", &verifierv1.Stdio{}},
		{"one case hangs", "n = " + sum + "\nwhile n == 3: pass\nprint(n)", "TP", &verifierv1.Stdio{SecondsEach: 0.1}},
		{"endless output", "while True: print('x' * 9999)", "EE", &verifierv1.Stdio{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.stdio.Cases = cases
			e := h.verify(t, h.put(t, &verifierv1.Suite{Body: &verifierv1.Suite_Stdio{Stdio: c.stdio}}), code(c.program), nil)
			assert.Equal(t, c.want, e.GetTests().GetOutcomes(), "%v", e.GetDetail().GetMessage())
		})
	}
}
