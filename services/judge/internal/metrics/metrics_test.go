package metrics_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/metrics"
)

func summarize(t *testing.T, trials []*judgev1.Trial, k ...int32) *judgev1.SummarizeResponse {
	t.Helper()
	response, err := metrics.Summarize(&judgev1.SummarizeRequest{Trials: trials, K: k, Resampling: &judgev1.Resampling{Resamples: 2000}})
	require.NoError(t, err)
	return response
}

func named(t *testing.T, all []*judgev1.Metric, name string) *judgev1.Metric {
	t.Helper()
	i := slices.IndexFunc(all, func(m *judgev1.Metric) bool { return m.GetName() == name })
	require.GreaterOrEqual(t, i, 0, "no metric %s", name)
	return all[i]
}

func assertRatios(t *testing.T, all []*judgev1.Metric, want map[string]string) {
	t.Helper()
	for name, ratio := range want {
		m := named(t, all, name)
		assert.Equal(t, ratio, fmt.Sprintf("%g/%g", m.GetNumerator(), m.GetDenominator()), name)
	}
}

func spend(tokens int32) *judgev1.Spend {
	return &judgev1.Spend{Usage: &corev1.Usage{Calls: 1, PromptTokens: tokens / 2, CompletionTokens: tokens / 2}, Seconds: 1}
}

// experiment has 25 tasks × 3 trials in two modes. The baseline always fails two of the tasks.
func experiment() (trials []*judgev1.Trial) {
	for task := range 25 {
		for index := range int32(3) {
			id := fmt.Sprintf("Task/%d", task)
			trials = append(trials,
				&judgev1.Trial{Mode: "verified", TaskId: id, Index: index, Success: true, Spend: spend(300)},
				&judgev1.Trial{Mode: "baseline", TaskId: id, Index: index, Success: task >= 2, Spend: spend(100)})
		}
	}
	return trials
}

func TestModesAreComparedByTask(t *testing.T) {
	summary := summarize(t, experiment(), 1, 3, 4)
	baseline, verified := summary.GetGroups()[0].GetMetrics(), summary.GetGroups()[1].GetMetrics()
	assertRatios(t, baseline, map[string]string{"task_success": "69/75", "pass@3": "23/25"})
	assert.InDelta(t, 0.80, named(t, baseline, "task_success").GetInterval().GetLow(), 1e-9)
	assert.Nil(t, named(t, baseline, "pass@4").Value)
	assert.Contains(t, named(t, baseline, "pass@4").GetNote(), "fewer than 4 samples")
	assert.InDelta(t, math.Pow(0.025, 1.0/25), named(t, verified, "task_success").GetInterval().GetLow(), 1e-9, "75 of 75 is not certainty")

	require.Len(t, summary.GetComparisons(), 1)
	comparison := summary.GetComparisons()[0]
	assert.Equal(t, "baseline", comparison.GetReferenceMode())
	assertRatios(t, comparison.GetMetrics(), map[string]string{"success_difference": "2/25", "token_overhead": "7500/2500"})
	assert.Nil(t, named(t, comparison.GetMetrics(), "cost_overhead").Value)
	assert.True(t, proto.Equal(&judgev1.PairedTest{PValue: 0.5, Wins: 2, Ties: 23, Exact: true}, comparison.GetTest()))
	assert.Equal(t, "Task/2", summary.GetTasks()[2].GetTaskId())
}

func TestTheOrderOfTrialsChangesNothing(t *testing.T) {
	reversed := experiment()
	slices.Reverse(reversed)
	assert.True(t, proto.Equal(summarize(t, experiment()), summarize(t, reversed)))
}

func TestFailuresAreCountedApart(t *testing.T) {
	summary := summarize(t, []*judgev1.Trial{
		{TaskId: "a", Success: true},
		{TaskId: "b", FailureKind: corev1.FailureKind_FAILURE_KIND_CANDIDATE, SafetyEvents: 2},
		{TaskId: "c", FailureKind: corev1.FailureKind_FAILURE_KIND_PROTOCOL, Success: true},
		{TaskId: "d", FailureKind: corev1.FailureKind_FAILURE_KIND_SYSTEM},
	})
	assertRatios(t, summary.GetGroups()[0].GetMetrics(), map[string]string{
		"task_success": "1/3", "pass@1": "1/3", "safety_violations": "1/3", "system_failures": "1/4", "protocol_failures": "1/4",
	})
	assert.Nil(t, named(t, summary.GetTasks()[3].GetMetrics(), "task_success").Value)
}

func TestAccuracyAndRecovery(t *testing.T) {
	candidate := func(verdict corev1.Verdict, right bool) *judgev1.CandidateOutcome {
		return &judgev1.CandidateOutcome{Verdict: verdict, PassedHidden: right}
	}
	const accepted, rejected = corev1.Verdict_VERDICT_ACCEPTED, corev1.Verdict_VERDICT_REJECTED
	all := summarize(t, []*judgev1.Trial{
		{TaskId: "a", Repairs: 2, Success: true, Unsealed: true, Candidates: []*judgev1.CandidateOutcome{
			candidate(accepted, false), candidate(rejected, false), candidate(accepted, true),
		}},
		{TaskId: "b", Repairs: 1, Candidates: []*judgev1.CandidateOutcome{candidate(rejected, false), candidate(corev1.Verdict_VERDICT_UNVERIFIED, true)}},
		{TaskId: "c", Repairs: 1, Success: true, FirstAttemptSuccess: true, Candidates: []*judgev1.CandidateOutcome{candidate(rejected, true)}},
	}).GetGroups()[0].GetMetrics()
	assertRatios(t, all, map[string]string{
		"verification_accuracy": "3/5", "false_positive_rate": "1/3", "false_negative_rate": "1/2",
		"recovery_success": "1/2", "repairs_per_recovery": "2/1", "first_attempt_success": "1/3",
	})
	assert.Contains(t, named(t, all, "task_success").GetNote(), "unsealed")
}

func TestPoliciesAreScoredOnTheSameSolutions(t *testing.T) {
	var trials []*judgev1.Trial
	for i := range 12 {
		review := &judgev1.ReviewOutcome{PassedVisible: true, PassedHidden: i >= 2, Coding: spend(100), Review: spend(20)}
		if i < 3 {
			review.Flagged, review.RevisionAccepted, review.Revision = true, true, spend(40)
			review.RevisionUnchanged, review.RevisionPassedHidden = i == 0, i > 0
		}
		trials = append(trials, &judgev1.Trial{Mode: "reviewed", TaskId: fmt.Sprint(i), Review: review})
	}
	policies := summarize(t, trials).GetPolicies()
	require.Len(t, policies, 3)
	assertRatios(t, policies[0].GetMetrics(), map[string]string{"accepted_failing_hidden": "2/12", "token_overhead": "1200/1200"})
	assertRatios(t, policies[1].GetMetrics(), map[string]string{
		"accepted_failing_hidden": "0/9", "flags_confirmed": "2/3", "flags_unconfirmed": "1/3", "defects_missed": "0/2", "token_overhead": "1440/1200",
	})
	assertRatios(t, policies[2].GetMetrics(), map[string]string{
		"accepted_failing_hidden": "1/12", "defects_fixed": "1/2", "defects_introduced": "0/1", "revisions_unchanged": "1/3", "token_overhead": "1560/1200",
	})

	trials[11].Review.ReviewUnusable = true
	assertRatios(t, summarize(t, trials).GetPolicies()[1].GetMetrics(), map[string]string{"accepted": "8/12", "reviews_unusable": "1/12"})
}

func TestImpossibleInputIsRefused(t *testing.T) {
	_, err := metrics.Summarize(&judgev1.SummarizeRequest{Trials: []*judgev1.Trial{{TaskId: "a"}, {TaskId: "a"}}})
	assert.ErrorContains(t, err, "listed twice")
	_, err = metrics.Summarize(&judgev1.SummarizeRequest{Trials: []*judgev1.Trial{{Spend: &judgev1.Spend{Seconds: math.NaN()}}}})
	assert.ErrorContains(t, err, "not finite")
	_, err = metrics.PassAtK(&judgev1.PassAtKRequest{Tasks: []*judgev1.SampleCount{{TaskId: "a", Samples: 1, Passed: 2}}})
	assert.ErrorContains(t, err, "2 passes in 1 samples")
}
