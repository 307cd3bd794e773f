package patches

import (
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// A side is the runs of the base, or those with the patch.
type side struct {
	runs []map[string]*corev1.ProjectTest
	// first is the run that is judged. The others only show what varies.
	first *corev1.ProjectReport
	// errors holds the ids in the first run that may stand for a file or package that did not load.
	errors map[string]bool
}

func newSide(reports ...*corev1.ProjectReport) side {
	s := side{first: reports[0], errors: map[string]bool{}}
	for _, report := range reports {
		run := make(map[string]*corev1.ProjectTest, len(report.GetTests()))
		for _, test := range report.GetTests() {
			run[test.GetId()] = test
		}
		s.runs = append(s.runs, run)
	}
	for id, test := range s.runs[0] {
		if test.GetOutcome() == outcome.TestError {
			s.errors[id] = true
		}
	}
	return s
}

func (s side) outcomeIn(run int, id string) string {
	if test := s.runs[run][id]; test != nil {
		return test.GetOutcome()
	}
	return outcome.TestGone
}

// outcome returns a test's outcome in the first run. A test in a file that did not load has that file's error.
func (s side) outcome(id string) string {
	found := s.outcomeIn(0, id)
	if found == outcome.TestGone && slices.ContainsFunc(containers(id), func(container string) bool { return s.errors[container] }) {
		return outcome.TestError
	}
	return found
}

// varies reports whether a test passed in some runs and not in others. A run that was cut short says
// nothing of the tests that it did not reach: code that exits at random must not make them all flaky.
func (s side) varies(id string) bool {
	passes, others := 0, 0
	for run := range s.runs {
		switch found := s.outcomeIn(run, id); {
		case found == outcome.TestPassed:
			passes++
		case found != outcome.TestNotRun && (found != outcome.TestGone || len(s.runs[run]) > 0):
			others++
		}
	}
	return passes > 0 && others > 0
}

// passesWithin reports whether some test of a file or package passes in the first run, and none fails.
func (s side) passesWithin(container string) bool {
	passes := false
	for id, test := range s.runs[0] {
		if slices.Contains(containers(id), container) {
			if outcome.TestFails(test.GetOutcome()) {
				return false
			}
			passes = passes || test.GetOutcome() == outcome.TestPassed
		}
	}
	return passes
}

// containers lists the folders, the file and the classes that an id lies in.
func containers(id string) []string {
	var found []string
	place, _, _ := strings.Cut(id, "[")
	for i := range len(place) {
		if place[i] == '/' || strings.HasPrefix(place[i:], "::") {
			found = append(found, place[:i])
		}
	}
	return found
}

// names lists what a user may call a test: its id, and each end of it, with and without its parameters.
func names(id string) []string {
	// SWE-bench's names end at the first space.
	cut, _, _ := strings.Cut(id, " ")
	found := []string{id, cut}
	place, parameters, hasParameters := strings.Cut(id, "[")
	for rest, more := place, true; more; _, rest, more = strings.Cut(rest, "::") {
		if found = append(found, rest); hasParameters {
			found = append(found, rest+"["+parameters)
		}
	}
	return found
}
