package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// humanEval calls the reference harness. It refuses a file that leaves out a task, so it is given
// only the tasks that have samples.
const humanEval = `import sys
from human_eval.evaluation import evaluate_functional_correctness
evaluate_functional_correctness(sys.argv[1], [1], int(sys.argv[3]), 3.0, sys.argv[2])`

type sample struct {
	TaskID     string `json:"task_id"`
	Completion string `json:"completion"`
	Passed     bool   `json:"passed,omitempty"`
	Result     string `json:"result,omitempty"`
}

func (b *bench) scoreFiles() (samples, problems string) {
	return filepath.Join(b.dir, "samples.jsonl"), filepath.Join(b.dir, "problems.jsonl")
}

// score writes its results beside the samples, with the backend's name as a suffix.
func (b *bench) score(ctx context.Context, backend string) *exec.Cmd {
	samples, problems := b.scoreFiles()
	return b.command(ctx, backend, "score", samples, "--dataset", problems, "--workers", fmt.Sprint(b.workers), "--timeout", "3", "--out", samples+"."+backend)
}

// confinedPython runs a script under bubblewrap, since the reference harness has no walls of its own.
// It sees the system and the interpreter read-only, and can write only to the benchmark's folder.
func (b *bench) confinedPython(ctx context.Context, script string, arguments ...string) *exec.Cmd {
	const whereabouts = "import sys; print(sys.executable, sys.base_prefix, sys.prefix, sep='\\n', end='')"
	answer, err := exec.CommandContext(ctx, b.python, "-c", whereabouts).Output()
	paths := strings.Split(string(answer), "\n")
	walls := []string{"--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"}
	for _, path := range append([]string{"/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache"}, paths[1:]...) {
		walls = append(walls, "--ro-bind-try", path, path)
	}
	command := exec.CommandContext(ctx, "bwrap", slices.Concat(walls, []string{"--bind", b.dir, b.dir, paths[0], "-c", script}, arguments)...)
	command.Err = errors.Join(command.Err, err)
	return command
}

func (b *bench) measureScore(ctx context.Context) error {
	samples, problems := b.scoreFiles()
	chosen, err := b.chooseSamples(ctx)
	if err != nil {
		return err
	}

	var contenders []*contender
	_, err = timed(b.confinedPython(ctx, "import human_eval.evaluation"))
	hasReference := err == nil
	if hasReference {
		contenders = append(contenders, &contender{name: "openai/human-eval", command: func() *exec.Cmd {
			return b.confinedPython(ctx, humanEval, samples, problems, fmt.Sprint(b.workers))
		}})
	} else {
		note("leaving human-eval out, which needs bubblewrap, and BENCH_PYTHON set to an interpreter that has it: %v", err)
	}
	contenders = append(contenders, &contender{name: "assay score, native", target: "at least 2.5", command: func() *exec.Cmd { return b.score(ctx, "native") }})
	if b.hasDocker {
		// This builds the image, which happens once for each version of Assay.
		if _, err := timed(b.check(ctx, "docker")); err != nil {
			return err
		}
		contenders = append(contenders, &contender{name: "assay score, Docker", target: "at least 1", command: func() *exec.Cmd { return b.score(ctx, "docker") }})
	}
	note("scoring %d samples with each harness", len(chosen))
	if err := race(b.rounds, contenders); err != nil {
		return err
	}

	fmt.Fprintf(b.table, "\n%d distinct samples, %d workers\tSeconds\tTimes as fast\tTarget\tVerdicts that differ\n", len(chosen), b.workers)
	for i, c := range contenders {
		if !hasReference || i == 0 {
			fmt.Fprintf(b.table, "%s\t%.2f\t\t\t\n", c.name, c.median())
			continue
		}
		differing, err := differences(samples+"_results.jsonl", samples+[]string{".native", ".docker"}[i-1])
		if err != nil {
			return err
		}
		fmt.Fprintf(b.table, "%s\t%.2f\t%.2f\t%s\t%d\n", c.name, c.median(), contenders[0].median()/c.median(), c.target, differing)
	}
	return nil
}

// chooseSamples writes the distinct samples that don't time out, and their tasks. Repeats would
// share an execution, and timeouts would measure the time limit.
func (b *bench) chooseSamples(ctx context.Context) ([]sample, error) {
	samplesPath, problemsPath := b.scoreFiles()
	samples, err := readRows[sample](b.samples)
	if err != nil {
		return nil, fmt.Errorf("%w. Name a file of HumanEval samples with -samples", err)
	}
	problems, err := readRows[map[string]any](b.problems)
	if err != nil {
		return nil, fmt.Errorf("%w. Name HumanEval's tasks with -problems", err)
	}
	write := func(samples []sample) error {
		if err := writeRows(samplesPath, samples); err != nil {
			return err
		}
		return writeRows(problemsPath, slices.DeleteFunc(slices.Clone(problems), func(problem map[string]any) bool {
			return !slices.ContainsFunc(samples, func(s sample) bool { return s.TaskID == problem["task_id"] })
		}))
	}
	samples = spread(distinct(samples), b.limit)
	if err := write(samples); err != nil {
		return nil, err
	}
	note("finding which of %d distinct samples time out", len(samples))
	if _, err := timed(b.score(ctx, "native")); err != nil {
		return nil, err
	}
	if samples, err = readRows[sample](samplesPath + ".native"); err != nil {
		return nil, err
	}
	samples = distinct(slices.DeleteFunc(samples, func(s sample) bool { return s.Result == "timed out" }))
	return samples, write(samples)
}

func distinct(samples []sample) []sample {
	var kept []sample
	seen := map[sample]bool{}
	for _, s := range samples {
		if bare := (sample{TaskID: s.TaskID, Completion: s.Completion}); !seen[bare] {
			seen[bare] = true
			kept = append(kept, bare)
		}
	}
	return kept
}

func spread(samples []sample, limit int) []sample {
	if limit <= 0 || limit >= len(samples) {
		return samples
	}
	kept := make([]sample, limit)
	for i := range kept {
		kept[i] = samples[i*len(samples)/limit]
	}
	return kept
}

func differences(referencePath, path string) (int, error) {
	reference, err := readRows[sample](referencePath)
	if err != nil {
		return 0, err
	}
	results, err := readRows[sample](path)
	if err != nil {
		return 0, err
	}
	if len(results) != len(reference) {
		return 0, fmt.Errorf("%s has %d results, not %d", path, len(results), len(reference))
	}
	count := 0
	for i, result := range results {
		if result.Passed != reference[i].Passed {
			note("%s: human-eval says %.80q, and Assay %.80q", result.TaskID, reference[i].Result, result.Result)
			count++
		}
	}
	return count, nil
}

func readRows[Row any](path string) ([]Row, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var rows []Row
	for decoder := json.NewDecoder(source); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func writeRows[Row any](path string, rows []Row) error {
	var content bytes.Buffer
	for _, row := range rows {
		if err := json.NewEncoder(&content).Encode(row); err != nil {
			return err
		}
	}
	return os.WriteFile(path, content.Bytes(), 0o600)
}
