package score

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// requireRowsKept checks that each row of a file comes out as one line with the same fields.
func requireRowsKept(t require.TestingT, file []byte, result string) {
	rows, err := userfile.Rows("samples", file)
	if err != nil {
		return
	}
	for _, row := range rows {
		_, _, _ = readSample(row, false)
		line := resultRow(row, &orchestratorv1.SampleResult{Result: result}, false)
		require.NotContains(t, line, "\n")
		again, err := userfile.Rows("results", []byte(line))
		require.NoError(t, err)
		var before, after map[string]any
		if row.Decode(&before) == nil {
			require.NoError(t, again[0].Decode(&after))
			before["passed"], before["result"] = false, result
			before["assurance"], before["caveats"] = "separate", []any{}
			require.Equal(t, before, after)
		}
	}
}

func TestRowsKeepTheirFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\,: \n{"))))
		file, err := json.MarshalIndent(rapid.MapOf(text, rapid.MapOf(text, rapid.SliceOf(text))).Draw(t, "row"), "", " ")
		require.NoError(t, err)
		requireRowsKept(t, file, text.Draw(t, "result"))
	})
}

func FuzzRows(f *testing.F) {
	f.Add([]byte(`[{"task_id": 1.0, "completion": "a\\\", b", "passed": [NaN , {}]}]`))
	f.Fuzz(func(t *testing.T, file []byte) { requireRowsKept(t, file, "failed: ") })
}

func TestBaseTestsAreTheFirstOfTheHiddenOnes(t *testing.T) {
	for outcomes, want := range map[string]bool{"PPF-": true, "PF--": false, "----": false} {
		execution := &corev1.Execution{Tests: &corev1.TestResults{Verdict: corev1.Verdict_VERDICT_REJECTED, Outcomes: outcomes}}
		assert.Equal(t, want, executed(execution, &corev1.SuiteRef{TestCount: 2}, false).basePassed, outcomes)
	}
}
