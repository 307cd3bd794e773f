package metrics_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/judge/internal/metrics"
)

// trialsOf gives a model, on each task, so many successes in n trials.
func trialsOf(model string, n int32, successes ...int32) (trials []*judgev1.Trial) {
	for task, passed := range successes {
		for index := range n {
			trials = append(trials, &judgev1.Trial{Model: model, Mode: "baseline", TaskId: fmt.Sprint("T/", task), Index: index, Success: index < passed, Spend: spend(100)})
		}
	}
	return trials
}

func summarizeNow(t *testing.T, trials ...[]*judgev1.Trial) *judgev1.SummarizeResponse {
	t.Helper()
	response, err := metrics.Summarize(&judgev1.SummarizeRequest{Trials: slices.Concat(trials...), RulesVersion: int32(rules.Current), Resampling: &judgev1.Resampling{Resamples: 100_000}})
	require.NoError(t, err)
	return response
}

// The figures are scipy 1.17's: permutation_test with permutation_type="samples" and every permutation,
// and bootstrap of the tasks' differences with method="percentile" and a million resamples.
func TestTwoModelsCompareAsInScipy(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs             []*judgev1.Trial
		difference, low, high, p float64
	}{
		"three trials a task": {
			trialsOf("b", 3, 3, 3, 2, 3, 1, 3, 0, 3, 2, 3, 3, 1, 2, 3, 0, 2), trialsOf("a", 3, 1, 3, 0, 2, 1, 0, 1, 3, 0, 1, 2, 2, 0, 3, 0, 1),
			0.29166666666666663, 0.10416666666666667, 0.4791666666666667, 0.0205078125,
		},
		"87.5% against 12.5%": {trialsOf("b", 1, 1, 1, 1, 1, 1, 1, 1, 0), trialsOf("a", 1, 1, 0, 0, 0, 0, 0, 0, 0), 0.75, 0.375, 1, 0.03125},
	} {
		apart, err := metrics.CompareTrials(&judgev1.CompareTrialsRequest{Trials: c.ours, ReferenceTrials: c.theirs, Resampling: &judgev1.Resampling{Resamples: 100_000}})
		require.NoError(t, err)
		for _, summary := range []*judgev1.SummarizeResponse{summarizeNow(t, c.ours, c.theirs), apart} {
			require.Len(t, summary.GetModelComparisons(), 1, name)
			pair := summary.GetModelComparisons()[0]
			difference := named(t, pair.GetMetrics(), "success_difference")
			assert.Equal(t, []string{"b", "a"}, []string{pair.GetModel(), pair.GetReferenceModel()}, name)
			assert.InDeltaSlice(t, []float64{c.difference, c.low, c.high, c.p},
				[]float64{difference.GetValue(), difference.GetInterval().GetLow(), difference.GetInterval().GetHigh(), pair.GetTest().GetPValue()}, 1e-12, name)
		}
	}
}

func TestWhatIsNotKnownIsNotZero(t *testing.T) {
	priced, unpriced := trialsOf("a", 1, 1, 1, 0), trialsOf("b", 1, 1, 0, 0)
	unpriced[0].CostUnknown, unpriced[0].Spend.Usage.TokensEstimated, unpriced[0].Assurance = true, true, "guarded"
	unpriced[2].TaskFault = "its tests don't compile"
	priced[1].FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
	summary := summarizeNow(t, priced, unpriced)

	a, b := summary.GetGroups()[0].GetMetrics(), summary.GetGroups()[1].GetMetrics()
	assertRatios(t, a, map[string]string{"pass@1": "1/1"})
	assertRatios(t, b, map[string]string{"pass@1": "1/2", "guarded_passes": "1/1"})
	assert.NotNil(t, named(t, a, "cost_usd_per_trial").Value)
	assert.Nil(t, named(t, b, "cost_usd_per_trial").Value)
	assert.Nil(t, named(t, summary.GetModelComparisons()[0].GetMetrics(), "cost_overhead").Value)
	assert.Equal(t, []bool{false, true}, []bool{named(t, a, "tokens_per_trial").GetEstimated(), named(t, b, "tokens_per_trial").GetEstimated()})
	require.Len(t, summary.GetNotices(), 3)
	assert.Contains(t, summary.GetNotices()[0], "1 of 4 trials were lost")
	assert.Contains(t, summary.GetNotices()[1], "T/2 is left out of every figure: its tests don't compile")
	assert.Contains(t, summary.GetNotices()[2], "1 of 2 passes are guarded")
}
