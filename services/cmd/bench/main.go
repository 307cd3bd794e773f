// Bench measures a built assay beside what it replaces, in one run, and prints the ratios.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type bench struct {
	assay, baseline, python, data, home, samples, problems, image, backend string
	workers, limit, rounds, scale                                          int

	// dir holds the inputs, the outputs and the peers.
	dir   string
	table *tabwriter.Writer
	// hasDocker is whether `docker run` works here.
	hasDocker bool
}

func main() {
	data, _ := filepath.Abs(cmp.Or(os.Getenv("ASSAY_TEST_DATA"), "../shared/data"))
	b := &bench{data: data, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	flag.StringVar(&b.assay, "assay", "bin/assay", "the binary to measure")
	flag.StringVar(&b.baseline, "baseline", "", "an earlier binary, to measure selection against")
	flag.StringVar(&b.home, "home", "", "an ASSAY_HOME in which to keep packages between runs")
	flag.StringVar(&b.python, "python", cmp.Or(os.Getenv("BENCH_PYTHON"), "python3"), "an interpreter that has human-eval and EvalPlus installed, which native cells use too (BENCH_PYTHON)")
	flag.StringVar(&b.samples, "samples", filepath.Join(data, "samples/chat-models.jsonl.gz"), "HumanEval completions")
	flag.StringVar(&b.problems, "problems", filepath.Join(data, "tasks/HumanEval.jsonl.gz"), "HumanEval's tasks")
	flag.StringVar(&b.image, "image", cmp.Or(os.Getenv("ASSAY_DOCKER_BASE"), "python:3.11-slim"), "an image with Python (ASSAY_DOCKER_BASE)")
	flag.IntVar(&b.workers, "workers", 2, "workers for each harness")
	flag.IntVar(&b.limit, "limit", 0, "score at most this many samples, spread over the file")
	flag.IntVar(&b.rounds, "rounds", 1, "score this many times in turn, and keep each harness's median")
	flag.IntVar(&b.scale, "scale", 50000, "the larger number of samples for -only scale")
	flag.StringVar(&b.backend, "backend", "native", "the sandbox for -only scale")
	only := flag.String("only", "score,programs,plus,libraries,select,check,memory,scale", "what to measure")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only string) (err error) {
	measures := map[string]func(context.Context) error{
		"score": b.measureScore, "programs": b.measurePrograms, "plus": b.measurePlus, "libraries": b.measureLibraries,
		"select": b.measureSelection, "check": b.measureCheck, "memory": b.measureMemory, "scale": b.measureScale,
		"languages": b.measureLanguages, "verdicts": b.compareLanguages, "cases": b.measureCases,
	}
	names := strings.Split(only, ",")
	if slices.ContainsFunc(names, func(name string) bool { return measures[name] == nil }) || b.rounds < 1 {
		return fmt.Errorf("-only takes any of %s, and -rounds a number from 1", strings.Join(slices.Sorted(maps.Keys(measures)), ","))
	}
	if b.dir, err = os.MkdirTemp("", "assay-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.home = cmp.Or(b.home, filepath.Join(b.dir, "home"))
	// Commands run in dir.
	for _, path := range []*string{&b.assay, &b.baseline, &b.home, &b.problems} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	if err := errors.Join(err, os.CopyFS(b.dir, peers)); err != nil {
		return err
	}
	if _, err := timed(b.dockerRun(ctx)); err != nil {
		note("leaving Docker out: %v", err)
	} else {
		b.hasDocker = true
	}
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, name := range names {
		// A peer that is not installed costs only its own table.
		err = errors.Join(err, measures[name](ctx), b.table.Flush())
	}
	return err
}

// command runs assay away from the user's own settings and record.
func (b *bench) command(ctx context.Context, backend string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, b.assay, arguments...)
	python, _ := exec.LookPath(b.python)
	python, _ = filepath.Abs(python)
	command.Dir = b.dir
	command.Env = append(os.Environ(), "ASSAY_HOME="+b.home, "ASSAY_DATABASE_URL=", "DATABASE_URL=", "ASSAY_API_KEYS=",
		"ASSAY_SANDBOX="+backend, "ASSAY_PYTHON="+python, "ASSAY_DOCKER_BASE="+b.image)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = time.Minute
	return command
}

func (b *bench) dockerRun(ctx context.Context) *exec.Cmd {
	return exec.CommandContext(ctx, "docker", "run", "--rm", "--network=none", b.image, "python3", "-c", "pass")
}

func timed(command *exec.Cmd) (time.Duration, error) {
	var complaint bytes.Buffer
	command.Stderr = &complaint
	start := time.Now()
	if err := command.Run(); err != nil {
		last := complaint.Bytes()[max(0, complaint.Len()-600):]
		return 0, fmt.Errorf("%s: %w: %s", filepath.Base(command.Path), err, bytes.TrimSpace(last))
	}
	return time.Since(start), nil
}

// A contender is one way to do the work that is being measured.
type contender struct {
	name, target string
	command      func() *exec.Cmd
	times        []time.Duration
}

func (c *contender) aim(target string) *contender {
	c.target = target
	return c
}

// race runs the contenders in turn, so that a change in the machine's load falls on all alike.
func race(rounds int, contenders []*contender) error {
	for range rounds {
		for _, c := range contenders {
			// The kernel goes on clearing away the last command's namespaces after it has ended.
			time.Sleep(100 * time.Millisecond)
			elapsed, err := timed(c.command())
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.times = append(c.times, elapsed)
		}
	}
	return nil
}

func (c *contender) median() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}

func note(format string, arguments ...any) { fmt.Fprintf(os.Stderr, format+"\n", arguments...) }
