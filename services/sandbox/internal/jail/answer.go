package jail

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
)

const (
	mostNoteBytes = 8 << 10
	mostEvents    = 32
	// Any cell may wait this long on a machine that is merely busy.
	leastStarvedSeconds = 5
	// mostAnswerBytes bounds what one jail returns over all starts of its cell.
	mostAnswerBytes = 224 << 20
)

// An answer gathers what a parent sends in reply to one job.
type answer struct {
	job    job
	filter *seccomp.Filter

	results  []*sandboxv1.CellResult
	reusable bool
	current  *sandboxv1.CellResult
	notes    []byte
	kept     int
	// waited is the seconds that the cell was ready to run without a core, over all its starts.
	waited float64
}

func newAnswer(job job, filter *seccomp.Filter) *answer {
	return &answer{job: job, filter: filter, current: &sandboxv1.CellResult{}}
}

func (a *answer) read(source *bufio.Reader) error {
	for {
		kind, data, err := readFrame(source)
		if err != nil {
			return err
		}
		if kind == frameDone {
			if len(a.results) == 0 {
				return fmt.Errorf("an answer with no result")
			}
			a.reusable = bytes.Equal(data, []byte{1})
			return nil
		}
		if err := a.take(kind, data); err != nil {
			return err
		}
	}
}

func (a *answer) take(kind byte, data []byte) error {
	result := a.current
	outputRoom := a.job.outputBytes() - len(result.Stdout) - len(result.Stderr)
	switch kind {
	case frameStdout:
		result.Stdout = a.keep(result.Stdout, data, outputRoom)
	case frameStderr:
		result.Stderr = a.keep(result.Stderr, data, outputRoom)
	case frameReport:
		if a.job.watcher != nil {
			return a.job.watcher.take(data)
		}
		result.Report = a.keep(result.Report, data, a.job.reportBytes-len(result.Report))
	case frameProgress:
		return a.job.watcher.progress(data)
	case frameNotes:
		a.notes = append(a.notes, data[:min(len(data), mostNoteBytes-len(a.notes))]...)
	case frameEvent:
		a.takeEvent(string(data))
	case frameFile:
		if len(result.Files) == len(a.job.GetCollect()) {
			return fmt.Errorf("a file that was not asked for")
		}
		result.Files = append(result.Files, &sandboxv1.CollectedFile{Path: a.job.GetCollect()[len(result.Files)], Refusal: text(data)})
	case frameContent:
		if len(result.Files) == 0 {
			return fmt.Errorf("content of no file")
		}
		file := result.Files[len(result.Files)-1]
		if file.Refusal != "" || a.kept+len(data) > mostAnswerBytes {
			file.Content, file.Refusal = nil, "too_large"
		} else {
			file.Content = a.keep(file.Content, data, len(data))
		}
	case frameResult:
		waited, err := decodeOutcome(data, result)
		if err != nil {
			return err
		}
		a.waited += waited
		return a.endCell()
	default:
		return fmt.Errorf("a frame of kind %q", kind)
	}
	return nil
}

func (a *answer) keep(kept, data []byte, room int) []byte {
	size := min(len(data), room, mostAnswerBytes-a.kept)
	a.kept += size
	return append(kept, data[:size]...)
}

// takeEvent records what the parent saw for itself.
func (a *answer) takeEvent(event string) {
	limits := a.job.GetLimits()
	switch what, argument, _ := strings.Cut(event, " "); what {
	case "call":
		number, _ := strconv.Atoi(argument)
		kind, name := a.filter.Describe(number)
		a.event(kind, "the system call %s was refused", name)
	case "processes":
		a.event(what, "reached the limit of %d processes and threads", limits.GetProcesses())
	case "disk":
		a.event(what, "filled its %d MiB of files", limits.GetDiskMib())
	}
}

// takeNotes records what the cell said of itself. The first byte was written before its program began.
func (a *answer) takeNotes() error {
	if len(a.notes) == 0 {
		return nil
	}
	if a.notes[0] != '+' {
		return fmt.Errorf("the cell did not start: %s", text(a.notes[1:]))
	}
	for line := range bytes.Lines(a.notes[1:]) {
		switch kind, detail, _ := strings.Cut(text(line), " "); kind {
		case "file", "process", "network", "memory", "disk":
			a.event(kind, "%s", detail)
		}
	}
	return nil
}

func (a *answer) endCell() error {
	result, limits := a.current, a.job.GetLimits()
	switch result.Ending {
	case sandboxv1.Ending_ENDING_CPU_LIMIT:
		a.event("cpu", "used more than %g s of CPU time", limits.GetCpuSeconds())
	case sandboxv1.Ending_ENDING_WALL_LIMIT:
		a.event("wall", "ran for more than %g s", limits.GetWallSeconds())
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		a.event("memory", "used more than %d MiB of memory", limits.GetMemoryMib())
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		a.event("output", "wrote more than %d KiB of output", limits.GetOutputKib())
	}
	if err := a.takeNotes(); err != nil {
		return err
	}
	for _, path := range a.job.GetCollect()[len(result.Files):] {
		result.Files = append(result.Files, &sandboxv1.CollectedFile{Path: path, Refusal: "missing"})
	}
	a.results = append(a.results, result)
	a.current, a.notes = &sandboxv1.CellResult{}, nil
	return nil
}

// starvedBy reports whether the cell may have met its wall limit only because it was waiting for
// the other, which was waiting for a core. A parent discounts its own cell's waiting, but can't see that.
func (a *answer) starvedBy(other *answer) bool {
	timedOut := func(result *sandboxv1.CellResult) bool {
		return result.GetEnding() == sandboxv1.Ending_ENDING_WALL_LIMIT
	}
	return other.waited > max(a.job.GetLimits().GetWallSeconds()/2, leastStarvedSeconds) && slices.ContainsFunc(a.results, timedOut)
}

// endOutOfMemory ends a cell that took its parent down with it.
func (a *answer) endOutOfMemory() error {
	const sigkill = 9
	a.current.Ending, a.current.Signal = sandboxv1.Ending_ENDING_MEMORY_LIMIT, sigkill
	a.current.PeakMemoryKib = a.job.GetLimits().GetMemoryMib() << 10
	return a.endCell()
}

func (a *answer) event(kind, format string, arguments ...any) {
	if len(a.current.SafetyEvents) < mostEvents {
		a.current.SafetyEvents = append(a.current.SafetyEvents, &corev1.SafetyEvent{Kind: kind, Detail: fmt.Sprintf(format, arguments...)})
	}
}

// text makes bytes from a jail fit for a string field.
func text(data []byte) string {
	return strings.TrimSpace(strings.ToValidUTF8(string(data), "?"))
}
