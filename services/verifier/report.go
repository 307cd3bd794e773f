package verifier

import (
	"encoding/hex"
	"slices"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	digestDigits   = 16
	maxReportText  = 2 << 20
	maxOutputBytes = 16 << 10
	maxEvents      = 32
)

// A report is what a checker says of the tests.
type report struct{ *cellv1.Report }

func (r report) outcomes() outcome.List { return outcome.List(r.Outcomes) }

// isClear reports whether every test passed or was skipped.
func (r report) isClear() bool { return r.outcomes().LeadingClear() == len(r.Outcomes) }

// loadError returns the built-in exception that kept the code from loading.
func (r report) loadError() string {
	if r.Cause != "LOAD_ERROR" {
		return ""
	}
	return r.Builtin
}

// uniformReport gives all of so many tests one outcome.
func uniformReport(each outcome.Outcome, count int32, cause, message string) report {
	return report{&cellv1.Report{Outcomes: string(each.Times(int(max(count, 1)))), Cause: cause, Message: message}}
}

// isSound checks everything that other services take for granted about an execution.
func (r report) isSound(p *plan) bool {
	size := len(r.Message) + len(r.TaskFault)
	for _, test := range r.Tests {
		if test == nil || test.GetIndex() < 0 || int(test.GetIndex()) >= len(r.Outcomes) {
			return false
		}
		size += len(test.GetId()) + len(test.GetFile()) + len(test.GetName()) + len(test.GetOutcome()) + len(test.GetInput()) + len(test.GetExpected()) + len(test.GetActual()) + len(test.GetMessage()) + 1
	}
	for _, caveat := range r.Caveats {
		size += len(caveat) + 1
	}
	_, err := hex.DecodeString(r.Digests)
	hasFixedCount := p.traits.Count > 0
	return err == nil && size <= 4*maxReportText && len(r.Outcomes) <= maxReportText &&
		r.outcomes().IsValid() && (len(r.Ids) == 0 || len(r.Ids) == len(r.Outcomes)) &&
		(r.Digests == "" || len(r.Digests) == digestDigits*len(r.Outcomes)) &&
		(!hasFixedCount || len(r.Outcomes) == int(p.Count))
}

func brokenReport(count int32, message string) report {
	return uniformReport(outcome.Unverified, count, "BROKEN_TESTS", message)
}

// deathReport stands in for the report of a checker that gave none.
func (w way) deathReport(count int32, checker *sandboxv1.CellResult) report {
	if !w.isShared {
		return brokenReport(count, "the tests' own cell "+howItEnded(checker))
	}
	// In one cell there is no telling the tests' death from the code's, and neither is a pass.
	each, cause := outcome.Errored, "DIED"
	switch checker.GetEnding() {
	case sandboxv1.Ending_ENDING_CPU_LIMIT, sandboxv1.Ending_ENDING_WALL_LIMIT:
		each, cause = outcome.TimedOut, "TIMEOUT"
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		cause = "MEMORY"
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		cause = "LIMIT"
	}
	return uniformReport(each, count, cause, "the cell "+howItEnded(checker))
}

// take copies one test's result from the report of a run of that test alone.
func (r report) take(part report, index int) {
	isFirstFailure := part.outcomes().At(index).IsFailure() && !r.outcomes().HasFailure()
	if part.Cause != "" && (r.Cause == "" || isFirstFailure) {
		r.Cause, r.Builtin, r.Message = part.Cause, part.Builtin, part.Message
	}
	r.Outcomes = r.Outcomes[:index] + part.Outcomes[index:index+1] + r.Outcomes[index+1:]
	if from, to := index*digestDigits, (index+1)*digestDigits; r.Digests != "" && part.Digests != "" {
		r.Digests = r.Digests[:from] + part.Digests[from:to] + r.Digests[to:]
	}
	if at := slices.IndexFunc(part.Tests, func(test *corev1.TestDetail) bool { return int(test.GetIndex()) == index }); at >= 0 {
		r.Tests = append(r.Tests, part.Tests[at])
	}
	r.UnsendableValue = r.UnsendableValue || part.UnsendableValue
	for _, caveat := range part.Caveats {
		if !slices.Contains(r.Caveats, caveat) {
			r.Caveats = append(r.Caveats, caveat)
		}
	}
}

// verdict is worked out here from the outcomes, so that it always agrees with them.
func (r report) verdict() (corev1.Verdict, corev1.Cause, string) {
	cause := corev1.Cause(corev1.Cause_value["CAUSE_"+r.Cause])
	isUnverifiedCause := slices.Contains([]string{"CANNOT_CROSS", "BROKEN_TESTS", "BROKEN_TASK", "NEEDS_GUARDED", "NO_TESTS"}, r.Cause)
	switch outcomes := r.outcomes(); {
	case outcomes.HasFailure():
		if cause == corev1.Cause_CAUSE_UNSPECIFIED || isUnverifiedCause {
			cause = corev1.Cause_CAUSE_EXCEPTION
		}
		return corev1.Verdict_VERDICT_REJECTED, cause, r.Message
	case !r.isClear():
		if !isUnverifiedCause {
			return corev1.Verdict_VERDICT_UNVERIFIED, corev1.Cause_CAUSE_BROKEN_TESTS, "some tests never ran"
		}
		return corev1.Verdict_VERDICT_UNVERIFIED, cause, r.Message
	case r.Outcomes == "":
		return corev1.Verdict_VERDICT_UNVERIFIED, corev1.Cause_CAUSE_NO_TESTS, "no tests were found"
	case outcomes.Count(outcome.Passed) == 0:
		return corev1.Verdict_VERDICT_UNVERIFIED, corev1.Cause_CAUSE_NO_TESTS, "every test was skipped"
	}
	return corev1.Verdict_VERDICT_ACCEPTED, corev1.Cause_CAUSE_UNSPECIFIED, ""
}
