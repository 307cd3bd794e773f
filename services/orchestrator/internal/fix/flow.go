// Package fix is the verified flow on a project: a model writes patches, and the project's tests decide.
package fix

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/project"
)

type attempt = orchestratorv1.FixAttempt

type flow struct {
	run     *engine.Run
	spec    *orchestratorv1.FixSpec
	project *project.Project
	result  *orchestratorv1.FixResult

	// mustPass names the project's own tests that a patch must pass.
	mustPass []string
	// failing holds the result's targets, as they fail on the base.
	failing []*corev1.ProjectTest
	// test is the model's test, and withTest the project that runs only that. Both are nil where it has none.
	test     *corev1.TreeFile
	withTest *project.Project
	// outOfBudget is set once a model call has been refused.
	outOfBudget error
}

func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.FixSpec) (engine.Outcome, error) {
	p, err := project.Open(ctx, run, spec.GetProject())
	if err != nil {
		return engine.Outcome{}, err
	}
	f := &flow{run: run, spec: spec, project: p, result: &orchestratorv1.FixResult{}, mustPass: spec.GetMustPass()}
	if obstacle, err := f.findTargets(ctx); obstacle != "" || err != nil {
		return f.end(corev1.Verdict_VERDICT_UNVERIFIED, obstacle), err
	}
	if len(f.result.GetTargets()) == 0 {
		if err := f.reproduce(ctx); err != nil {
			return engine.Outcome{}, err
		}
	}
	if err := f.draft(ctx); err != nil {
		return engine.Outcome{}, err
	}
	best, err := f.choose(ctx, "select")
	for round := 0; err == nil && f.needsRepair(best) && round < int(spec.GetSettings().GetMaxRepairs()); round++ {
		best, err = f.repair(ctx, round, best)
	}
	if err != nil {
		return engine.Outcome{}, err
	}
	return f.conclude(ctx, best)
}

// findTargets runs the base, and picks the tests to fix. It returns what stands in the way of any fix, if anything does.
func (f *flow) findTargets(ctx context.Context) (obstacle string, err error) {
	base, err := f.project.Base(ctx)
	if err != nil {
		return "", err
	}
	f.result.Base = base.Execution
	if len(f.mustPass) == 0 && f.spec.GetIssue() == "" {
		for _, test := range base.Report.GetTests() {
			if outcome.TestFails(test.GetOutcome()) && test.GetOutcome() != outcome.TestNotRun {
				f.mustPass = append(f.mustPass, test.GetId())
			}
		}
	}
	// To the Judge, a patch that changes nothing leaves unmet just the tests that need fixing.
	unchanged, err := f.project.Verify(ctx, "unchanged", nil, &orchestratorv1.PatchRules{MustPass: f.mustPass})
	if err != nil {
		return "", err
	}
	judgement := unchanged.GetJudgement()
	for _, test := range judgement.GetUnmet() {
		if test.GetOnBase() == outcome.TestGone && base.Execution.GetCounts()[outcome.TestError] == 0 {
			return fmt.Sprintf("the project has no test named %.200q", test.GetId()), nil
		}
		f.result.Targets = append(f.result.Targets, test.GetId())
	}
	f.failing = described(judgement.GetUnmet(), base.Execution)
	switch {
	case len(f.result.GetTargets()) > 0:
		return "", nil
	case judgement.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED && base.Execution.GetFault() != corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED:
		return judgement.GetReason(), nil
	case f.spec.GetIssue() == "":
		return "there is nothing to fix: no test that was asked for fails, and no issue was given", nil
	}
	return "", nil
}

// draft has the first candidates written, and verifies them. If the budget ends it early, those that were written stand.
func (f *flow) draft(ctx context.Context) error {
	drafts := make([]*attempt, f.spec.GetSettings().GetCandidates())
	errs := make([]error, len(drafts))
	var group errgroup.Group
	if proto.Size(f.run.Budget()) > 0 {
		// Side by side, they could spend it all on reading, and none would answer.
		group.SetLimit(1)
	}
	for i := range drafts {
		group.Go(func() error {
			drafts[i], errs[i] = f.write(ctx, fmt.Sprintf("candidate-%d", i), f.turn(nil), nil)
			return nil
		})
	}
	_ = group.Wait() // Each has its own error.
	for i, draft := range drafts {
		if err := f.add(ctx, draft, errs[i]); err != nil {
			return err
		}
	}
	if len(f.result.GetAttempts()) == 0 {
		return f.outOfBudget
	}
	return nil
}

// add takes the outcome of write: it verifies the attempt, and enters it in the result.
func (f *flow) add(ctx context.Context, written *attempt, err error) error {
	if f.run.OutOfBudget(err) {
		f.outOfBudget = err
		return nil
	}
	if err == nil && written.GetPatch() != nil {
		err = f.verify(ctx, written)
	}
	f.result.Attempts = append(f.result.Attempts, written)
	return err
}

// needsRepair is false for a patch that is unverified: no change to it would give the evidence that is lacking.
func (f *flow) needsRepair(best *attempt) bool {
	return f.outOfBudget == nil && (best == nil || best.GetVerdict() == corev1.Verdict_VERDICT_REJECTED)
}

// repair builds on the best attempt, or starts again where there is none, and returns the best from then on.
func (f *flow) repair(ctx context.Context, round int, best *attempt) (*attempt, error) {
	id, attempts := fmt.Sprintf("repair-%d", round), f.result.GetAttempts()
	earlier := shortfall(cmp.Or(best, attempts[len(attempts)-1]))
	written, err := f.write(ctx, id, f.turn(earlier), best.GetPatch().GetChanges())
	if err == nil {
		written.ParentId = best.GetId()
	}
	if err := f.add(ctx, written, err); err != nil || written.GetPatch() == nil {
		return best, err
	}
	return f.choose(ctx, id+"/select")
}

// turn starts a conversation about a fix.
func (f *flow) turn(earlier *generatorv1.EarlierEdit) *generatorv1.EditProject {
	return &generatorv1.EditProject{
		Name: f.spec.GetProject().GetName(), Language: f.result.GetBase().GetLanguage(), Issue: f.spec.GetIssue(),
		Failing: f.failing, FailingCount: int32(len(f.result.GetTargets())), Earlier: earlier,
	}
}
