package workshop

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

const (
	mostReportBytes = 64 << 20
	defaultStackMiB = 8
	// grace is how long a command may go on past its wall limit, waiting for a core, before it is given up.
	grace = 10 * time.Minute
)

// Run runs a command, without its files, under limits that are all set. report gets descriptor 3 as it is written.
func (w *Workshop) Run(command *sandboxv1.Command, limits *corev1.Limits, report func([]byte) error) (*sandboxv1.CellResult, error) {
	folder := command.GetFolder()
	if !path.IsAbs(folder) {
		folder = path.Join(WorkDir, folder)
	}
	fields := slices.Concat([]string{
		fmt.Sprint(limits.GetCpuSeconds()), fmt.Sprint(limits.GetWallSeconds()), fmt.Sprint(int64(limits.GetOutputKib()) << 10),
		fmt.Sprint(int64(cmp.Or(command.GetStackMib(), defaultStackMiB)) << 20), fmt.Sprint(len(command.GetArguments())), folder, fmt.Sprint(command.GetPipeStdin()),
	}, command.GetArguments(), w.equipment.Variables, command.GetVariables())

	defer time.AfterFunc(time.Duration(limits.GetWallSeconds()*float64(time.Second))+grace, w.Destroy).Stop()
	c := cell{CellResult: &sandboxv1.CellResult{}, workshop: w, limits: limits, collect: command.GetCollect(), report: report}
	state, err := w.ask(requestRun, fields, command.GetStdin(), c.take)
	if errors.Is(err, errOutOfMemory) {
		// Process 1 shares the command's cgroup, and the kernel may pick it when the command fills that.
		const sigkill = 9
		c.Ending, c.Signal, c.PeakMemoryKib, err = sandboxv1.Ending_ENDING_MEMORY_LIMIT, sigkill, limits.GetMemoryMib()<<10, nil
	}
	// A later death of the workshop would be taken for want of memory too.
	w.Spent = w.Spent || c.Ending == sandboxv1.Ending_ENDING_MEMORY_LIMIT
	w.Changed = w.Spent || state != "clean"
	if err == nil && len(c.collect) > 0 && !w.Spent {
		w.Changed = true
		_, err = w.ask(requestCollect, c.collect, nil, c.take)
	}
	c.finish()
	return c.CellResult, err
}

// A cell gathers what a workshop says of one command.
type cell struct {
	*sandboxv1.CellResult
	workshop *Workshop
	limits   *corev1.Limits
	collect  []string
	report   func([]byte) error
}

func keep(kept, data []byte, room int) []byte { return append(kept, data[:min(len(data), room)]...) }

func (c cell) take(kind byte, data []byte) error {
	outputRoom := int(c.limits.GetOutputKib())<<10 - len(c.Stdout) - len(c.Stderr)
	switch {
	case kind == frameStdout:
		c.Stdout = keep(c.Stdout, data, outputRoom)
	case kind == frameStderr:
		c.Stderr = keep(c.Stderr, data, outputRoom)
	case kind == frameReport:
		before := len(c.Report)
		if c.Report = keep(c.Report, data, mostReportBytes-before); c.report != nil {
			return c.report(c.Report[before:])
		}
	case kind == frameEvent:
		c.takeEvent(string(data))
	case kind == frameResult:
		_, err := fmt.Sscan(string(data), (*int32)(&c.Ending), &c.ExitCode, &c.Signal, &c.PeakMemoryKib, &c.CpuSeconds, &c.WallSeconds)
		return err
	case kind == frameFile && len(c.Files) < len(c.collect):
		c.Files = append(c.Files, &sandboxv1.CollectedFile{Path: c.collect[len(c.Files)], Refusal: string(data)})
	case kind == frameContent && len(c.Files) > 0:
		file := c.Files[len(c.Files)-1]
		file.Content = append(file.Content, data...)
	default:
		return fmt.Errorf("a frame of kind %q", kind)
	}
	return nil
}

func (c cell) takeEvent(event string) {
	switch what, argument, _ := strings.Cut(event, " "); what {
	case "call":
		number, _ := strconv.Atoi(argument)
		kind, name := c.workshop.equipment.Filter.Describe(number)
		c.event(kind, "the system call %s was refused", name)
	case "processes":
		c.event(what, "reached the limit of %d processes and threads", c.limits.GetProcesses())
	case "disk":
		c.event(what, "filled its %d MiB of files", c.limits.GetDiskMib())
	}
}

func (c cell) finish() {
	switch c.Ending {
	case sandboxv1.Ending_ENDING_CPU_LIMIT:
		c.event("cpu", "used more than %g s of CPU time", c.limits.GetCpuSeconds())
	case sandboxv1.Ending_ENDING_WALL_LIMIT:
		c.event("wall", "ran for more than %g s", c.limits.GetWallSeconds())
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		c.event("memory", "used more than %d MiB of memory", c.limits.GetMemoryMib())
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		c.event("output", "wrote more than %d KiB of output", c.limits.GetOutputKib())
	}
	for _, path := range c.collect[len(c.Files):] {
		c.Files = append(c.Files, &sandboxv1.CollectedFile{Path: path, Refusal: "missing"})
	}
}

func (c cell) event(kind, format string, arguments ...any) {
	c.SafetyEvents = append(c.SafetyEvents, &corev1.SafetyEvent{Kind: kind, Detail: fmt.Sprintf(format, arguments...)})
}
