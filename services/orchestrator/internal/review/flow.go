// Package review holds the reviewed flow: code that passes its visible tests is reviewed in a fresh
// context, a frozen rule decides whether the findings flag it, and flagged code gets one revision.
package review

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

type flow struct {
	contest.Contest
	spec *orchestratorv1.ReviewSpec
	// solution is the code under review, and revision is nil until one is asked for.
	solution, revision *contest.Attempt
	reproducers        reproducers
	reviewUsage        *corev1.Usage
	result             *orchestratorv1.ReviewResult
	outcome            *judgev1.ReviewOutcome
}

// work makes every decision first. Only then do the hidden tests run, so they can sway none.
func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.ReviewSpec) (engine.Outcome, error) {
	f := newFlow(run, spec)
	var err error
	if f.result.Ending, err = f.decide(ctx); err != nil {
		return engine.Outcome{}, err
	}
	f.account()
	if spec.GetCode() != "" {
		return f.concludeReview(), nil
	}
	return f.concludeTask(ctx)
}

func newFlow(run *engine.Run, spec *orchestratorv1.ReviewSpec) *flow {
	settings := spec.GetSettings()
	f := &flow{spec: spec, outcome: &judgev1.ReviewOutcome{}}
	f.result = &orchestratorv1.ReviewResult{TaskId: spec.GetTask().GetId(), Outcome: f.outcome}
	f.Contest = contest.Contest{Run: run, Task: spec.GetTask(), Settings: &orchestratorv1.SolveSettings{
		Model: settings.GetModel(), ToolCalls: settings.GetToolCalls(), Limits: settings.GetLimits(), Candidates: 1,
		Assurance: settings.GetAssurance(), Requirements: settings.GetRequirements(),
	}}
	f.Requirements, f.FileName = spec.GetRequirements(), spec.GetFileName()
	if examples := observe.Suite(f.Task, observe.Examples); examples != nil {
		f.Open = []*corev1.SuiteRef{examples}
	}
	return f
}

// decide is code → visible tests → review → reproducers → rule → revision.
func (f *flow) decide(ctx context.Context) (orchestratorv1.ReviewEnding, error) {
	if err := f.obtain(ctx); err != nil || f.solution.GetCandidate() == nil {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_NO_ANSWER, err
	}
	var err error
	if f.outcome.PassedVisible, err = f.accept(ctx, f.solution); err != nil || !f.outcome.GetPassedVisible() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_FAILED_VISIBLE, err
	}
	if err := f.review(ctx); err != nil || f.outcome.GetReviewUnusable() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_REVIEW_UNUSABLE, err
	}
	if err := f.reproduce(ctx); err != nil {
		return 0, err
	}
	if err := flag(ctx, f.Run, f.spec.GetSettings().GetRule(), f.result); err != nil || !f.outcome.GetFlagged() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_CLEAR, err
	}
	if f.spec.GetSettings().GetNoRevision() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_FLAGGED, nil
	}
	if err := f.revise(ctx); err != nil || !f.outcome.GetRevisionAccepted() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISION_REFUSED, err
	}
	if f.outcome.GetRevisionUnchanged() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_UNCHANGED, nil
	}
	return orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISED, nil
}

// obtain has the coder write the solution, unless the user brought one.
func (f *flow) obtain(ctx context.Context) error {
	if f.spec.GetCode() == "" {
		if err := f.Draft(ctx); err != nil {
			return err
		}
		f.solution = f.Attempts[0]
		return nil
	}
	f.solution = contest.NewAttempt(contest.PhaseCandidate, 0)
	f.solution.Candidate = &corev1.Candidate{Id: f.solution.GetId(), Code: f.spec.GetCode()}
	f.Attempts = []*contest.Attempt{f.solution}
	return nil
}

// accept asks the Judge whether an attempt passes the visible tests and has the facts. Where a task
// has no visible tests, the code need only parse.
func (f *flow) accept(ctx context.Context, attempt *contest.Attempt, facts ...*corev1.Observation) (bool, error) {
	if err := f.Test(ctx, attempt, f.Open...); err != nil {
		return false, err
	}
	spec := &judgev1.Spec{Gates: []*judgev1.Gate{{Observation: observe.Examples}}}
	if len(f.Open) == 0 {
		outlines, err := f.Inspect(ctx, attempt.GetId()+"/inspect", attempt.GetCandidate().GetCode())
		if err != nil {
			return false, err
		}
		spec.Gates, facts = nil, append(facts, contest.Fact("parses", outlines[0].GetSyntaxError() == "", "parsed in a cell"))
	}
	for _, fact := range facts {
		spec.Gates = append(spec.Gates, &judgev1.Gate{Observation: fact.GetName()})
	}
	entrant := observe.Entrant(attempt.GetId(), attempt.GetExecutions()...)
	entrant.Observations = append(entrant.Observations, facts...)
	judgement, err := f.Run.Judge(ctx, attempt.GetId()+"/accept", &judgev1.JudgeRequest{Spec: spec, Entrants: []*judgev1.Entrant{entrant}})
	attempt.VisibleVerdict = judgement.GetVerdict()
	return judgement.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED, err
}

func (f *flow) review(ctx context.Context) (err error) {
	turn := &generatorv1.Turn{Kind: &generatorv1.Turn_Review{Review: &generatorv1.Review{Task: f.Task, Code: f.solution.GetCandidate().GetCode()}}}
	f.reviewUsage, err = askReviewer(ctx, f.Run, f.spec.GetSettings().GetReviewer(), turn, f.result)
	return err
}

// askReviewer adds the reviewer's findings to a result.
func askReviewer(ctx context.Context, run *engine.Run, reviewer *generatorv1.ModelOptions, turn *generatorv1.Turn, result *orchestratorv1.ReviewResult) (*corev1.Usage, error) {
	response, err := run.Generate(ctx, "review", &generatorv1.GenerateRequest{Role: generatorv1.Role_ROLE_REVIEWER, Options: reviewer, Turn: turn})
	result.ReviewFailure, result.Outcome.ReviewUnusable = response.GetFailure(), response.GetFailure() != nil
	for _, finding := range response.GetAnswer().GetFindings() {
		result.Findings = append(result.Findings, &orchestratorv1.ReviewedFinding{Finding: finding})
	}
	return response.GetUsage(), err
}

// flag has the Judge apply the frozen rule to a result's findings.
func flag(ctx context.Context, run *engine.Run, rule *judgev1.ReviewRule, result *orchestratorv1.ReviewResult) error {
	request := &judgev1.FlagRequest{Rule: rule}
	for _, found := range result.GetFindings() {
		request.Findings = append(request.Findings, &judgev1.Finding{
			Severity:   judgev1.Severity(judgev1.Severity_value[found.GetFinding().GetSeverity().String()]),
			Confidence: found.GetFinding().GetConfidence(),
			Reproduced: found.GetReproduction() == orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED,
		})
	}
	flagging, err := engine.Step(ctx, run, "flag", func(ctx context.Context) (*orchestratorv1.Flagging, error) {
		response, err := run.Clients.Judge.Flag(ctx, request)
		return &orchestratorv1.Flagging{Request: request, Response: response}, err
	})
	if err != nil {
		return err
	}
	decision := flagging.GetResponse()
	result.Outcome.Flagged = decision.GetFlagged()
	for i, found := range result.GetFindings() {
		found.Flagging, found.Reason = slices.Contains(decision.GetFlagging(), int32(i)), decision.GetReasons()[i]
	}
	return nil
}

// revise shows the coder the findings that flagged its solution, and no others.
func (f *flow) revise(ctx context.Context) error {
	turn := &generatorv1.Revise{Task: f.Task, Code: f.solution.GetCandidate().GetCode()}
	for _, found := range f.result.GetFindings() {
		if finding := proto.CloneOf(found.GetFinding()); found.GetFlagging() {
			if found.GetReproduction() != orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED {
				finding.Reproducer = ""
			}
			turn.Findings = append(turn.Findings, finding)
		}
	}
	f.revision = contest.NewAttempt(contest.PhaseRevision, 0)
	response, err := f.Generate(ctx, f.revision.GetId()+"/write", &generatorv1.Turn{Kind: &generatorv1.Turn_Revise{Revise: turn}})
	if err != nil {
		return err
	}
	f.Attempts = append(f.Attempts, contest.Answered(f.revision, response, f.solution.GetId()))
	if f.revision.GetCandidate() == nil {
		return nil
	}
	f.outcome.RevisionUnchanged = python.SameCode(turn.GetCode(), f.revision.GetCandidate().GetCode())
	cured, err := f.reproduceAgain(ctx)
	if err != nil {
		return err
	}
	var facts []*corev1.Observation
	if f.spec.GetSettings().GetRequireCured() {
		facts = append(facts, contest.Fact("cured", cured, "the reproducers, run again"))
	}
	f.outcome.RevisionAccepted, err = f.accept(ctx, f.revision, facts...)
	return err
}
