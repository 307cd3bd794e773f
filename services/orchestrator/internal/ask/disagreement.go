package ask

import (
	"context"
	"encoding/hex"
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
	digestBytes      = 8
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
	for i, arguments := range inputs {
		call := python.CallWith(name, arguments)
		f.compare(call, contenders, func(attempt *contest.Attempt) (string, *orchestratorv1.DisputedAnswer) {
			return answerTo(call, attempt, i)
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
	suite, err := f.Put(ctx, "inputs", &verifierv1.ModelTests{Name: observe.Inputs, EntryPoint: f.pool.name, Arguments: inputs})
	if err != nil {
		return err
	}
	request := &verifierv1.VerifyRequest{
		SuiteRefs: []string{suite.GetRef()},
		Options:   &verifierv1.VerifyOptions{Limits: f.Settings.GetLimits(), Requirements: f.Requirements, OutputDigests: true, FullDetail: true},
	}
	for _, attempt := range attempts {
		request.Candidates = append(request.Candidates, attempt.GetCandidate())
	}
	executions, err := f.Run.Verify(ctx, "compare", request)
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

// answerTo returns what an attempt did with one input, or nil where that is not known.
func answerTo(call string, attempt *contest.Attempt, input int) (string, *orchestratorv1.DisputedAnswer) {
	execution := contest.Execution(attempt, observe.Inputs)
	details := execution.GetDetail().GetTests()
	at := slices.IndexFunc(details, func(d *corev1.TestDetail) bool { return int(d.GetIndex()) == input })
	if at < 0 {
		return "", nil
	}
	switch detail := details[at]; outcome.OfTest(detail) {
	case outcome.TimedOut:
		return "T", &orchestratorv1.DisputedAnswer{Value: "runs out of time"}
	case outcome.Errored:
		class, _, _ := strings.Cut(detail.GetMessage(), ":")
		return "E" + class, &orchestratorv1.DisputedAnswer{Value: "raises " + detail.GetMessage(), Test: python.RaisesTest(call)}
	default:
		identity, answer := "="+detail.GetActual(), &orchestratorv1.DisputedAnswer{Value: detail.GetActual(), Test: python.EqualsTest(call, detail.GetActual())}
		if digests := execution.GetTests().GetOutputDigests(); len(digests) >= (input+1)*digestBytes {
			if digest := digests[input*digestBytes:][:digestBytes]; slices.Max(digest) > 0 {
				identity = hex.EncodeToString(digest)
			}
		}
		return identity, answer
	}
}
