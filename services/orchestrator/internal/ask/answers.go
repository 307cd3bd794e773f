package ask

import (
	"cmp"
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
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

const (
	digestBytes = 8
	// textSuite has a test for each answer that is shown as text.
	textSuite = "texts"
)

// answerOf names what one attempt gave on one input.
type answerOf struct {
	attempt *contest.Attempt
	input   int
}

func detailOf(execution *corev1.Execution, test int) *corev1.TestDetail {
	for _, detail := range execution.GetDetail().GetTests() {
		if int(detail.GetIndex()) == test {
			return detail
		}
	}
	return nil
}

// digestOf returns what is equal for equal answers, or "" where the answer could not be read.
func digestOf(execution *corev1.Execution, input int) string {
	if digests := execution.GetTests().GetOutputDigests(); len(digests) >= (input+1)*digestBytes {
		if digest := digests[input*digestBytes:][:digestBytes]; slices.Max(digest) > 0 {
			return hex.EncodeToString(digest)
		}
	}
	return ""
}

// describe has the attempts' answers written as text wherever one of them has no literal, such as an object or a long list.
func (f *flow) describe(ctx context.Context, attempts []*contest.Attempt, inputs []string) (map[answerOf]string, error) {
	var described []int
	written := &verifierv1.ModelTests{Name: textSuite, EntryPoint: f.pool.name}
	for i, arguments := range inputs {
		if slices.ContainsFunc(attempts, func(attempt *contest.Attempt) bool {
			detail := detailOf(contest.Execution(attempt, observe.Inputs), i)
			return detail.GetActual() != "" && !python.IsWholeLiteral(detail.GetActual())
		}) {
			described, written.Tests = append(described, i), append(written.Tests, python.TextTest(python.CallWith(f.pool.name, arguments), ""))
		}
	}
	if len(described) == 0 || f.Run.Rules() < rules.Second {
		return nil, nil
	}
	executions, err := f.probe(ctx, "texts", "describe", written, attempts)
	texts := map[answerOf]string{}
	for i, execution := range executions {
		for test, input := range described {
			if detail := detailOf(execution, test); outcome.OfTest(detail) == outcome.Failed {
				texts[answerOf{attempts[i], input}] = python.TextIn(detail.GetActual())
			}
		}
	}
	return texts, err
}

// probe stores a suite whose outcomes decide nothing, and returns each attempt's execution on it.
func (f *flow) probe(ctx context.Context, suiteKey, key string, written *verifierv1.ModelTests, attempts []*contest.Attempt) ([]*corev1.Execution, error) {
	suite, err := f.Put(ctx, suiteKey, written)
	if err != nil {
		return nil, err
	}
	request := &verifierv1.VerifyRequest{
		SuiteRefs: []string{suite.GetRef()},
		Options:   &verifierv1.VerifyOptions{Limits: f.Settings.GetLimits(), Requirements: f.Requirements, OutputDigests: true, FullDetail: true},
	}
	for _, attempt := range attempts {
		request.Candidates = append(request.Candidates, attempt.GetCandidate())
	}
	return f.Run.Verify(ctx, key, request)
}

// answerTo returns what an attempt did with one input, or nil where that is not known. Text is the answer as describe gave it.
func (f *flow) answerTo(call string, attempt *contest.Attempt, input int, text string) (identity string, _ *orchestratorv1.DisputedAnswer) {
	execution := contest.Execution(attempt, observe.Inputs)
	detail, isFirst := detailOf(execution, input), f.Run.Rules() == rules.First
	if detail == nil {
		return "", nil
	}
	switch outcome.OfTest(detail) {
	case outcome.TimedOut:
		return "T", &orchestratorv1.DisputedAnswer{Value: "runs out of time"}
	case outcome.Errored:
		class := python.Name(detail.GetMessage())
		answer := &orchestratorv1.DisputedAnswer{Value: "raises " + detail.GetMessage(), Test: python.RaisesTest(call, class)}
		switch {
		case isFirst:
			class, _, _ = strings.Cut(detail.GetMessage(), ":")
			answer.Test = python.RaisesAnyTest(call)
		case !strings.HasPrefix(detail.GetMessage(), class+":") && !strings.HasPrefix(detail.GetMessage()+" (", class+" ("):
			// The code died or hit a limit, which no test can ask for.
			answer.Value, answer.Test = detail.GetMessage(), ""
		}
		return "E" + class, answer
	}
	shown, digest := detail.GetActual(), digestOf(execution, input)
	switch {
	case isFirst || python.IsWholeLiteral(shown):
		return cmp.Or(digest, "="+shown), &orchestratorv1.DisputedAnswer{Value: shown, Test: python.EqualsTest(call, shown)}
	case text == "":
		return cmp.Or(digest, "="+shown), &orchestratorv1.DisputedAnswer{Value: shown}
	}
	return "~" + text, &orchestratorv1.DisputedAnswer{Value: text, Test: python.TextTest(call, text)}
}
