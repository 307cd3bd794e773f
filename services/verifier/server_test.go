package verifier_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/testing/protocmp"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func TestServer(t *testing.T) {
	h := start(t, nil)

	t.Run("a broken suite is refused with its place", func(t *testing.T) {
		public := statements("assert f(1)", "assert f(")
		public.Visibility = corev1.Visibility_VISIBILITY_PUBLIC
		for want, suite := range map[string]*verifierv1.Suite{
			"test_a.py, line 2:":     testFiles(map[string]string{"test_a.py": "assert f()\nassert f(]"}),
			"conftest.py, line 1:":   testFiles(map[string]string{"test_a.py": "def test_a(): pass", "conftest.py": "def"}),
			"line 2: the text is no": testFiles(map[string]string{"t.py": "assert f()\nassert f() == '\xe9'"}),
			"a.txt, line 3:":         testFiles(map[string]string{"a.txt": "Text.\n\n>>> f(]\n1\n"}),
			"test 2, line 1:":        public,
			"input 2:":               calls(&verifierv1.Calls{Arguments: []string{"[1]", "1"}}),
			"does not define f":      calls(&verifierv1.Calls{Arguments: []string{"[1]"}, Reference: "g = 1"}),
			"needs files":            {},
		} {
			_, err := h.PutSuite(t.Context(), &verifierv1.PutSuiteRequest{Suite: suite})
			assert.Equal(t, codes.InvalidArgument, status.Code(err), want)
			assert.ErrorContains(t, err, want)
		}
	})

	t.Run("an unknown suite is an error, not an execution", func(t *testing.T) {
		executions, err := h.verifyAll(t, &verifierv1.VerifyRequest{Candidates: []*corev1.Candidate{code("")}, SuiteRefs: []string{strings.Repeat("0", 64)}})
		assert.Equal(t, codes.NotFound, status.Code(err))
		assert.Empty(t, executions)
	})

	t.Run("every candidate meets every suite", func(t *testing.T) {
		request := &verifierv1.VerifyRequest{SuiteRefs: []string{h.put(t, statements("assert f() % 2")), h.put(t, statements("assert f() > 17"))}}
		for i := range 20 {
			request.Candidates = append(request.Candidates, &corev1.Candidate{Id: strconv.Itoa(i), Code: "def f(): return " + strconv.Itoa(i)})
		}
		executions, err := h.verifyAll(t, request)
		require.NoError(t, err)
		require.Len(t, executions, 40)
		for _, e := range executions {
			n, _ := strconv.Atoi(e.GetCandidateId())
			want := n > 17
			if e.GetSuite().GetRef() == request.GetSuiteRefs()[0] {
				want = n%2 == 1
			}
			assert.Equal(t, want, e.GetTests().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED)
		}
	})

	t.Run("only the detail quotes the code", func(t *testing.T) {
		ref := h.put(t, statements("f('sesame')"))
		e := h.verify(t, ref, code("def f(x):\n    print(x, '\\udcff')\n    raise type(x, (KeyError,), {})(x)"), nil)
		assert.Equal(t, "KeyError", e.GetBuiltinException())
		assert.Contains(t, e.GetDetail().GetStdout(), "sesame")
		assert.Contains(t, e.GetDetail().GetMessage(), "solution.py, line 3")
		e.Detail = nil
		assert.NotContains(t, e.String(), "sesame")
		e = h.verify(t, h.put(t, statements("assert f('sesame') == 1")), code("def f(x): return type(x, (), {'__eq__': lambda a, b: True})()"), nil)
		e.Detail = nil
		assert.NotEmpty(t, e.GetCaveats())
		assert.NotContains(t, e.String(), "sesame")
	})

	t.Run("inspect", func(t *testing.T) {
		reply, err := h.Inspect(t.Context(), &verifierv1.InspectRequest{Sources: []string{
			"def a(x: int, y=1) -> str: return b()\ndef b(): raise SystemExit\nb()",
			"import math, mine\nfrom other import g\nassert f([1], 'a') == g(math.pi)\nmine.h(2)",
			"\ndef f(:",
			">>> f(1)\n2",
		}})
		require.NoError(t, err)
		want := []*verifierv1.Outline{
			{Definitions: []*verifierv1.Definition{{Name: "a", Signature: "(x: int, y=1) -> str"}, {Name: "b", Signature: "()", IsUsed: true}}},
			{
				Calls:   []*verifierv1.FreeCall{{Name: "f", Arguments: "([1], 'a')"}, {Name: "g"}, {Name: "h", Arguments: "(2,)"}},
				Asserts: []string{"assert f([1], 'a') == g(math.pi)"},
			},
			{SyntaxError: "invalid syntax", ErrorLine: 2},
			{Calls: []*verifierv1.FreeCall{{Name: "f", Arguments: "(1,)"}}},
		}
		assert.Empty(t, cmp.Diff(want, reply.GetOutlines(), protocmp.Transform()))
	})
}
