package outcome

import (
	"cmp"
	"fmt"
	"strings"
)

// The outcomes of a project's tests. They are pytest's words, so that counts can be compared with its own.
const (
	TestPassed   = "passed"
	TestFailed   = "failed"
	TestError    = "error"
	TestSkipped  = "skipped"
	TestXFailed  = "xfailed"
	TestXPassed  = "xpassed"
	TestTimedOut = "timed out"
	TestNotRun   = "not run"
	// TestGone stands, in a comparison, for a test that one side lacks.
	TestGone = "gone"
)

// TestOutcomes lists the outcomes that a project's test can have, in the order that they are shown.
var TestOutcomes = []string{TestPassed, TestFailed, TestError, TestTimedOut, TestNotRun, TestSkipped, TestXFailed, TestXPassed}

// TestFails reports whether an outcome of a project's test counts against the code.
func TestFails(outcome string) bool {
	return outcome == TestFailed || outcome == TestError || outcome == TestTimedOut || outcome == TestNotRun
}

// Counts words the numbers of a project's tests with each outcome, such as "79 passed, 1 skipped".
func Counts(counts map[string]int32) string {
	var parts []string
	for _, outcome := range TestOutcomes {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no test ran")
}
