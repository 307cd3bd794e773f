package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// How many tests a prompt lists, and how many of those with their messages.
const listedTests, explainedTests = 20, 5

// described returns the first of some tests as a prompt shows them, with their messages from a run.
func described(tests []*judgev1.TestChange, ran *corev1.ProjectExecution) (shown []*corev1.ProjectTest) {
	for _, test := range tests[:min(len(tests), listedTests)] {
		shown = append(shown, &corev1.ProjectTest{Id: test.GetId(), Outcome: test.GetWithPatch()})
	}
	explained := 0
	for _, failure := range ran.GetFailures() {
		at := slices.IndexFunc(shown, func(test *corev1.ProjectTest) bool { return test.GetId() == failure.GetId() })
		// The error of a file that does not load is the cause for all its tests, though it has an id of its own.
		if at < 0 && len(shown) > 0 && failure.GetOutcome() == outcome.TestError && strings.HasPrefix(shown[0].GetId(), failure.GetId()) {
			at = 0
		}
		if at >= 0 && explained < explainedTests {
			shown[at].Message, explained = failure.GetMessage(), explained+1
		}
	}
	return shown
}

// shortfall tells a repair what is wrong with an attempt.
func shortfall(of *attempt) *generatorv1.EarlierEdit {
	earlier := &generatorv1.EarlierEdit{
		Diff: of.GetPatch().GetDiff(), LeftOut: of.GetLeftOut(), Reason: cmp.Or(of.GetFailure().GetMessage(), decisive(of).GetJudgement().GetReason()),
	}
	for _, result := range results(of) {
		judgement, ran := result.GetJudgement(), result.GetPatched()
		earlier.Broken = append(earlier.Broken, described(judgement.GetBroken(), ran)...)
		earlier.Unmet = append(earlier.Unmet, described(judgement.GetUnmet(), ran)...)
		earlier.Tampering, earlier.Output = append(earlier.Tampering, judgement.GetTampering()...), cmp.Or(earlier.GetOutput(), ran.GetOutput())
	}
	return earlier
}

func (f *flow) end(verdict corev1.Verdict, message string, caveats ...string) engine.Outcome {
	return engine.Outcome{Result: f.result, Verdict: verdict, FailureKind: grade.FailureKind(verdict), Message: message, Caveats: caveats}
}

// conclude writes the result's patch, and words the outcome.
func (f *flow) conclude(ctx context.Context, best *attempt) (_ engine.Outcome, err error) {
	if best == nil {
		ended := f.end(corev1.Verdict_VERDICT_UNVERIFIED, "no reply could be used: "+f.result.GetAttempts()[0].GetFailure().GetMessage(), f.caveats(nil)...)
		ended.FailureKind = corev1.FailureKind_FAILURE_KIND_PROTOCOL
		return ended, nil
	}
	changed := f.project.Files.With(best.GetPatch().GetChanges())
	if f.test != nil {
		changed[f.test.GetPath()] = f.test
	}
	f.result.SelectedId, f.result.Changes = best.GetId(), f.project.Files.ChangesTo(changed)
	if f.result.Patch, err = f.project.Diff(ctx, f.result.GetChanges()); err != nil {
		return engine.Outcome{}, err
	}
	message := decisive(best).GetJudgement().GetReason()
	switch {
	case decisive(best) == best.GetReproduced():
		message = "by the model's own test, " + message
	case best.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED && f.test != nil:
		message = "the model's test fails on the base and passes with the patch; of the project's own, " + message
	case best.GetVerdict() != decisive(best).GetJudgement().GetVerdict():
		message = "no test shows the issue, so none shows that it is fixed; " + message
	}
	ended := f.end(best.GetVerdict(), message+" (guarded)", f.caveats(best)...)
	ended.Assurance = outcome.Guarded
	return ended, nil
}

func (f *flow) caveats(best *attempt) []string {
	caveats := slices.Clone(best.GetChecked().GetCaveats())
	if f.test != nil {
		caveats = append(caveats, "a model wrote the test for the issue: read it, since it may ask for the wrong thing")
	}
	if len(best.GetLeftOut()) > 0 {
		caveats = append(caveats, fmt.Sprintf("the coder's changes to tests or their settings were left out of the patch: %.500s", strings.Join(best.GetLeftOut(), ", ")))
	}
	if model := f.spec.GetSettings().GetModel(); model.GetExternal() {
		caveats = append(caveats, "an external command wrote the patch, and it ran outside the sandbox")
	} else if model.GetModel() == rules.ScriptedModel {
		caveats = append(caveats, "the replies came from a script, not from a model")
	}
	if f.outOfBudget != nil {
		caveats = append(caveats, "the budget ended the run before all its attempts were made")
	}
	return caveats
}
