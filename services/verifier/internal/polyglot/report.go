package polyglot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	mostMessageBytes = 4000
	mostNameBytes    = 300
	mostOutputBytes  = 16 << 10
	mostDetails      = 200
	mostEvents       = 32

	buildFailed    = "the code does not build:\n"
	referenceFails = "its reference solution fails its own tests here"
	sharedCaveat   = "The code shared a process with its tests. Guards stop every known trick, but code written against them could influence this verdict."
	suggestGuarded = "These tests need the code in their own process. --assurance guarded accepts a pass there."
)

// A result is how one test ended.
type result struct {
	id, name, file string
	line           int32
	outcome        outcome.Outcome
	cause          corev1.Cause
	message        string
	input          string
}

func (r *result) failed() bool { return r.outcome.IsFailure() }

func (r *result) become(ruling outcome.Outcome, cause corev1.Cause, message string) {
	r.outcome, r.cause, r.message = ruling, cause, clip(message, mostMessageBytes)
}

// die holds a cell's end against the test.
func (r *result) die(cell *sandboxv1.CellResult, message string) {
	ruling, cause := outcome.Errored, corev1.Cause_CAUSE_DIED
	switch cell.GetEnding() {
	case sandboxv1.Ending_ENDING_CPU_LIMIT, sandboxv1.Ending_ENDING_WALL_LIMIT:
		ruling, cause = outcome.TimedOut, corev1.Cause_CAUSE_TIMEOUT
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		cause = corev1.Cause_CAUSE_MEMORY
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		cause = corev1.Cause_CAUSE_LIMIT
	}
	r.become(ruling, cause, strings.TrimSpace(message+"\n"+strings.ToValidUTF8(string(cell.GetStderr()), "?")))
}

// A report is what is known of a whole suite.
type report struct {
	tests     []*result
	taskFault string
	isolation *corev1.Isolation
	// usage sums the cells that ran the code, and keeps the start of their output.
	usage sandboxv1.CellResult
}

func (r *report) outcomes() outcome.List {
	letters := make([]byte, len(r.tests))
	for i, each := range r.tests {
		letters[i] = byte(each.outcome)
	}
	return outcome.List(letters)
}

// summary keeps only each test's outcome.
func (r *report) summary() *report {
	kept := &report{}
	for _, each := range r.tests {
		kept.tests = append(kept.tests, &result{id: each.id, outcome: each.outcome})
	}
	return kept
}

func (r *report) note(cell *sandboxv1.CellResult) {
	keep := func(kept, more []byte) []byte {
		return append(kept, more[:min(len(more), mostOutputBytes+1-len(kept))]...)
	}
	sum := &r.usage
	sum.CpuSeconds, sum.WallSeconds = sum.GetCpuSeconds()+cell.GetCpuSeconds(), sum.GetWallSeconds()+cell.GetWallSeconds()
	sum.PeakMemoryKib = max(sum.GetPeakMemoryKib(), cell.GetPeakMemoryKib())
	sum.Stdout, sum.Stderr = keep(sum.GetStdout(), cell.GetStdout()), keep(sum.GetStderr(), cell.GetStderr())
	sum.SafetyEvents = append(sum.SafetyEvents, cell.GetSafetyEvents()[:min(len(cell.GetSafetyEvents()), mostEvents-len(sum.SafetyEvents))]...)
}

// failure says why code does not build, in the compiler's words.
func (b *build) failure(compiler *sandboxv1.CellResult) string {
	if compiler.GetEnding() != sandboxv1.Ending_ENDING_EXITED {
		return buildFailed + "the compiler " + howItEnded(compiler)
	}
	return buildFailed + string(b.withoutToken([]byte(words(compiler))))
}

// refuseBuild fails the tests of code that does not build. The first says why.
func (r *report) refuseBuild(tests []*result, b *build, compiler *sandboxv1.CellResult) {
	message := b.failure(compiler)
	r.note(&sandboxv1.CellResult{SafetyEvents: compiler.GetSafetyEvents()})
	for _, each := range tests {
		each.become(outcome.Errored, corev1.Cause_CAUSE_LOAD_ERROR, message)
		message = strings.TrimRight(buildFailed, ":\n")
	}
}

// review excuses the failures that are the task's, and allows no way round a test that its reference passes.
func (r *report) review(reference *report) {
	if reference == nil {
		return
	}
	known, all := map[string]outcome.Outcome{}, reference.outcomes()
	for _, each := range reference.tests {
		known[each.id] = each.outcome
	}
	for _, each := range r.tests {
		was, isKnown := known[each.id]
		switch {
		case each.failed() && was.IsFailure(),
			each.failed() && !isKnown && all.HasFailure() && all.Count(outcome.Passed) == 0:
			each.become(outcome.Unverified, corev1.Cause_CAUSE_BROKEN_TASK, "the task's reference solution fails this test too: "+each.message)
			r.taskFault = referenceFails
		case each.outcome == outcome.Skipped && was == outcome.Passed:
			each.become(outcome.Failed, corev1.Cause_CAUSE_TAMPERING, "it was skipped, but the task's reference solution passes it")
		}
	}
}

// verdict is worked out from the outcomes, so that it always agrees with them.
func (r *report) verdict() (corev1.Verdict, corev1.Cause, string) {
	explain := func(each *result) string {
		if each.cause == corev1.Cause_CAUSE_LOAD_ERROR || each.cause == corev1.Cause_CAUSE_TAMPERING {
			return each.message
		}
		reason, _, _ := strings.Cut(each.message, "\n")
		return clip(each.name, mostNameBytes) + ": " + reason
	}
	if at := slices.IndexFunc(r.tests, (*result).failed); at >= 0 {
		return corev1.Verdict_VERDICT_REJECTED, r.tests[at].cause, explain(r.tests[at])
	}
	if at := slices.IndexFunc(r.tests, func(each *result) bool { return !each.outcome.IsClear() }); at >= 0 {
		return corev1.Verdict_VERDICT_UNVERIFIED, cmp.Or(r.tests[at].cause, corev1.Cause_CAUSE_BROKEN_TESTS), explain(r.tests[at])
	}
	if r.outcomes().Count(outcome.Passed) == 0 {
		return corev1.Verdict_VERDICT_UNVERIFIED, corev1.Cause_CAUSE_NO_TESTS, "no test ran"
	}
	return corev1.Verdict_VERDICT_ACCEPTED, corev1.Cause_CAUSE_UNSPECIFIED, ""
}

func (r *report) execution(t Trial) *corev1.Execution {
	e := &corev1.Execution{
		CandidateId: t.Candidate.GetId(), Suite: t.Ref, Seed: t.Options.GetSeed(), Assurance: outcome.Guarded, TaskFault: r.taskFault, Isolation: r.isolation,
		CpuSeconds: r.usage.GetCpuSeconds(), WallSeconds: r.usage.GetWallSeconds(), PeakMemoryKib: r.usage.GetPeakMemoryKib(), SafetyEvents: r.usage.GetSafetyEvents(),
		Tests: &corev1.TestResults{Weights: t.Suite.GetStatements().GetWeights()},
		Detail: &corev1.ExecutionDetail{
			Stdout: clip(string(r.usage.GetStdout()), mostOutputBytes), Stderr: clip(string(r.usage.GetStderr()), mostOutputBytes),
			Truncated: max(len(r.usage.GetStdout()), len(r.usage.GetStderr())) > mostOutputBytes,
		},
	}
	for _, each := range r.tests {
		if each.outcome == outcome.Passed && cmp.Or(t.Options.GetAssurance(), t.Suite.GetAssurance()) == outcome.Separate {
			each.become(outcome.Unverified, corev1.Cause_CAUSE_NEEDS_GUARDED, "it passes, but only in a process that the code shares")
		}
	}
	e.Tests.Outcomes = string(r.outcomes())
	e.Tests.Passed, e.Tests.Total = r.outcomes().Score()
	e.Tests.Verdict, e.Cause, e.Detail.Message = r.verdict()
	switch {
	case e.GetCause() == corev1.Cause_CAUSE_NEEDS_GUARDED:
		e.Caveats = []string{suggestGuarded}
	case e.GetTests().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		e.Caveats = []string{sharedCaveat}
	}
	r.addDetails(e.GetDetail(), func(each *result) bool { return !each.outcome.IsClear() && each.outcome != outcome.NotRun })
	if t.Options.GetFullDetail() {
		r.addDetails(e.GetDetail(), func(each *result) bool { return each.outcome.IsClear() })
	}
	return e
}

func (r *report) addDetails(detail *corev1.ExecutionDetail, wanted func(*result) bool) {
	for i, each := range r.tests {
		if !wanted(each) {
			continue
		}
		if len(detail.Tests) == mostDetails {
			detail.Truncated = true
			return
		}
		detail.Tests = append(detail.Tests, &corev1.TestDetail{
			Index: int32(i), Id: each.id, Name: clip(each.name, mostNameBytes), File: each.file, Line: each.line, Outcome: string(each.outcome.Times(1)),
			Input: clip(each.input, mostMessageBytes), Message: each.message,
		})
	}
}

// clip makes text fit for a string field.
func clip(text string, most int) string {
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// words returns what a cell printed.
func words(cell *sandboxv1.CellResult) string {
	return strings.TrimSpace(clip(string(cell.GetStdout()), mostOutputBytes) + clip(string(cell.GetStderr()), mostOutputBytes))
}

func howItEnded(cell *sandboxv1.CellResult) string {
	switch cell.GetEnding() {
	case sandboxv1.Ending_ENDING_EXITED:
		return fmt.Sprint("exited with status ", cell.GetExitCode())
	case sandboxv1.Ending_ENDING_CPU_LIMIT, sandboxv1.Ending_ENDING_WALL_LIMIT:
		return "ran out of time"
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		return "ran out of memory"
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		return "printed more than its limit"
	}
	return fmt.Sprint("was killed by signal ", cell.GetSignal())
}
