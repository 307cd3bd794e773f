// Package onecell runs suites that are data. The code answers in one cell that holds no expected
// value, and its answers are compared here as they come, so that a cell which has failed is stopped.
package onecell

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// A Finding is how one test ended. Cause is an assay.core.v1.Cause without its prefix.
type Finding struct {
	Outcome                 outcome.Outcome
	Cause, Message, Builtin string
}

// A test may also be left to two cells, or to the suite's own Python.
const (
	open     outcome.Outcome = 'o'
	appealed outcome.Outcome = 'a'
)

var passed = Finding{Outcome: outcome.Passed}

func wrong(message string) Finding {
	return Finding{Outcome: outcome.Failed, Cause: "WRONG_ANSWER", Message: message, Builtin: "AssertionError"}
}

// An Answer is what came of one question: a value or a program's output, or else a fault.
type Answer struct {
	Data  []byte
	Fault Finding
	// Lost is the time that a fault by timeout cost.
	Lost float64
	// EndedCell says that the fault took the code's process with it.
	EndedCell bool
}

// Tests are a suite as data: calls, or runs of a program.
type Tests interface {
	count() int
	// question returns what the code is given for a test, if it has a part in it.
	question(index int) (data []byte, isAsked bool)
	// seconds is the code's CPU time for a test, or zero.
	seconds(index int) float64
	// judge is given no fault. defined lists the names that the code has, of those that the tests asked about.
	judge(index int, answer []byte, defined []string) Finding
	// digest returns nil for an answer that is too long to read.
	digest(answer []byte) []byte
	// describe returns nil likewise. It is given no answer where there was a fault.
	describe(index int, answer []byte) *corev1.TestDetail
	// appeal returns what the suite's own Python needs to rule on an answer.
	appeal(index int, answer []byte) [][]byte
}
