package verifier

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/internal/kinds"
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
	p := &plan{PlanSummary: &cellv1.PlanSummary{Count: 2}, traits: kinds.Traits{Count: 2}}
	run := trial{plan: p, options: &verifierv1.VerifyOptions{OutputDigests: true}}
	f.Fuzz(func(t *testing.T, data []byte) {
		result := attempt{report: report{&cellv1.Report{}}}
		if _, ok := unpack(data, result.report.Report); !ok || !result.report.isSound(run.plan) {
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
		assert.True(t, e.GetBuiltinException() == "" || python.IsBuiltinException(e.GetBuiltinException()))
	})
}
