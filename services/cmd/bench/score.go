package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/userfile"
)

// bruteForced is the HumanEval task whose few slow answers would outweigh all the rest.
const bruteForced = "HumanEval/129"

func (b *bench) measureScore(ctx context.Context) error {
	samples, err := b.chooseSamples(ctx)
	if err != nil {
		return err
	}
	c, err := b.newContest("humaneval", b.problems, samples, "--timeout", "3")
	if err != nil {
		return err
	}
	contenders := []*contender{c.peer(ctx, "openai/human-eval", "human_eval_peer.py"), c.score(ctx, "assay score, native", "native").aim("at least 4.5")}
	if b.hasDocker {
		// This builds the image, which happens once for each version of Assay.
		if _, err := timed(b.check(ctx, "docker")); err != nil {
			return err
		}
		contenders = append(contenders, c.score(ctx, "assay score, Docker", "docker").aim("at least 3.5"))
	}
	return c.run("HumanEval", append(contenders, c.peer(ctx, "a bare loop of forks", "fork_loop.py").aim("the limit"))...)
}

// chooseSamples returns the distinct samples that don't time out. Repeats would share an execution,
// and timeouts would measure the time limit.
func (b *bench) chooseSamples(ctx context.Context) ([]sample, error) {
	samples, err := readRows[sample](b.samples)
	if err != nil {
		return nil, fmt.Errorf("%w. Name a file of HumanEval samples with -samples", err)
	}
	samples = spread(distinct(slices.DeleteFunc(samples, func(s sample) bool { return s.TaskID == bruteForced })), b.limit)
	c, err := b.newContest("humaneval", b.problems, samples, "--timeout", "3")
	if err != nil {
		return nil, fmt.Errorf("%w. Name HumanEval's tasks with -problems", err)
	}
	note("finding which of %d distinct samples time out", len(samples))
	if err := warm(c.score(ctx, "assay", "native")); err != nil {
		return nil, err
	}
	samples, err = readRows[sample](c.results("assay"))
	return distinct(slices.DeleteFunc(samples, func(s sample) bool { return s.Result == "timed out" })), err
}

// ofReplies makes a contest of the code in raw replies, for the tasks whose ids start so.
func (b *bench) ofReplies(ctx context.Context, repliesName, tasksName, prefix string, flags ...string) (*contest, error) {
	replies, err := readRows[sample](filepath.Join(b.data, "replies", repliesName+".jsonl.gz"))
	if err != nil {
		return nil, err
	}
	tasks := filepath.Join(b.data, "tasks", tasksName+".jsonl.gz")
	samples, err := b.extracted(ctx, tasksName, tasks, slices.DeleteFunc(replies, func(s sample) bool { return !strings.HasPrefix(string(s.TaskID), prefix) }))
	if err != nil {
		return nil, err
	}
	return b.newContest(tasksName, tasks, samples, flags...)
}

func (b *bench) measurePrograms(ctx context.Context) error {
	c, err := b.ofReplies(ctx, "apps-stdio", "apps-stdio", "", "--timeout", "4")
	if err != nil {
		return err
	}
	return c.run("APPS", c.peer(ctx, "a bare loop of forks", "stdin_loop.py"), c.score(ctx, "assay score", "native").aim("at least 0.72"))
}

func (b *bench) measurePlus(ctx context.Context) error {
	for _, set := range []string{"HumanEval", "Mbpp"} {
		c, err := b.ofReplies(ctx, "qwen2.5-coder-7b", set+"Plus", set)
		if err != nil {
			return err
		}
		// Assay's expected values are cached by now.
		evalPlus := c.peer(ctx, "EvalPlus", "evalplus_peer.py")
		if err := warm(evalPlus); err != nil {
			return err
		}
		if err := c.run(set+"+", evalPlus, c.score(ctx, "assay score", "native").aim("at least 2")); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) measureLibraries(ctx context.Context) error {
	path := filepath.Join(b.data, "tasks/BigCodeBench.jsonl.gz")
	tasks, err := readRows[struct {
		ID       userfile.ID `json:"task_id"`
		Prompt   string      `json:"complete_prompt"`
		Solution string      `json:"canonical_solution"`
	}](path)
	if err != nil {
		return err
	}
	var samples []sample
	for five := range slices.Chunk(tasks, 5) {
		samples = append(samples, sample{TaskID: five[0].ID, Solution: five[0].Prompt + five[0].Solution})
	}
	c, err := b.newContest("bigcodebench", path, spread(samples, b.limit))
	if err != nil {
		return err
	}
	assay := c.score(ctx, "assay score", "native").aim("at least 2")
	note("installing BigCodeBench's packages")
	if err := warm(assay); err != nil {
		return err
	}
	return c.run("BigCodeBench's references", c.peer(ctx, "python -m unittest", "unittest_peer.py"), assay)
}

func (b *bench) measureSelection(ctx context.Context) error {
	samples, err := readRows[sample](filepath.Join(b.data, "samples/codegen16b.jsonl.gz"))
	if err != nil {
		return err
	}
	flags := []string{"--select", "confidence", "--generated-tests", filepath.Join(b.data, "samples/codegen16b-tests.jsonl.gz")}
	c, err := b.newContest("codegen", b.problems, samples, flags...)
	if err != nil {
		return err
	}
	// The model's tests name every task.
	c.tasks = b.problems
	contenders := []*contender{c.score(ctx, "assay score", "native")}
	if b.baseline != "" {
		older := *c
		older.bench = new(*b)
		older.assay, older.home = b.baseline, filepath.Join(b.dir, "baseline-home")
		contenders = []*contender{older.score(ctx, "the baseline", "native"), contenders[0].aim("at least 2")}
	}
	for _, each := range contenders {
		command := each.command
		each.command = func() *exec.Cmd {
			printing := command()
			// Its summary says how well it picks.
			printing.Stdout = os.Stderr
			return printing
		}
	}
	return c.run("--select confidence", contenders...)
}
