package verifier

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// FuzzReport holds an execution to its contract whatever a checker's cell has written.
func FuzzReport(f *testing.F) {
	for _, seed := range []string{
		`{"outcomes":"PS"}`,
		`{"outcomes":"P-"}`,
		`{"outcomes":"PxP"}`,
		`{"outcomes":"PU","cause":"WRONG_ANSWER"}`,
		`{"outcomes":"FP","cause":"CANNOT_CROSS","builtin":"Sesame","message":"\ud800"}`,
		`{"outcomes":"PP","digests":"00","tests":[null]}`,
		`{"outcomes":"TE","digests":"` + strings.Repeat("ab", 16) + `","tests":[{"index":1}]}`,
	} {
		f.Add([]byte("started\n" + seed + "\n"))
	}
	suite := &verifierv1.Suite{Body: &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{}}}
	run := trial{plan: &plan{Count: 2, suite: suite}, options: &verifierv1.VerifyOptions{OutputDigests: true}}
	f.Fuzz(func(t *testing.T, data []byte) {
		var result outcome
		if _, ok := unpack(data, &result.report); !ok || !result.report.isSound(run.plan) {
			return
		}
		e := run.execution(&result)
		_, err := proto.Marshal(e)
		require.NoError(t, err)
		tests := e.GetTests()
		assert.Regexp(t, "^[PFETSU-]{2}$", tests.GetOutcomes())
		assert.Len(t, tests.GetOutputDigests(), 16)
		isAccepted := tests.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED
		assert.Equal(t, tests.GetPassed() > 0 && tests.GetPassed() == tests.GetTotal(), isAccepted)
		assert.Equal(t, isAccepted, e.GetCause() == corev1.Cause_CAUSE_UNSPECIFIED)
		assert.Contains(t, append([]string{""}, builtinExceptions...), e.GetBuiltinException())
	})
}
