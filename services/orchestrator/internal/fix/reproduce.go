package fix

import (
	"context"
	"fmt"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/project"
)

// reproduce has the model write a test that shows the issue, and asks again while its test can't be used.
// Without one the flow goes on, but no patch can be accepted.
func (f *flow) reproduce(ctx context.Context) error {
	var earlier *generatorv1.EarlierEdit
	for round := range f.spec.GetSettings().GetMaxRepairs() + 1 {
		turn := f.turn(earlier)
		turn.WantsTest = true
		written, err := f.write(ctx, fmt.Sprintf("test-%d", round), turn, nil)
		if err == nil && written.GetPatch() != nil {
			err = f.adopt(ctx, written)
		}
		if f.result.Tests = append(f.result.Tests, written); err != nil || f.test != nil {
			return err
		}
		ran := written.GetChecked().GetBase()
		earlier = &generatorv1.EarlierEdit{
			Diff: written.GetPatch().GetDiff(), Reason: written.GetFailure().GetMessage(), Output: ran.GetOutput(),
			Broken: ran.GetFailures()[:min(len(ran.GetFailures()), explainedTests)],
		}
	}
	return nil
}

// adopt makes an attempt's test the flow's own if it fails on the base, and otherwise gives the attempt a failure.
// It must be a new file, so that it can weaken no test that the project has.
func (f *flow) adopt(ctx context.Context, written *attempt) error {
	refuse := func(why string) error {
		written.Failure = badEdit(why)
		return nil
	}
	changes := written.GetPatch().GetChanges()
	if len(changes) > 1 || f.project.Files[changes[0].GetPath()] != nil {
		return refuse("it must add one new file, and change no other")
	}
	sorted, err := f.project.Sort(ctx, written.GetId()+"/sort", changes)
	if err != nil {
		return err
	}
	if !sorted.GetHasOwnTests() {
		return refuse("the project's runner takes no tests from a file of that name and place")
	}
	withTest := f.project.WithTests(written.GetId(), changes, changes[0].GetPath())
	ran, err := withTest.Base(ctx)
	if err != nil {
		return err
	}
	written.Checked = &orchestratorv1.ProjectResult{Base: ran.Execution}
	failing, err := f.newFailures(ctx, ran)
	switch {
	case err != nil:
		return err
	case len(failing) == 0 && (ran.Execution.GetFault() != corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED || ran.Execution.GetCounts()[outcome.TestError] > 0):
		return refuse("it does not build, load or run to its end on the code as it is")
	case len(failing) == 0:
		return refuse("none of its tests fails on the code as it is")
	}
	f.test, f.withTest, f.failing = changes[0], withTest, described(failing, ran.Execution)
	for _, test := range failing {
		f.result.Targets = append(f.result.Targets, test.GetId())
	}
	return nil
}

// newFailures returns the tests of a run that the base lacks, and that ran and failed. A file that does not load shows nothing.
func (f *flow) newFailures(ctx context.Context, ran *project.Tested) ([]*judgev1.TestChange, error) {
	judgement, err := f.project.Compare(ctx, ran)
	return slices.DeleteFunc(judgement.GetBroken(), func(test *judgev1.TestChange) bool {
		return test.GetOnBase() != outcome.TestGone || test.GetWithPatch() != outcome.TestFailed
	}), err
}
