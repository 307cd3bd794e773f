// Package outcome says how a test ended. Records and messages hold one letter a test, and only this
// package reads those letters.
package outcome

import (
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// Outcome is how one test ended.
type Outcome byte

// The outcomes.
const (
	Passed     Outcome = 'P'
	Failed     Outcome = 'F'
	Errored    Outcome = 'E'
	TimedOut   Outcome = 'T'
	Skipped    Outcome = 'S'
	Unverified Outcome = 'U'
	NotRun     Outcome = '-'
)

// All lists every outcome.
const All List = "PFETSU-"

// OfTest returns the outcome in a test's detail.
func OfTest(test *corev1.TestDetail) Outcome { return List(test.GetOutcome()).At(0) }

// IsFailure reports whether the outcome rejects a candidate.
func (o Outcome) IsFailure() bool { return o == Failed || o == Errored || o == TimedOut }

// IsClear reports whether the outcome leaves a candidate acceptable.
func (o Outcome) IsClear() bool { return o == Passed || o == Skipped }

// Times returns the outcomes of n tests that all ended so.
func (o Outcome) Times(n int) List { return List(strings.Repeat(string(rune(o)), n)) }

func (o Outcome) String() string {
	return map[Outcome]string{
		Passed: "passed", Failed: "failed", Errored: "error", TimedOut: "timed out", Skipped: "skipped", Unverified: "unverified", NotRun: "not run",
	}[o]
}

// List is the outcomes of a suite's tests, in order.
type List string

// Of returns the outcomes in a suite's results.
func Of(results *corev1.TestResults) List { return List(results.GetOutcomes()) }

// At returns one test's outcome. A test beyond the list was not run.
func (l List) At(index int) Outcome {
	if index < len(l) {
		return Outcome(l[index])
	}
	return NotRun
}

// Count returns how many tests ended so.
func (l List) Count(o Outcome) int { return strings.Count(string(l), string(rune(o))) }

// HasFailure reports whether any test rejects the candidate.
func (l List) HasFailure() bool { return strings.ContainsAny(string(l), "FET") }

// IsValid reports whether every letter is an outcome.
func (l List) IsValid() bool { return strings.Trim(string(l), string(All)) == "" }

// LeadingClear returns how many tests pass or are skipped before the first that does not.
func (l List) LeadingClear() int { return len(l) - len(strings.TrimLeft(string(l), "PS")) }

// Score returns how many tests passed, of those that were not skipped.
func (l List) Score() (passed, total int32) {
	return int32(l.Count(Passed)), int32(len(l) - l.Count(Skipped))
}
