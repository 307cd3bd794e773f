package ask

import (
	"context"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

const (
	maxInputs        = 50
	maxDisagreements = 10
)

// findDisagreements calls the contenders on the inputs of the pooled checks, and compares their answers.
func (f *flow) findDisagreements(ctx context.Context, best *contest.Attempt) error {
	contenders := f.contenders(best)
	if len(contenders) < 2 {
		return nil
	}
	var inputs []string
	for _, c := range f.pool.checks {
		for _, arguments := range c.arguments {
			if len(inputs) < maxInputs && !slices.Contains(inputs, arguments) {
				inputs = append(inputs, arguments)
			}
		}
	}
	if len(inputs) > 0 {
		if err := f.call(ctx, contenders, inputs); err != nil {
			return err
		}
	}
	name := f.nameIn(best)
	texts, err := f.describe(ctx, contenders, inputs)
	if err != nil {
		return err
	}
	for i, arguments := range inputs {
		call := python.CallWith(name, arguments)
		f.compare(call, contenders, func(attempt *contest.Attempt) (string, *orchestratorv1.DisputedAnswer) {
			return f.answerTo(call, attempt, i, texts[answerOf{attempt, i}])
		})
	}
	// A check that builds its input in steps, or uses an object, is itself the input.
	for i, c := range f.pool.checks {
		if len(c.arguments) > 0 && !strings.Contains(c.source, "\n") {
			continue
		}
		source := python.RenameCalls(c.source, f.pool.name, name)
		f.compare(source, contenders, func(attempt *contest.Attempt) (string, *orchestratorv1.DisputedAnswer) {
			if contest.Outcome(attempt, observe.Generated, i) == outcome.Passed {
				return "P", &orchestratorv1.DisputedAnswer{Value: "passes", Test: source}
			}
			return "F", &orchestratorv1.DisputedAnswer{Value: "fails"}
		})
	}
	return nil
}

// contenders returns best, and then the attempts that load and that the user's tests have not ruled out.
func (f *flow) contenders(best *contest.Attempt) []*contest.Attempt {
	others := slices.DeleteFunc(f.WithCode(), func(a *contest.Attempt) bool {
		return a == best || contest.Execution(a, observe.Generated).GetCause() == corev1.Cause_CAUSE_LOAD_ERROR ||
			contest.Passed(best, observe.Tests) && !contest.Passed(a, observe.Tests)
	})
	return append([]*contest.Attempt{best}, others...)
}

func (f *flow) call(ctx context.Context, attempts []*contest.Attempt, inputs []string) error {
	executions, err := f.probe(ctx, "inputs", "compare", &verifierv1.ModelTests{Name: observe.Inputs, EntryPoint: f.pool.name, Arguments: inputs}, attempts)
	for i, execution := range executions {
		attempts[i].Executions = append(attempts[i].Executions, execution)
	}
	return err
}

// compare records a disagreement if answer gives different identities for some attempts.
func (f *flow) compare(input string, attempts []*contest.Attempt, answer func(*contest.Attempt) (identity string, _ *orchestratorv1.DisputedAnswer)) {
	found, byIdentity := &orchestratorv1.Disagreement{Input: input}, map[string]*orchestratorv1.DisputedAnswer{}
	for _, attempt := range attempts {
		identity, given := answer(attempt)
		if given == nil {
			continue
		}
		if byIdentity[identity] == nil {
			byIdentity[identity], found.Answers = given, append(found.Answers, given)
		}
		byIdentity[identity].CandidateIds = append(byIdentity[identity].CandidateIds, attempt.GetId())
	}
	if len(found.GetAnswers()) > 1 && len(f.result.GetDisagreements()) < maxDisagreements {
		f.result.Disagreements = append(f.result.Disagreements, found)
	}
}
