package verifier

import (
	"encoding/hex"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	sharedCaveat  = "The tests and the code shared a cell, so the code could influence this verdict."
	suggestShared = "Some tests seem to need the code in their own process. If you trust the code not to tamper with them, use --same-cell."
)

// execution joins the checker's word on the tests with the Sandbox's facts about the candidate.
func (t trial) execution(result *attempt) *corev1.Execution {
	r := result.report
	verdict, cause, message := r.verdict()
	// isSound has checked them.
	digests, _ := hex.DecodeString(r.Digests)
	if t.options.GetOutputDigests() && len(digests) == 0 {
		digests = make([]byte, len(r.Outcomes)*digestDigits/2)
	}
	e := &corev1.Execution{
		CandidateId: t.candidate.GetId(),
		Suite:       t.plan.suiteRef(),
		Tests:       &corev1.TestResults{Verdict: verdict, Outcomes: r.Outcomes, OutputDigests: digests},
		Cause:       cause,
		Detail:      &corev1.ExecutionDetail{Message: message, Tests: r.Tests, Truncated: r.Truncated},
		SameCell:    t.sameCell(),
		Caveats:     r.Caveats,
		Seed:        t.options.GetSeed(),
		Assurance:   outcome.Separate,
	}
	e.Tests.Passed, e.Tests.Total = r.outcomes().Score()
	if weights := t.plan.traits.Weights; len(weights) == len(r.Outcomes) {
		e.Tests.Weights = weights
	}
	if verdict == corev1.Verdict_VERDICT_REJECTED && python.IsBuiltinException(r.Builtin) {
		e.BuiltinException = r.Builtin
	}
	switch {
	case e.GetSameCell():
		e.Assurance, e.Caveats = outcome.Guarded, append(e.Caveats, sharedCaveat)
	case r.UnsendableValue && t.plan.traits.CanShareCell:
		e.Caveats = append(e.Caveats, suggestShared)
	}
	addFacts(e, result.runs)
	return e
}

func addFacts(e *corev1.Execution, runs []*sandboxv1.RunResponse) {
	var stdout, stderr []byte
	keep := func(kept, more []byte) []byte {
		return append(kept, more[:min(len(more), maxOutputBytes+1-len(kept))]...)
	}
	for _, run := range runs {
		e.Isolation = run.GetIsolation()
		cells := run.GetPeers()
		if e.GetSameCell() {
			cells = []*sandboxv1.CellResult{run.GetMain()}
		}
		for _, cell := range cells {
			e.CpuSeconds += cell.GetCpuSeconds()
			e.WallSeconds += cell.GetWallSeconds()
			e.PeakMemoryKib = max(e.GetPeakMemoryKib(), cell.GetPeakMemoryKib())
			e.SafetyEvents = append(e.SafetyEvents, cell.GetSafetyEvents()...)
			stdout, stderr = keep(stdout, cell.GetStdout()), keep(stderr, cell.GetStderr())
		}
		if !e.GetSameCell() {
			stdout, stderr = keep(stdout, run.GetMain().GetStdout()), keep(stderr, run.GetMain().GetStderr())
		}
	}
	// A limit on one test is the checker's to enforce, so the Sandbox has no event for it.
	isTime := func(event *corev1.SafetyEvent) bool { return event.GetKind() == "cpu" || event.GetKind() == "wall" }
	if outcome.Of(e.GetTests()).Count(outcome.TimedOut) > 0 && !slices.ContainsFunc(e.GetSafetyEvents(), isTime) {
		e.SafetyEvents = append(e.SafetyEvents, &corev1.SafetyEvent{Kind: "cpu", Detail: "a test ran past its time limit"})
	}
	e.SafetyEvents = e.SafetyEvents[:min(len(e.SafetyEvents), maxEvents)]
	var cutOut, cutErr bool
	e.Detail.Stdout, cutOut = text(stdout, maxOutputBytes)
	e.Detail.Stderr, cutErr = text(stderr, maxOutputBytes)
	e.Detail.Truncated = e.GetDetail().GetTruncated() || cutOut || cutErr
}
