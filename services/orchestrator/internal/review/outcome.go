package review

import (
	"context"
	"fmt"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// account fills in the answer and what each stage used. A stage's steps follow one another, so its
// working time is their sum.
func (f *flow) account() {
	f.result.Attempts, f.result.SelectedId, f.result.Code = f.Attempts, f.answer().GetId(), f.answer().GetCandidate().GetCode()
	f.result.Seconds = f.Run.Seconds()
	f.outcome.Coding = spend(f.solution.GetUsage(), contest.Execution(f.solution, observe.Examples))
	f.outcome.Review = spend(f.reviewUsage, contest.Execution(f.solution, reproducerSuite))
	f.outcome.Revision = spend(f.revision.GetUsage(), f.revision.GetExecutions()...)
	settings := f.spec.GetSettings()
	f.result.Unsandboxed = settings.GetReviewer().GetExternal() && f.reviewUsage != nil ||
		settings.GetModel().GetExternal() && (f.solution.GetUsage() != nil || f.revision != nil)
}

func spend(usage *corev1.Usage, executions ...*corev1.Execution) *judgev1.Spend {
	total := &judgev1.Spend{Usage: usage, Seconds: usage.GetSeconds()}
	for _, execution := range executions {
		total.Seconds += execution.GetWallSeconds()
	}
	return total
}

func (f *flow) answer() *contest.Attempt {
	if f.outcome.GetRevisionAccepted() {
		return f.revision
	}
	return f.solution
}

// concludeReview gives the verdict on the user's own code. A revision is only a suggestion.
func (f *flow) concludeReview() engine.Outcome {
	outcome := engine.Outcome{Result: f.result, Message: f.summary(), Verdict: corev1.Verdict_VERDICT_REJECTED}
	switch f.result.GetEnding() {
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_CLEAR:
		outcome.Verdict = corev1.Verdict_VERDICT_ACCEPTED
		if len(f.Open) == 0 {
			outcome.Message += "; there were no tests, so this rests on the reviewer alone"
		}
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_FAILED_VISIBLE:
		outcome.Verdict = f.solution.GetVisibleVerdict()
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_REVIEW_UNUSABLE:
		outcome.Verdict, outcome.FailureKind = corev1.Verdict_VERDICT_UNVERIFIED, corev1.FailureKind_FAILURE_KIND_PROTOCOL
	}
	if outcome.Verdict == corev1.Verdict_VERDICT_REJECTED {
		outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_CANDIDATE
	}
	return outcome.RestingOn(contest.Execution(f.solution, observe.Examples))
}

// concludeTask runs the hidden tests, now that every decision is on record.
func (f *flow) concludeTask(ctx context.Context) (engine.Outcome, error) {
	unusable := engine.Outcome{Result: f.result, Message: f.summary(), Verdict: corev1.Verdict_VERDICT_UNVERIFIED, FailureKind: corev1.FailureKind_FAILURE_KIND_PROTOCOL}
	if f.solution.GetCandidate() == nil {
		return unusable, nil
	}
	hidden := observe.Suite(f.Task, observe.Hidden)
	if err := f.Test(ctx, f.answer(), hidden); err != nil {
		return engine.Outcome{}, err
	}
	if f.result.Seconds = f.Run.Seconds(); f.spec.GetLabelAll() {
		if err := f.TestAll(ctx, f.WithCode(), hidden); err != nil {
			return engine.Outcome{}, err
		}
	}
	f.outcome.PassedHidden, f.outcome.RevisionPassedHidden = contest.Passed(f.solution, observe.Hidden), contest.Passed(f.revision, observe.Hidden)
	if f.outcome.GetReviewUnusable() {
		return unusable, nil
	}
	_, judgement, err := f.Judge(ctx, "verdict", observe.Passing(observe.Hidden), f.answer())
	outcome := engine.Outcome{Result: f.result, Verdict: judgement.GetVerdict(), Message: contest.Undecided(contest.Execution(f.answer(), observe.Hidden))}
	switch tests := contest.Execution(f.answer(), observe.Hidden).GetTests(); outcome.Verdict {
	case corev1.Verdict_VERDICT_ACCEPTED:
		outcome.Message = "passed the hidden tests"
	case corev1.Verdict_VERDICT_REJECTED:
		outcome.Message = fmt.Sprintf("failed the hidden tests, passing %d of %d", tests.GetPassed(), tests.GetTotal())
		outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_CANDIDATE
	}
	outcome.Message += "; " + f.summary()
	return outcome.RestingOn(contest.Execution(f.answer(), observe.Hidden)), err
}

// summary says how the review went.
func (f *flow) summary() string {
	switch f.result.GetEnding() {
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_NO_ANSWER:
		return "the coder's reply could not be used: " + f.solution.GetFailure().GetMessage()
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_FAILED_VISIBLE:
		if len(f.Open) == 0 {
			return "not reviewed, since it is not valid Python"
		}
		return "not reviewed, since it did not pass the visible tests"
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_REVIEW_UNUSABLE:
		return "the reviewer's reply could not be used: " + f.result.GetReviewFailure().GetMessage()
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_CLEAR:
		return "no finding of the review meets the rule"
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISED:
		return "flagged by the review, and revised"
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_UNCHANGED:
		return "flagged by the review, but the revision changes nothing"
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISION_REFUSED:
		return "flagged by the review, and the revision was not accepted"
	}
	return "flagged by the review"
}

// Trial returns a completed run of the reviewed flow as the Judge's statistics read it. The caller
// fills in the model, the mode and the index.
func Trial(run *orchestratorv1.Run, version rules.Version) (*judgev1.Trial, error) {
	result := &orchestratorv1.ReviewResult{}
	if err := run.GetResult().UnmarshalTo(result); err != nil {
		return nil, err
	}
	outcome := result.GetOutcome()
	trial := &judgev1.Trial{
		TaskId: result.GetTaskId(), FailureKind: run.GetFailureKind(), Review: outcome,
		Success:             run.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED,
		FirstAttemptSuccess: outcome.GetPassedHidden() && !outcome.GetReviewUnusable(),
		Spend: &judgev1.Spend{
			Usage:   run.GetUsage(),
			Seconds: outcome.GetCoding().GetSeconds() + outcome.GetReview().GetSeconds() + outcome.GetRevision().GetSeconds(),
		},
	}
	if version >= rules.Second {
		trial.Spend.Seconds = result.GetSeconds()
	}
	for _, attempt := range result.GetAttempts() {
		if attempt.GetPhase() == contest.PhaseRevision {
			trial.Repairs++
		}
		if attempt.GetCandidate() != nil {
			trial.Candidates = append(trial.Candidates, &judgev1.CandidateOutcome{Verdict: attempt.GetVisibleVerdict(), PassedHidden: contest.Passed(attempt, observe.Hidden)})
		}
		for _, execution := range attempt.GetExecutions() {
			trial.SafetyEvents += int32(len(execution.GetSafetyEvents()))
		}
	}
	return trial, nil
}
