package onecell

import (
	"fmt"
	"slices"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/compare"
)

var limitsMet = map[sandboxv1.Ending]Finding{
	sandboxv1.Ending_ENDING_CPU_LIMIT:    timeout("the code ran out of CPU time"),
	sandboxv1.Ending_ENDING_WALL_LIMIT:   timeout("the code ran out of wall time"),
	sandboxv1.Ending_ENDING_MEMORY_LIMIT: {Outcome: outcome.Errored, Cause: "MEMORY", Message: "the code ran out of memory"},
	sandboxv1.Ending_ENDING_OUTPUT_LIMIT: {Outcome: outcome.Errored, Cause: "LIMIT", Message: "the code printed more than its limit"},
}

func timeout(format string, arguments ...any) Finding {
	return Finding{Outcome: outcome.TimedOut, Cause: "TIMEOUT", Message: fmt.Sprintf(format, arguments...)}
}

func pastLimit(seconds float64) Answer {
	return Answer{Fault: timeout("the code ran past %g s of CPU time in one test", seconds), Lost: seconds, EndedCell: true}
}

func died(format string, arguments ...any) Finding {
	return Finding{Outcome: outcome.Errored, Cause: "DIED", Message: fmt.Sprintf(format, arguments...)}
}

// A watch follows one cell. It marks each answer as it comes, and holds each question to its time by the Sandbox's count.
type watch struct {
	code   Code
	sheets []*Sheet
	// questions starts with the one that the code is working on.
	questions []question
	frames    frames
	// isFirst says that no earlier cell has loaded the code.
	isFirst, isLoaded bool
	// isOver says that nothing more is wanted of the cell, and isPaused that this is for a ruling.
	isOver, isPaused bool
	// since is the first progress seen during the present question, and spent the CPU time from then to the last.
	since *sandboxv1.WatchResponse
	spent float64
	// signal is that which killed a program.
	signal int64
}

// follow takes what the Sandbox has said, and reports whether the cell should go on.
func (w *watch) follow(response *sandboxv1.WatchResponse) bool {
	if w.isOver {
		return false
	}
	for w.frames.add(response.GetReport()); !w.isOver; {
		kind, payload, ok := w.frames.next()
		switch {
		case ok && w.isLoaded:
			w.takeAnswer(kind, payload)
		case ok:
			w.takeLoading(kind, payload)
		case response.GetResult() != nil:
			w.takeEnding(response.GetResult())
		default:
			w.takeProgress(response)
			return !w.isOver
		}
	}
	return false
}

func (w *watch) takeLoading(kind byte, payload []byte) {
	switch kind {
	case frameLoaded:
		w.isLoaded = true
		for _, sheet := range w.sheets {
			sheet.defined = texts(payload)
			for index := range sheet.end {
				if _, isAsked := sheet.question(index); !isAsked {
					sheet.Mark(index, Answer{})
				}
			}
		}
		w.decideToGoOn()
	case frameRaised:
		fault := raised(payload)
		if fault.Message = "the code does not load: " + fault.Message; fault.Cause == "EXCEPTION" {
			fault.Cause = "LOAD_ERROR"
		}
		w.fail(Answer{Fault: fault})
	case frameUndefined:
		w.fail(Answer{Fault: Finding{outcome.Errored, "LOAD_ERROR", "the code does not define " + w.code.Entry, "NameError"}})
	case frameOdd:
		w.fail(Answer{Fault: w.odd()})
	default:
		w.fail(Answer{Fault: malformed})
	}
}

// odd leaves a test to two cells. A program has nothing to say that would need them.
func (w *watch) odd() Finding {
	if w.isOfPrograms() {
		return malformed
	}
	return Finding{Outcome: open}
}

func (w *watch) isOfPrograms() bool {
	_, isOfPrograms := w.sheets[0].Tests.(programs)
	return isOfPrograms
}

func (w *watch) takeAnswer(kind byte, payload []byte) {
	switch isOfPrograms := w.isOfPrograms(); {
	case kind == frameOutput && isOfPrograms, kind == frameValue && !isOfPrograms && compare.IsValue(payload):
		w.answer(Answer{Data: payload})
	case kind == frameValue, kind == frameOdd:
		w.answer(Answer{Fault: w.odd()})
	case kind == frameRaised:
		w.answer(Answer{Fault: raised(payload)})
	case kind == frameTooLong:
		w.answer(Answer{Fault: Finding{Outcome: outcome.Errored, Cause: "LIMIT", Message: "the program printed more than its limit"}})
	case kind == frameStatus:
		value, _ := compare.Decode(payload)
		if status, _ := value.(int64); status < 0 {
			w.signal = -status
		} else {
			w.answer(Answer{Fault: died("the program exited with status %d", status)})
		}
	default:
		w.fail(Answer{Fault: malformed})
	}
}

func (w *watch) takeProgress(now *sandboxv1.WatchResponse) {
	if !w.isLoaded || now.GetWallSeconds() == 0 {
		return
	}
	if w.since == nil {
		w.since = &sandboxv1.WatchResponse{CpuSeconds: now.GetCpuSeconds(), WallSeconds: now.GetWallSeconds()}
	}
	w.spent = now.GetCpuSeconds() - w.since.GetCpuSeconds()
	limit, first := w.questions[0].seconds, w.sheets[0]
	switch wall := 4*limit + 3; {
	case limit > 0 && w.spent >= limit:
		w.fail(pastLimit(limit))
	case limit > 0 && now.GetWallSeconds()-w.since.GetWallSeconds() > wall:
		w.fail(Answer{Fault: timeout("the code gave no answer in %g s", wall), Lost: wall})
	case first.Job.GetFailFast() && len(first.appeals.tests) > 0 && !first.hasAppealed:
		// The first answer that differs from the expected one is usually wrong.
		w.isOver, w.isPaused = true, true
	}
}

func (w *watch) takeEnding(result *sandboxv1.CellResult) {
	fault, isLimit := limitsMet[result.GetEnding()]
	switch {
	case isLimit:
	case w.signal != 0:
		fault = died("the program was killed by signal %d", w.signal)
	case result.GetEnding() == sandboxv1.Ending_ENDING_SIGNALLED:
		fault = died("the code was killed by a signal")
	default:
		fault = died("the code exited")
	}
	w.fail(Answer{Fault: fault, Lost: w.code.Limits.GetCpuSeconds()})
}

// fail ends the cell, for a fault of the present question or of loading.
func (w *watch) fail(answer Answer) {
	answer.EndedCell = true
	if w.isLoaded || !w.isFirst {
		w.answer(answer)
	} else {
		for _, sheet := range w.sheets {
			sheet.FailAll(answer.Fault)
		}
	}
	w.isOver = true
}

func (w *watch) answer(answer Answer) {
	for _, a := range w.questions[0].askers {
		// The call may have had the longer time of another test.
		if limit := a.sheet.seconds(a.index); limit > 0 && limit < w.questions[0].seconds && w.spent >= limit {
			a.sheet.Mark(a.index, pastLimit(limit))
		} else {
			a.sheet.Mark(a.index, answer)
		}
	}
	w.questions, w.since, w.spent = w.questions[1:], nil, 0
	w.decideToGoOn()
}

func (w *watch) decideToGoOn() {
	w.isOver = len(w.questions) == 0 || !slices.ContainsFunc(w.questions[0].askers, asker.waits) || slices.ContainsFunc(w.sheets, (*Sheet).MustAppeal)
}
