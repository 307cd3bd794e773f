package jail

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
)

const (
	// mostReportBytes bounds a main cell's report. A peer's counts as much as its output may.
	mostReportBytes = 192 << 20
	startTimeout    = 2 * time.Minute
	// grace is how long a run may go on past its wall limit, waiting for a core, before it is given up.
	grace = 5 * time.Minute
)

// Errors that callers tell apart.
var (
	ErrUnknownProgram = errors.New("no such program")
	ErrPreload        = errors.New("can't preload")
)

// ErrInterpreter marks a warm parent that could not start for a reason other than the kernel's.
var ErrInterpreter = errors.New("this Python can't run Assay's cells")

var errStarved = errors.New("the machine is too busy to tell whether a cell kept to its wall limit. Try again, with fewer workers")

// A Greeting is what a warm parent found in force.
type Greeting struct {
	Python, Limiter string
	// ReportsCalls is false where blocked system calls are refused but can't be recorded.
	ReportsCalls bool
}

type jail struct {
	process  Process
	frames   *bufio.Reader
	destroy  func() ExitState
	programs []string
}

// A Pair runs one request at a time.
type Pair struct {
	Greeting
	spec   Spec
	filter *seccomp.Filter
	jails  []*jail
	lane   lane
	// needsRestart marks a pair that is destroyed, never reused.
	needsRestart bool
}

func startPair(ctx context.Context, backend Backend, spec Spec) (*Pair, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	processes, err := backend.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	pair := &Pair{spec: spec, filter: backend.Facts().Filter}
	for _, process := range processes {
		pair.jails = append(pair.jails, &jail{process: process, frames: newFrameReader(process), destroy: sync.OnceValue(process.Destroy)})
	}
	stop := context.AfterFunc(ctx, pair.destroy)
	greetings, failures := make([]Greeting, len(processes)), make([]error, len(processes))
	pair.each(func(i int, jail *jail) {
		if greetings[i], failures[i] = jail.greet(); failures[i] != nil {
			// The other parent may be waiting to meet this one.
			pair.destroy()
		}
	})
	if !stop() {
		pair.destroy()
		return nil, fmt.Errorf("start a warm parent: %w", ctx.Err())
	}
	if err := errors.Join(failures...); err != nil {
		return nil, pair.explain(err)
	}
	pair.Greeting = greetings[0]
	return pair, nil
}

func (j *jail) greet() (Greeting, error) {
	kind, data, err := readFrame(j.frames)
	if err != nil {
		return Greeting{}, err
	}
	words := strings.Fields(text(data))
	if kind != frameHello || len(words) < 3 {
		return Greeting{}, fmt.Errorf("a greeting of %q", data)
	}
	j.programs = words[3:]
	return Greeting{Python: words[0], Limiter: words[1], ReportsCalls: words[2] == "True"}, nil
}

// each calls visit on the jails side by side.
func (p *Pair) each(visit func(int, *jail)) {
	var group sync.WaitGroup
	for i, jail := range p.jails[1:] {
		group.Go(func() { visit(i+1, jail) })
	}
	visit(0, p.jails[0])
	group.Wait()
}

func (p *Pair) destroy() { p.each(func(_ int, jail *jail) { jail.destroy() }) }

// explain destroys the pair, and prefers a parent's last words to the error that its death caused.
func (p *Pair) explain(err error) error {
	p.destroy()
	for _, jail := range p.jails {
		state := jail.destroy()
		if _, cause, found := strings.Cut(state.Stderr, ErrPreload.Error()); found {
			return fmt.Errorf("%w%s", ErrPreload, cause)
		}
		// Tail may have lost the start of a long traceback.
		if exception := state.Stderr[strings.LastIndexByte(state.Stderr, '\n')+1:]; p.Python == "" && strings.Contains(state.Stderr, "\n  File \"") && !isSystemError(exception) {
			return fmt.Errorf("%w: %s", ErrInterpreter, exception)
		}
		if state.Stderr != "" {
			return errors.New(state.Stderr)
		}
	}
	return fmt.Errorf("a warm parent failed: %w", err)
}

// Work is what a pair runs: a main cell with or without a peer, or else a watched cell, which runs in the peer's jail.
type Work struct {
	Main, Peer *sandboxv1.Cell
	// Watcher makes Main a watched cell.
	Watcher *Watcher
	// MoreInput follows Main's own.
	MoreInput [][]byte
}

// run returns the results of the main cell and of each start of the peer. Every limit must be set.
func (p *Pair) run(ctx context.Context, work Work) (*sandboxv1.RunResponse, error) {
	main, peer, jails := work.Main, work.Peer, p.jails
	first := job{Cell: main, moreInput: work.MoreInput, reportBytes: mostReportBytes, hasPeer: peer != nil, lane: p.lane, watcher: work.Watcher}
	if work.Watcher != nil {
		first.reportBytes, jails, work.Watcher.unsent = mostWatchedBytes, jails[1:], nil
	}
	answers := []*answer{newAnswer(first, p.filter)}
	if peer != nil {
		answers = append(answers, newAnswer(job{Cell: peer, reportBytes: job{Cell: peer}.outputBytes(), lane: p.lane}, p.filter))
	}
	for i, answer := range answers {
		if !slices.Contains(jails[i].programs, answer.job.GetProgram()) {
			return nil, fmt.Errorf("%w: %q", ErrUnknownProgram, answer.job.GetProgram())
		}
	}

	p.needsRestart = true
	stop := context.AfterFunc(ctx, p.destroy)
	overdue := time.AfterFunc(time.Duration(main.GetLimits().GetWallSeconds()*float64(time.Second))+grace, p.destroy)
	err := p.exchange(jails, answers)
	intact := overdue.Stop()
	if !stop() {
		return nil, ctx.Err()
	}
	if !intact {
		return nil, errStarved
	}
	if err != nil {
		return nil, p.explain(err)
	}
	p.needsRestart = slices.ContainsFunc(answers, func(a *answer) bool { return !a.reusable })
	response := &sandboxv1.RunResponse{Main: answers[0].results[0]}
	if peer != nil {
		if answers[0].starvedBy(answers[1]) || answers[1].starvedBy(answers[0]) {
			return nil, errStarved
		}
		response.Peers = answers[1].results
	}
	return response, nil
}

func (p *Pair) exchange(jails []*jail, answers []*answer) error {
	for i, answer := range answers {
		if err := answer.job.send(jails[i].process); err != nil {
			return err
		}
	}
	if watcher := answers[0].job.watcher; watcher != nil {
		defer watcher.passOnStop(jails[0].process)()
	}
	if len(answers) == 1 {
		return p.receive(jails[0], answers[0])
	}
	// A peer with much to say would stall if its parent were not read meanwhile.
	peerDone := make(chan error, 1)
	go func() { peerDone <- p.receive(jails[1], answers[1]) }()
	return errors.Join(p.receive(jails[0], answers[0]), <-peerDone)
}

func (p *Pair) receive(jail *jail, answer *answer) error {
	err := answer.read(jail.frames)
	if err == nil {
		return nil
	}
	// The parent shares the cell's cgroup, and the kernel may pick it when the cell fills that.
	if jail.destroy().OutOfMemory {
		return answer.endOutOfMemory()
	}
	p.destroy()
	return err
}

// isSystemError reports whether the last line of a traceback is the kernel's refusal of a call.
func isSystemError(exception string) bool { return strings.Contains(exception, "[Errno ") }
