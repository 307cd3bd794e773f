package fix

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// verify judges an attempt by the project's tests, and by the model's test. It first takes the attempt's
// changes to tests out of its patch: they would not be run, so they must not be handed on as verified.
func (f *flow) verify(ctx context.Context, written *attempt) error {
	id := written.GetId()
	sorted, err := f.project.Sort(ctx, id+"/sort", written.GetPatch().GetChanges())
	if err != nil {
		return err
	}
	written.LeftOut = sorted.GetChangedTests()
	changes := slices.DeleteFunc(slices.Clone(written.GetPatch().GetChanges()), func(file *corev1.TreeFile) bool {
		return slices.Contains(written.GetLeftOut(), file.GetPath())
	})
	if err := f.setPatch(ctx, written, changes); err != nil || len(changes) == 0 {
		return err
	}
	for _, earlier := range f.result.GetAttempts() {
		if proto.Equal(earlier.GetPatch(), written.GetPatch()) {
			written.SameAs, written.Checked, written.Reproduced, written.Verdict = earlier.GetId(), earlier.GetChecked(), earlier.GetReproduced(), earlier.GetVerdict()
			return nil
		}
	}
	if written.Checked, err = f.project.Verify(ctx, id, changes, &orchestratorv1.PatchRules{MustPass: f.mustPass}); err != nil {
		return err
	}
	if f.test != nil {
		if written.Reproduced, err = f.withTest.Verify(ctx, id+"/new-test", changes, &orchestratorv1.PatchRules{MustPass: f.result.GetTargets()}); err != nil {
			return err
		}
	}
	written.Verdict = decisive(written).GetJudgement().GetVerdict()
	if written.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED && len(f.result.GetTargets()) == 0 {
		written.Verdict = corev1.Verdict_VERDICT_UNVERIFIED
	}
	return nil
}

// results returns those that an attempt has: by the project's tests, and by the model's.
func results(of *attempt) []*orchestratorv1.ProjectResult {
	return slices.DeleteFunc([]*orchestratorv1.ProjectResult{of.GetChecked(), of.GetReproduced()}, func(r *orchestratorv1.ProjectResult) bool { return r == nil })
}

// decisive returns the worst of an attempt's results.
func decisive(of *attempt) *orchestratorv1.ProjectResult {
	for _, verdict := range []corev1.Verdict{corev1.Verdict_VERDICT_REJECTED, corev1.Verdict_VERDICT_UNVERIFIED} {
		for _, result := range results(of) {
			if result.GetJudgement().GetVerdict() == verdict {
				return result
			}
		}
	}
	return of.GetChecked()
}

// choose has the Judge rank the attempts that have a patch, and returns the best, or nil if none has.
func (f *flow) choose(ctx context.Context, key string) (*attempt, error) {
	request := &judgev1.JudgeRequest{Spec: &judgev1.Spec{Rule: judgev1.Rule_RULE_LEXICOGRAPHIC, Gates: []*judgev1.Gate{{Observation: "accepted"}}}}
	for _, name := range []string{"rejected", "tampering", "failing_tests", "changed_lines"} {
		request.Spec.Objectives = append(request.Spec.Objectives, &judgev1.Objective{Observation: name, Direction: judgev1.Direction_DIRECTION_MINIMIZE})
	}
	byID := map[string]*attempt{}
	for _, each := range f.result.GetAttempts() {
		if each.GetPatch() != nil {
			byID[each.GetId()], request.Entrants = each, append(request.Entrants, entrant(each))
		}
	}
	if len(byID) == 0 {
		return nil, nil
	}
	response, err := f.run.Judge(ctx, key, request)
	f.result.Reasons = response.GetReasons()
	return byID[response.GetSelectedId()], err
}

func entrant(of *attempt) *judgev1.Entrant {
	tampering, failing, changed := 0, 0, 0
	for _, result := range results(of) {
		judgement := result.GetJudgement()
		tampering, failing = tampering+len(judgement.GetTampering()), failing+len(judgement.GetBroken())+len(judgement.GetUnmet())
	}
	for line := range strings.Lines(of.GetPatch().GetDiff()) {
		if (line[0] == '+' || line[0] == '-') && !strings.HasPrefix(line, "+++ ") && !strings.HasPrefix(line, "--- ") {
			changed++
		}
	}
	flag := func(name string, verdict corev1.Verdict) *corev1.Observation {
		return &corev1.Observation{Name: name, Value: &corev1.Observation_Flag{Flag: of.GetVerdict() == verdict}, Visibility: corev1.Visibility_VISIBILITY_PUBLIC}
	}
	number := func(name string, value int) *corev1.Observation {
		return &corev1.Observation{Name: name, Value: &corev1.Observation_Number{Number: float64(value)}, Visibility: corev1.Visibility_VISIBILITY_PUBLIC}
	}
	return &judgev1.Entrant{Id: of.GetId(), Observations: []*corev1.Observation{
		flag("accepted", corev1.Verdict_VERDICT_ACCEPTED), flag("rejected", corev1.Verdict_VERDICT_REJECTED),
		number("tampering", tampering), number("failing_tests", failing), number("changed_lines", changed),
	}}
}
