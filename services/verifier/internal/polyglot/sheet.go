package polyglot

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

// mostTests bounds the tests that only running a file shows, such as those made in a loop.
const mostTests = 100_000

// A sheet gathers the outcomes of one file's tests from what its harness reports.
//
// Each line of a report is a secret, an event, a test and a message, with tabs between them. The events
// are begin, then any of fail, error, memory, skip and tamper, then done; and end, once all have run.
// Only a line with the secret counts, and nothing passes in a run that does not reach its end.
type sheet struct {
	file  *testFile
	tests []*result
	// byName has each test under what a harness may call it.
	byName map[string]*result
	// rest stands for all that the file does outside its tests. It is listed if it fails, or if there is no other.
	rest *result
}

func newSheet(file *testFile) *sheet {
	s := &sheet{file: file, rest: &result{id: file.name, name: file.name, file: file.name, outcome: outcome.NotRun}}
	s.byName = map[string]*result{"": s.rest}
	ids := map[string]bool{}
	for _, each := range file.tests {
		listed := &result{id: file.name + "::" + each.Name, name: each.Name, file: file.name, line: each.line, outcome: outcome.NotRun}
		if each.isAssertion {
			listed.id, listed.name, listed.input = fmt.Sprint(file.name, ":", each.line), strings.Join(strings.Fields(each.Text), " "), each.Text
		}
		key := each.ID
		if !each.isAssertion && !file.framework.Apart {
			key = each.Name
		}
		if ids[listed.id] {
			listed.id += "#" + each.ID
		}
		if s.byName[key] == nil {
			s.tests, s.byName[key], ids[listed.id] = append(s.tests, listed), listed, true
		}
	}
	return s
}

func (s *sheet) all() []*result {
	if len(s.tests) == 0 || s.rest.outcome.IsFailure() {
		return append(slices.Clip(s.tests), s.rest)
	}
	return s.tests
}

func (s *sheet) tampered(reason string) []*result {
	for _, each := range s.all() {
		each.become(outcome.Failed, corev1.Cause_CAUSE_TAMPERING, reason)
	}
	return s.all()
}

// read takes the report of one process, and returns its worst outcome.
func (s *sheet) read(index int, cell *sandboxv1.CellResult, secret string) outcome.Outcome {
	expected, running := s.tests, s.rest
	if s.file.framework.Apart {
		expected, running = s.tests[index:index+1], s.tests[index]
	}
	fallback, hasEnded, tampering := running, false, ""
	for line := range strings.Lines(string(cell.GetReport())) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4)
		if len(fields) != 4 || fields[0] != secret {
			continue
		}
		each, message := s.find(fields[2]), fields[3]
		if unquoted, err := strconv.Unquote(message); err == nil {
			message = unquoted
		}
		switch event := fields[1]; event {
		case "begin":
			running = each
		case "done":
			if running = fallback; each.outcome == outcome.NotRun {
				each.outcome = outcome.Passed
			}
		case "end":
			hasEnded = true
		case "tamper":
			tampering = cmp.Or(tampering, message, "it interfered with the tests")
		default:
			each.take(event, cmp.Or(strings.ToValidUTF8(message, "?"), words(cell)))
		}
	}
	if tampering != "" {
		return s.tampered(strings.ToValidUTF8(tampering, "?"))[0].outcome
	}
	s.settle(expected, running, cell, hasEnded)
	worst := outcome.Passed
	for _, each := range append(slices.Clip(expected), s.rest) {
		if each.outcome.IsFailure() && worst != outcome.TimedOut {
			worst = each.outcome
		}
	}
	return worst
}

// find returns a test by what the harness calls it, and lists one that the file's text did not show.
func (s *sheet) find(name string) *result {
	if s.byName[name] == nil && len(s.tests) < mostTests {
		shown := clip(strings.ToValidUTF8(name, "?"), mostNameBytes)
		s.byName[name] = &result{id: s.file.name + "::" + shown, name: shown, file: s.file.name, outcome: outcome.NotRun}
		s.tests = append(s.tests, s.byName[name])
	}
	return cmp.Or(s.byName[name], s.rest)
}

// take notes a failure or a skip. The first failure stands.
func (r *result) take(event, message string) {
	switch {
	case r.outcome.IsFailure():
	case event == "skip":
		if r.outcome == outcome.NotRun {
			r.outcome = outcome.Skipped
		}
	case event == "fail":
		r.become(outcome.Failed, corev1.Cause_CAUSE_WRONG_ANSWER, message)
	case event == "memory":
		r.become(outcome.Errored, corev1.Cause_CAUSE_MEMORY, message)
	default:
		r.become(outcome.Errored, corev1.Cause_CAUSE_EXCEPTION, message)
	}
}

// settle holds a process's end against the test that was running, and accounts for those that did not report.
func (s *sheet) settle(expected []*result, running *result, cell *sandboxv1.CellResult, hasEnded bool) {
	hasFailed := running.outcome.IsFailure() || s.rest.outcome.IsFailure()
	switch isExit := cell.GetEnding() == sandboxv1.Ending_ENDING_EXITED; {
	case !hasEnded && jobs.Succeeded(cell) && !hasFailed:
		running.die(cell, "the program exited with 0 before its tests were done")
	case !hasEnded && !hasFailed, hasEnded && !jobs.Succeeded(cell) && !hasFailed && (!isExit || !slices.ContainsFunc(s.tests, (*result).failed)):
		running.die(cell, "the program "+howItEnded(cell))
	}
	if !hasEnded || s.rest.failed() {
		return
	}
	if len(s.tests) == 0 {
		s.rest.outcome = outcome.Passed
	}
	// An assertion may lie in a branch that is not taken, but a test with a name must report.
	mayBeSilent := s.file.framework.Assertion != "" || s.file.framework.Excuses.In(s.file.original.Masked)
	for _, each := range expected {
		if each.outcome == outcome.NotRun && mayBeSilent {
			each.outcome = outcome.Skipped
		} else if each.outcome == outcome.NotRun {
			each.become(outcome.Errored, corev1.Cause_CAUSE_TAMPERING, "it did not report")
		}
	}
}
