package ask

import (
	"cmp"
	"fmt"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// What an answer was checked against.
const (
	byUserTests = "user_tests"
	byOwnChecks = "self_consistency"
	byNothing   = "none"
)

func (f *flow) noAnswer() engine.Outcome {
	f.result.Attempts, f.result.Verification = f.Attempts, byNothing
	f.result.Label = "Not verified: " + f.Attempts[0].GetFailure().GetMessage()
	f.advise(nil)
	return engine.Outcome{
		Result: f.result, Message: f.result.GetLabel(),
		Verdict: corev1.Verdict_VERDICT_UNVERIFIED, FailureKind: corev1.FailureKind_FAILURE_KIND_PROTOCOL,
	}
}

// answer labels the best attempt. Any caller sees the label, so it has only counts of the user's tests.
func (f *flow) answer(best *contest.Attempt, verdict corev1.Verdict) engine.Outcome {
	result := f.result
	result.Attempts, result.SelectedId, result.FinalAnswer = f.Attempts, best.GetId(), best.GetCandidate().GetCode()
	result.FunctionName, result.Verified = f.nameIn(best), verdict == corev1.Verdict_VERDICT_ACCEPTED
	own, pooled := contest.Execution(best, observe.Tests).GetTests(), contest.Execution(best, observe.Generated).GetTests()
	switch {
	case own != nil && result.GetVerified():
		result.Verification, result.Label = byUserTests, "Verified against your tests"
	case own != nil && verdict == corev1.Verdict_VERDICT_REJECTED:
		result.Verification, result.Label = byUserTests, fmt.Sprintf("Not verified: it fails your tests, passing %d of %d", own.GetPassed(), own.GetTotal())
	case own != nil:
		result.Verification, result.Label = byUserTests, "Not verified: your tests could not decide"
	case result.GetVerified():
		result.Verification, result.Label = byOwnChecks, "Self-verified, no independent ground truth"
	case pooled != nil:
		result.Verification, result.Label = byOwnChecks, fmt.Sprintf("Not verified: it passes %d of the model's %d checks", pooled.GetPassed(), pooled.GetTotal())
	default:
		result.Verification, result.Label = byNothing, "Not verified: there were no tests to run"
	}
	if !result.GetVerified() {
		f.advise(best)
	}
	outcome := engine.Outcome{Result: result, Verdict: verdict, Message: result.GetLabel()}
	if verdict == corev1.Verdict_VERDICT_REJECTED {
		outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_CANDIDATE
	}
	return outcome.RestingOn(cmp.Or(contest.Execution(best, observe.Tests), contest.Execution(best, observe.Generated)))
}

// nameIn returns the name by which the user calls an attempt's main function.
func (f *flow) nameIn(attempt *contest.Attempt) string {
	if names := f.spec.GetNames(); len(names) == 1 {
		return names[0]
	}
	return attempt.GetCandidate().GetEntryPoint()
}
