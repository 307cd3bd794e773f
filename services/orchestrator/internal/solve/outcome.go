package solve

import (
	"fmt"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

func (f *flow) noAnswer() engine.Outcome {
	f.result.Attempts, f.result.Ending, f.result.Seconds = f.Attempts, orchestratorv1.Ending_ENDING_NO_ANSWER, f.Run.Seconds()
	return engine.Outcome{
		Result:      f.result,
		Verdict:     corev1.Verdict_VERDICT_UNVERIFIED,
		FailureKind: corev1.FailureKind_FAILURE_KIND_PROTOCOL,
		Message:     "no reply could be used: " + f.Attempts[0].GetFailure().GetMessage(),
	}
}

// answer words the outcome. The message is shown to any caller, so it has only counts of the hidden tests.
func (f *flow) answer(best *contest.Attempt, verdict corev1.Verdict) engine.Outcome {
	result := f.result
	result.Attempts, result.SelectedId, result.Code = f.Attempts, best.GetId(), best.GetCandidate().GetCode()
	outcome := engine.Outcome{Result: result, Verdict: verdict}
	tests := contest.Execution(best, observe.Hidden).GetTests()
	switch {
	case verdict != corev1.Verdict_VERDICT_ACCEPTED:
		result.Ending = orchestratorv1.Ending_ENDING_FAILED
		outcome.Message = contest.Undecided(contest.Execution(best, observe.Hidden))
		if verdict == corev1.Verdict_VERDICT_REJECTED {
			outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_CANDIDATE
			outcome.Message = fmt.Sprintf("failed the hidden tests, passing %d of %d", tests.GetPassed(), tests.GetTotal())
		}
		if result.GetRepairs() > 0 {
			result.Ending = orchestratorv1.Ending_ENDING_EXHAUSTED
			outcome.Message += ", after " + rounds(result.GetRepairs())
		}
	case best.GetPhase() == contest.PhaseCandidate:
		result.Ending = orchestratorv1.Ending_ENDING_FIRST_ATTEMPT
		outcome.Message = "passed the hidden tests at the first attempt"
	default:
		result.Ending = orchestratorv1.Ending_ENDING_AFTER_REPAIR
		outcome.Message = "passed the hidden tests after " + rounds(result.GetRepairs())
		if result.GetUnsealed() {
			outcome.Message += ", which knew that they had failed"
		}
	}
	return outcome.RestingOn(contest.Execution(best, observe.Hidden))
}

func rounds(count int32) string {
	if count == 1 {
		return "1 round of repair"
	}
	return fmt.Sprintf("%d rounds of repair", count)
}
