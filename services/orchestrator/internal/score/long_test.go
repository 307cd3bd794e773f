//go:build long

package score_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
)

func TestSelectingOneOfAHundred(t *testing.T) {
	for rule, least := range map[string]float64{"agreement": 0.36, "examples": 0.57, "confidence": 0.63} {
		t.Run(rule, func(t *testing.T) {
			exit, stdout, stderr := gradetest.Assay(t, meshtest.Settings(t, nil),
				"score", testenv.Data(t, "samples/codegen16b.jsonl.gz"), "--dataset", testenv.Data(t, "tasks/HumanEval.jsonl.gz"),
				"--select", rule, "--generated-tests", testenv.Data(t, "samples/codegen16b-tests.jsonl.gz"), "--json")
			require.Equal(t, 0, exit, stderr)
			var summary struct {
				Selected float64 `json:"selected_pass"`
			}
			require.NoError(t, json.Unmarshal([]byte(stdout), &summary))
			require.GreaterOrEqual(t, summary.Selected, least)
		})
	}
}
