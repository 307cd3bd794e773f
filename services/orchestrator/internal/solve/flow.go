// Package solve holds the baseline and verified flows.
package solve

import (
	"context"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// generatedShare is how much of the model's own tests a candidate must pass to need no repair.
// Many such tests are wrong, so asking for all would send right answers to repair.
const generatedShare = 0.5

type flow struct {
	contest.Contest
	hidden *corev1.SuiteRef
	result *orchestratorv1.SolveResult
}

// work is generate → verify → select → repair. The baseline is the same with one candidate and no repair.
func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.SolveSpec) (engine.Outcome, error) {
	f := newFlow(run, spec)
	if err := f.ProposeTests(ctx); err != nil {
		return engine.Outcome{}, err
	}
	if err := f.Draft(ctx); err != nil {
		return engine.Outcome{}, err
	}
	if len(f.WithCode()) == 0 {
		return f.noAnswer(), nil
	}
	best, selection, err := f.Judge(ctx, "select", &judgev1.Spec{Rule: f.Settings.GetSelect()}, f.WithCode()...)
	if err != nil {
		return engine.Outcome{}, err
	}
	f.result.FirstSelectedId, f.result.Reasons = best.GetId(), selection.GetReasons()

	if best, err = f.repair(ctx, best); err != nil {
		return engine.Outcome{}, err
	}
	if err := f.Test(ctx, best, f.hidden); err != nil {
		return engine.Outcome{}, err
	}
	_, verdict, err := f.Judge(ctx, "verdict", observe.Passing(observe.Hidden), best)
	if err != nil {
		return engine.Outcome{}, err
	}
	f.result.Seconds = run.Seconds()
	return f.answer(best, verdict.GetVerdict()), f.label(ctx, spec.GetLabelAll())
}

func newFlow(run *engine.Run, spec *orchestratorv1.SolveSpec) *flow {
	task, rule := spec.GetTask(), spec.GetSettings().GetSelect()
	f := &flow{
		Contest: contest.Contest{Run: run, Task: task, Settings: spec.GetSettings()},
		hidden:  observe.Suite(task, observe.Hidden),
		result:  &orchestratorv1.SolveResult{TaskId: task.GetId()},
	}
	if examples := observe.Suite(task, observe.Examples); examples != nil {
		f.Open = append(f.Open, examples)
	}
	if inputs := observe.Suite(task, observe.Inputs); inputs != nil && (rule == judgev1.Rule_RULE_OUTPUTS || rule == judgev1.Rule_RULE_CONFIDENCE) {
		f.Open = append(f.Open, inputs)
	}
	return f
}

// repair returns the best attempt once it needs no repair, or the rounds or the budget are spent.
func (f *flow) repair(ctx context.Context, best *contest.Attempt) (*contest.Attempt, error) {
	for round := range int(f.Settings.GetMaxRepairs()) {
		if broken, err := f.needsRepair(ctx, best); err != nil || !broken {
			return best, err
		}
		fix, err := f.Repair(ctx, round, best)
		if f.Run.OutOfBudget(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		f.result.Repairs++
		f.result.Unsealed = !f.Settings.GetSealed()
		if fix == nil {
			continue
		}
		if best, err = f.keepBest(ctx, best, fix); err != nil {
			return nil, err
		}
	}
	return best, nil
}

func (f *flow) needsRepair(ctx context.Context, best *contest.Attempt) (bool, error) {
	if !f.Settings.GetSealed() {
		err := f.Test(ctx, best, f.hidden)
		return contest.Execution(best, observe.Hidden).GetTests().GetVerdict() == corev1.Verdict_VERDICT_REJECTED, err
	}
	_, judgement, err := f.Judge(ctx, best.GetId()+"/checks", f.ownChecks(), best)
	return judgement.GetVerdict() == corev1.Verdict_VERDICT_REJECTED, err
}

// keepBest lets a fix replace the best so far only if the Judge ranks it higher.
func (f *flow) keepBest(ctx context.Context, best, fix *contest.Attempt) (*contest.Attempt, error) {
	spec := f.ownChecks()
	if !f.Settings.GetSealed() {
		if err := f.Test(ctx, fix, f.hidden); err != nil {
			return nil, err
		}
		byHidden := observe.Passing(observe.Hidden)
		byHidden.Objectives = append(byHidden.Objectives, spec.GetObjectives()...)
		spec = byHidden
	}
	best, _, err := f.Judge(ctx, fix.GetId()+"/keep", spec, best, fix)
	return best, err
}

// ownChecks is what the flow can tell about a candidate without the hidden tests.
func (f *flow) ownChecks() *judgev1.Spec {
	spec := contest.PassingAll(f.Open)
	for _, gate := range spec.GetGates() {
		if gate.GetObservation() == observe.Generated {
			gate.Min = proto.Float64(generatedShare)
		}
	}
	return spec
}

// label records what the flow's own checks say of each candidate and, if asked, the truth.
func (f *flow) label(ctx context.Context, withHidden bool) error {
	attempts := f.WithCode()
	_, judgement, err := f.Judge(ctx, "checks", f.ownChecks(), attempts...)
	if err != nil {
		return err
	}
	for i, attempt := range attempts {
		attempt.VisibleVerdict = judgement.GetStandings()[i].GetVerdict()
		if withHidden {
			if err := f.Test(ctx, attempt, f.hidden); err != nil {
				return err
			}
		}
	}
	return nil
}
