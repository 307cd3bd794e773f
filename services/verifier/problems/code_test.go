package problems_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
)

func codeProblem(body string) *verifierv1.ProblemSource {
	return upload(files{
		"problem.yaml": strings.Replace(manifest, "out/a.json", "a.py\n  function: f", 1),
		"verifier.py":  "def verify(artifact, context):\n    " + body,
	})
}

func TestFailuresOfCodeAreTheCandidates(t *testing.T) {
	s := start(t, nil)
	const public, private = corev1.Visibility_VISIBILITY_PUBLIC, corev1.Visibility_VISIBILITY_PRIVATE
	for code, want := range map[string]struct {
		cause      corev1.Cause
		exception  string
		visibility corev1.Visibility
	}{
		"def f(:":        {corev1.Cause_CAUSE_LOAD_ERROR, "SyntaxError", public},
		"def g(x): pass": {corev1.Cause_CAUSE_LOAD_ERROR, "", public},
		"def f(x): raise type(x, (KeyError,), {})(x)": {corev1.Cause_CAUSE_EXCEPTION, "KeyError", private},
		"def f(x):\n    while True: pass":             {corev1.Cause_CAUSE_TIMEOUT, "", private},
		"import os\ndef f(x): os._exit(0)":            {corev1.Cause_CAUSE_DIED, "", private},
		"def f(x): raise SystemExit":                  {corev1.Cause_CAUSE_DIED, "", private},
	} {
		execution := s.run(t, codeProblem("return {'n': artifact('secret')}"), code).GetExecution()
		require.Equal(t, want.cause, execution.GetCause(), "%s: %v", code, execution)
		require.Equal(t, want.visibility, execution.GetSuite().GetVisibility(), code)
		if want.exception != "" {
			require.Equal(t, want.exception, execution.GetBuiltinException())
		}
		require.Empty(t, execution.GetObservations())
	}
}

func TestAVerifierMayCatchAnExceptionButNotADeath(t *testing.T) {
	s := start(t, nil)
	problem := codeProblem("try: artifact()\n    except BaseException: return {'n': -1}")
	require.EqualValues(t, -1, observed(t, s.run(t, problem, "def f(): raise ValueError"), "n").GetNumber())
	require.Equal(t, corev1.Cause_CAUSE_DIED, s.run(t, problem, "import os\ndef f(): os._exit(0)").GetExecution().GetCause())
}

func TestAVerifiersOwnCrashIsNotTheCodes(t *testing.T) {
	_, err := start(t, nil).verify(t, codeProblem("return {'n': artifact() / 0}"), "def f(): return 1", 0)
	require.Equal(t, "VERIFIER_FAILED", rpc.Reason(err))
}

func TestAnAnswerThatEqualsEverythingIsWrong(t *testing.T) {
	response := start(t, nil).run(t, builtin("speedup"), `
class Any:
    def __eq__(self, other): return True
    def __ne__(self, other): return False
def count_inversions(values): return Any()`)
	require.EqualValues(t, 12, observed(t, response, "wrong_answers").GetNumber())
}
