package verifier

import (
	"encoding/hex"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

const (
	sharedCaveat  = "The tests and the code shared a cell, so the code could influence this verdict."
	suggestShared = "Some tests seem to need the code in their own process. If you trust the code not to tamper with them, use --same-cell."
)

// execution joins the checker's word on the tests with the Sandbox's facts about the candidate.
func (t trial) execution(result *outcome) *corev1.Execution {
	r := &result.report
	verdict, cause, message := r.verdict()
	// isSound has checked them.
	digests, _ := hex.DecodeString(r.Digests)
	if t.options.GetOutputDigests() && len(digests) == 0 {
		digests = make([]byte, len(r.Outcomes)*digestDigits/2)
	}
	e := &corev1.Execution{
		CandidateId: t.candidate.GetId(),
		Suite:       t.plan.suiteRef(),
		Tests: &corev1.TestResults{
			Verdict: verdict, Outcomes: r.Outcomes, OutputDigests: digests,
			Passed: int32(strings.Count(r.Outcomes, "P")),
			Total:  int32(len(r.Outcomes) - strings.Count(r.Outcomes, "S")),
		},
		Cause:    cause,
		Detail:   &corev1.ExecutionDetail{Message: message, Tests: r.Tests, Truncated: r.Truncated},
		SameCell: t.sameCell(),
		Caveats:  r.Caveats,
		Seed:     t.options.GetSeed(),
	}
	if weights := t.plan.suite.GetStatements().GetWeights(); len(weights) == len(r.Outcomes) {
		e.Tests.Weights = weights
	}
	if verdict == corev1.Verdict_VERDICT_REJECTED && slices.Contains(builtinExceptions, r.Builtin) {
		e.BuiltinException = r.Builtin
	}
	switch {
	case e.GetSameCell():
		e.Caveats = append(e.Caveats, sharedCaveat)
	case r.Crossed && canShareCell(t.plan.suite):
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
	if strings.Contains(e.GetTests().GetOutcomes(), "T") && !slices.ContainsFunc(e.GetSafetyEvents(), isTime) {
		e.SafetyEvents = append(e.SafetyEvents, &corev1.SafetyEvent{Kind: "cpu", Detail: "a test ran past its time limit"})
	}
	e.SafetyEvents = e.SafetyEvents[:min(len(e.SafetyEvents), maxEvents)]
	var cutOut, cutErr bool
	e.Detail.Stdout, cutOut = text(stdout, maxOutputBytes)
	e.Detail.Stderr, cutErr = text(stderr, maxOutputBytes)
	e.Detail.Truncated = e.GetDetail().GetTruncated() || cutOut || cutErr
}

// builtinExceptions is a closed list because the name reaches prompts, even for a private suite,
// and code that shares the checker's cell could put anything there.
var builtinExceptions = []string{
	"ArithmeticError", "AssertionError", "AttributeError", "BaseException", "BaseExceptionGroup", "BlockingIOError",
	"BrokenPipeError", "BufferError", "BytesWarning", "ChildProcessError", "ConnectionAbortedError", "ConnectionError",
	"ConnectionRefusedError", "ConnectionResetError", "DeprecationWarning", "EOFError", "EncodingWarning", "Exception",
	"ExceptionGroup", "FileExistsError", "FileNotFoundError", "FloatingPointError", "FutureWarning", "GeneratorExit",
	"ImportError", "ImportWarning", "IndentationError", "IndexError", "InterruptedError", "IsADirectoryError", "KeyError",
	"KeyboardInterrupt", "LookupError", "MemoryError", "ModuleNotFoundError", "NameError", "NotADirectoryError",
	"NotImplementedError", "OSError", "OverflowError", "PendingDeprecationWarning", "PermissionError",
	"ProcessLookupError", "PythonFinalizationError", "RecursionError", "ReferenceError", "ResourceWarning",
	"RuntimeError", "RuntimeWarning", "StopAsyncIteration", "StopIteration", "SyntaxError", "SyntaxWarning",
	"SystemError", "SystemExit", "TabError", "TimeoutError", "TypeError", "UnboundLocalError", "UnicodeDecodeError",
	"UnicodeEncodeError", "UnicodeError", "UnicodeTranslateError", "UnicodeWarning", "UserWarning", "ValueError",
	"Warning", "ZeroDivisionError",
}
