package score

import (
	"context"
	"math"
	"slices"
	"sync"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
)

const (
	// generatedSecondsEach is CodeT's limit on one model-written test.
	generatedSecondsEach = 0.1
	// timeoutBudget is the seconds that a sample may lose to timeouts in one suite. A sample that loops on one test tends to loop on most.
	timeoutBudget = 0.5
)

// choice is the state of a task's selection.
type choice struct {
	prepare sync.Once
	// evidence lists the suites that the rule reads. None is private.
	evidence    []*corev1.SuiteRef
	evidenceErr error

	selected int32
	// confidences has one probability for each sample, under the confidence rule. It is nil with no evidence.
	confidences []*float64
}

// gather runs a candidate against the suites that the rule reads.
func (s *scoring) gather(ctx context.Context, t *task, candidate *corev1.Candidate) ([]*corev1.Observation, error) {
	t.prepare.Do(func() { t.evidence, t.evidenceErr = s.evidenceFor(ctx, t) })
	if t.evidenceErr != nil || len(t.evidence) == 0 {
		return nil, t.evidenceErr
	}
	options := s.options()
	options.ForSelection, options.OutputDigests, options.TimeoutPatienceSeconds = true, true, timeoutBudget
	executions, err := s.run.TestAll(ctx, "evidence", candidate, t.evidence, options)
	return observe.Observations(executions...), err
}

func (s *scoring) evidenceFor(ctx context.Context, t *task) ([]*corev1.SuiteRef, error) {
	reads := func(rule judgev1.Rule) bool {
		return s.request.GetSelect() == rule || s.request.GetSelect() == judgev1.Rule_RULE_CONFIDENCE
	}
	var suites []*corev1.SuiteRef
	if reads(judgev1.Rule_RULE_EXAMPLES) {
		suites = append(suites, observe.Suite(t.Task, observe.Examples))
	}
	if reads(judgev1.Rule_RULE_OUTPUTS) {
		suites = append(suites, observe.Suite(t.Task, observe.Inputs))
	}
	if reads(judgev1.Rule_RULE_AGREEMENT) {
		stored, err := s.run.PutSuite(ctx, &verifierv1.PutSuiteRequest{ModelTests: observe.InLanguageOf(t.Task, &verifierv1.ModelTests{
			Name: observe.Generated, EntryPoint: t.GetEntryPoint(), Setup: t.GetStarter(), Tests: t.generated, MergeRepeats: true, SecondsEach: generatedSecondsEach,
		})})
		if err != nil {
			return nil, err
		}
		suites = append(suites, stored)
	}
	return slices.DeleteFunc(suites, func(suite *corev1.SuiteRef) bool { return suite == nil }), nil
}

// choose has the Judge select one of a task's samples. Identical samples each enter, since how often
// an answer was drawn is evidence too.
func (s *scoring) choose(ctx context.Context, t *task) error {
	request := &judgev1.JudgeRequest{Spec: &judgev1.Spec{Rule: s.request.GetSelect()}, TaskId: t.GetId()}
	for _, position := range t.samples {
		request.Entrants = append(request.Entrants,
			&judgev1.Entrant{Id: sampleID(position), Observations: s.jobOf[position].outcome.evidence})
	}
	judgement, err := s.run.Judge(ctx, t.key("select"), request)
	if err != nil {
		return err
	}
	for i, standing := range judgement.GetStandings() {
		s.jobOf[t.samples[i]].outcome.evidence = nil
		if standing.GetId() == judgement.GetSelectedId() {
			t.selected = t.samples[i]
		}
		if s.request.GetSelect() == judgev1.Rule_RULE_CONFIDENCE {
			t.confidences = append(t.confidences, rounded(standing.Score))
		}
	}
	return nil
}

func rounded(probability *float64) *float64 {
	if probability == nil {
		return nil
	}
	return new(math.Round(*probability*1e4) / 1e4)
}
