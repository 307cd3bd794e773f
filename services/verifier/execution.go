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
	sharedCaveat   = "The code shared a process with its tests. Guards stop every known trick, but code written against them could influence this verdict."
	suggestShared  = "A value could not cross between the cells. --same-cell would decide it, with the assurance `guarded`."
	suggestGuarded = "These tests need the code in their own process. --assurance guarded accepts a pass there."
)

// execution joins the checker's word on the tests with the Sandbox's facts about the candidate.
func (t trial) execution(result *attempt) *corev1.Execution {
	r := t.discountIdleTests(result.report)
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
		Caveats:     slices.Clone(r.Caveats),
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
	if result.isGuarded {
		e.Assurance = outcome.Guarded
	}
	switch {
	case e.GetSameCell() || (result.isGuarded && verdict == corev1.Verdict_VERDICT_ACCEPTED):
		e.Caveats = append(e.Caveats, sharedCaveat)
	case cause == corev1.Cause_CAUSE_NEEDS_GUARDED:
		e.Caveats = append(e.Caveats, suggestGuarded)
	case r.UnsendableValue && t.plan.traits.CanShareCell && !t.plan.needsProcess():
		e.Caveats = append(e.Caveats, suggestShared)
	}
	t.blame(r, e)
	addFacts(e, result.runs, result.isGuarded)
	return e
}

func addFacts(e *corev1.Execution, runs []*sandboxv1.RunResponse, isShared bool) {
	var stdout, stderr []byte
	keep := func(kept, more []byte) []byte {
		return append(kept, more[:min(len(more), maxOutputBytes+1-len(kept))]...)
	}
	for _, run := range runs {
		e.Isolation = run.GetIsolation()
		cells := run.GetPeers()
		if isShared {
			cells = []*sandboxv1.CellResult{run.GetMain()}
		}
		for _, cell := range cells {
			e.CpuSeconds += cell.GetCpuSeconds()
			e.WallSeconds += cell.GetWallSeconds()
			e.PeakMemoryKib = max(e.GetPeakMemoryKib(), cell.GetPeakMemoryKib())
			e.SafetyEvents = append(e.SafetyEvents, cell.GetSafetyEvents()...)
			stdout, stderr = keep(stdout, cell.GetStdout()), keep(stderr, cell.GetStderr())
		}
		if !isShared {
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
