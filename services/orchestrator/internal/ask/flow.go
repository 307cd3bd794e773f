// Package ask holds the interactive flow: a free-form question, answered with code and a label that
// says how far the answer was verified.
package ask

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// The facts that the flow gives the Judge beside the suites.
const (
	factParses    = "parses"
	factOwnChecks = "own_checks"
)

// pooledShare is how much of the pool a self-verified answer passes. Asking for all would let one
// wrong candidate's checks fail a right answer.
const pooledShare = 0.5

type flow struct {
	contest.Contest
	spec   *orchestratorv1.AskSpec
	shapes map[string]*shape
	pool   pool
	result *orchestratorv1.AskResult
}

// work is generate → pool the checks → verify → select → repair.
func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.AskSpec) (engine.Outcome, error) {
	f := &flow{spec: spec, shapes: map[string]*shape{}, result: &orchestratorv1.AskResult{}}
	f.Contest = contest.Contest{
		Run: run, Task: &corev1.Task{Spec: spec.GetQuestion(), Language: spec.GetSettings().GetLanguage()}, Settings: spec.GetSettings(),
		Requirements: spec.GetRequirements(), WithChecks: true, Prepare: f.bind,
	}
	if err := f.Draft(ctx); err != nil {
		return engine.Outcome{}, err
	}
	f.Attempts = append(keptAttempts(spec), f.Attempts...)
	if len(f.WithCode()) == 0 {
		return f.noAnswer(), nil
	}
	if err := f.verifyDrafts(ctx); err != nil {
		return engine.Outcome{}, err
	}
	best, err := f.selectDraft(ctx)
	if err != nil {
		return engine.Outcome{}, err
	}
	best, verdict, err := f.repair(ctx, best)
	if err != nil {
		return engine.Outcome{}, err
	}
	return f.answer(best, verdict), f.findDisagreements(ctx, best)
}

func (f *flow) verifyDrafts(ctx context.Context) error {
	for _, attempt := range f.WithCode() {
		if err := f.bind(ctx, attempt); err != nil {
			return err
		}
	}
	if f.spec.GetTests() != nil {
		f.Open = append(f.Open, f.spec.GetTests())
	}
	if err := f.openPool(ctx); err != nil {
		return err
	}
	return f.TestAll(ctx, f.WithCode(), f.Open...)
}

// selectDraft ranks by tests passed. Agreement only breaks ties: two wrong candidates that agree
// must not beat a right one.
func (f *flow) selectDraft(ctx context.Context) (*contest.Attempt, error) {
	drafts := f.WithCode()
	if len(f.pool.checks) > 0 {
		_, agreement, err := f.Judge(ctx, "agreement", &judgev1.Spec{Rule: judgev1.Rule_RULE_AGREEMENT}, drafts...)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(drafts, func(a, b *contest.Attempt) int {
			return slices.Index(agreement.GetRanking(), a.GetId()) - slices.Index(agreement.GetRanking(), b.GetId())
		})
	}
	selection, err := f.judge(ctx, "select", f.ranking(), drafts...)
	f.result.Reasons = selection.GetReasons()
	return contest.Find(drafts, selection.GetSelectedId()), err
}

// repair returns the best attempt once it is not rejected, or the rounds or the budget are spent.
func (f *flow) repair(ctx context.Context, best *contest.Attempt) (*contest.Attempt, corev1.Verdict, error) {
	for round := 0; ; round++ {
		judgement, err := f.judge(ctx, fmt.Sprintf("verdict-%d", round), f.standard(), best)
		verdict := judgement.GetVerdict()
		if err != nil || verdict != corev1.Verdict_VERDICT_REJECTED || round == int(f.Settings.GetMaxRepairs()) {
			return best, verdict, err
		}
		fix, err := f.Repair(ctx, round, f.asWritten(best))
		if f.Run.OutOfBudget(err) {
			return best, verdict, nil
		}
		if err != nil {
			return nil, 0, err
		}
		if f.result.Repairs++; fix == nil {
			continue
		}
		kept, err := f.judge(ctx, fix.GetId()+"/keep", f.ranking(), best, fix)
		if err != nil {
			return nil, 0, err
		}
		if kept.GetSelectedId() == fix.GetId() {
			best, f.result.Reasons = fix, kept.GetReasons()
		}
	}
}

// asWritten returns an attempt as a prompt may show it: without the names from the user's tests,
// and with the pooled checks under its own name.
func (f *flow) asWritten(attempt *contest.Attempt) *contest.Attempt {
	written := proto.CloneOf(attempt)
	written.Candidate.Code = f.shapes[attempt.GetId()].code
	if own := f.ownName(attempt); own != "" {
		for _, test := range contest.Execution(written, observe.Generated).GetDetail().GetTests() {
			test.Input = python.RenameCalls(test.GetInput(), f.pool.name, own)
		}
	}
	return written
}

// ranking puts the user's tests first, and the pooled checks after them.
func (f *flow) ranking() *judgev1.Spec {
	var order []string
	for _, suite := range f.Open {
		order = append(order, suite.GetName())
	}
	spec := observe.Passing(append(order, factParses, factOwnChecks)...)
	spec.Gates = nil
	if f.spec.GetTests() != nil {
		spec.Gates = []*judgev1.Gate{{Observation: observe.Tests}}
	}
	return spec
}

// standard is what an answer must meet to be called verified. With no tests of any kind, nothing meets it.
func (f *flow) standard() *judgev1.Spec {
	switch {
	case f.spec.GetTests() != nil:
		return observe.Passing(observe.Tests)
	case len(f.pool.checks) > 0:
		return &judgev1.Spec{Gates: []*judgev1.Gate{{Observation: factOwnChecks}, {Observation: observe.Generated, Min: proto.Float64(pooledShare)}}}
	}
	return &judgev1.Spec{}
}

func (f *flow) judge(ctx context.Context, key string, spec *judgev1.Spec, attempts ...*contest.Attempt) (*judgev1.JudgeResponse, error) {
	request := &judgev1.JudgeRequest{Spec: spec}
	for _, attempt := range attempts {
		entrant := observe.Entrant(attempt.GetId(), attempt.GetExecutions()...)
		entrant.Observations = append(entrant.Observations,
			contest.Fact(factParses, f.shapes[attempt.GetId()].outline.GetSyntaxError() == "", "parsed in a cell"),
			contest.Fact(factOwnChecks, f.passesOwnChecks(attempt), "its outcomes on the checks that came with it"))
		request.Entrants = append(request.Entrants, entrant)
	}
	return f.Run.Judge(ctx, key, request)
}
