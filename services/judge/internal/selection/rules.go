// Package selection scores the candidates for one task by evidence that needs no hidden test.
package selection

import (
	"fmt"
	"math"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/observe"
)

// Evidence is all that a rule knows of one candidate. Any part may be nil.
type Evidence struct {
	Examples, Generated, Inputs *corev1.TestResults
}

// EvidenceIn picks the evidence out of observations by name.
func EvidenceIn(observations map[string]*corev1.Observation) Evidence {
	return Evidence{
		Examples:  observations[observe.Examples].GetTests(),
		Generated: observations[observe.Generated].GetTests(),
		Inputs:    observations[observe.Inputs].GetTests(),
	}
}

// Score is a rule's opinion of one candidate. Larger is better, and negative infinity means no evidence.
type Score struct {
	Value  float64
	Reason string
}

// Rule returns a score for each candidate. The task's id may be empty.
type Rule func(pool []Evidence, taskID string) []Score

// For returns the selection rule of that name, or nil where it names another kind of rule.
func For(rule judgev1.Rule) Rule {
	return map[judgev1.Rule]Rule{
		judgev1.Rule_RULE_EXAMPLES:   byExamples,
		judgev1.Rule_RULE_AGREEMENT:  byAgreement,
		judgev1.Rule_RULE_OUTPUTS:    byOutputs,
		judgev1.Rule_RULE_CONFIDENCE: byConfidence,
	}[rule]
}

// FractionPassed returns the share of a suite that passed, if any test ran.
func FractionPassed(results *corev1.TestResults) (fraction float64, ok bool) {
	if results.GetTotal() <= 0 {
		// Code that does not load can be rejected before its tests are counted.
		return 0, results.GetVerdict() == corev1.Verdict_VERDICT_REJECTED
	}
	return float64(results.GetPassed()) / float64(results.GetTotal()), true
}

func byExamples(pool []Evidence, _ string) []Score {
	scores := make([]Score, len(pool))
	for i, e := range pool {
		scores[i] = Score{math.Inf(-1), "it met no example"}
		if fraction, ok := FractionPassed(e.Examples); ok {
			scores[i] = Score{fraction, fmt.Sprintf("passed %d of %d examples", e.Examples.GetPassed(), e.Examples.GetTotal())}
		}
	}
	return scores
}

func byAgreement(pool []Evidence, _ string) []Score {
	sizes := groupVotes(pool, oneEach(len(pool)), passedTests)
	scores := make([]Score, len(pool))
	for i, e := range pool {
		scores[i] = Score{math.Inf(-1), "it met no model-written test"}
		if passed, total := weightPassed(e.Generated); total > 0 {
			scores[i] = Score{
				// One root of an exact product, so that 2 × √9 and 3 × √4 are sure to tie.
				math.Sqrt(passed * passed * sizes[i]),
				fmt.Sprintf("passed %.0f of %.0f model-written tests, in a group of %.0f that pass the same ones", passed, total, sizes[i]),
			}
		}
	}
	return scores
}

// AgreementTieBreaks tells apart candidates that pass the same model-written tests by how they fail
// the rest: most such failures are the tests' fault, and correct candidates then give the same answer.
func AgreementTieBreaks(pool []Evidence) []float64 {
	return answerVotes(pool, oneEach(len(pool)), testAnswers)
}

func byOutputs(pool []Evidence, _ string) []Score {
	votes := answerVotes(pool, oneEach(len(pool)), answers)
	scores := make([]Score, len(pool))
	for i, e := range pool {
		scores[i] = Score{math.Inf(-1), "it met no shared input"}
		if inputs := len(answers(e)); inputs > 0 {
			share := votes[i] / float64(len(pool))
			scores[i] = Score{share, fmt.Sprintf("over %d inputs, %.0f%% of the candidates give its answer", inputs, 100*share)}
		}
	}
	return scores
}
