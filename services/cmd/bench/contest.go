package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/userfile"
)

//go:embed peers/*.py peers/*.sh
var peers embed.FS

// A contest is some samples and their tasks, which Assay and others score in turn.
type contest struct {
	*bench
	// samples and tasks are files in the benchmark's folder.
	samples, tasks string
	flags          []string
	count          int
}

type sample struct {
	TaskID     userfile.ID `json:"task_id"`
	Completion string      `json:"completion,omitempty"`
	Solution   string      `json:"solution,omitempty"`
	Passed     bool        `json:"passed,omitempty"`
	Result     string      `json:"result,omitempty"`
}

// newContest writes the samples, and those tasks of a file that have any.
func (b *bench) newContest(name, tasksPath string, samples []sample, flags ...string) (*contest, error) {
	c := &contest{bench: b, samples: filepath.Join(b.dir, name+".jsonl"), tasks: filepath.Join(b.dir, name+"-tasks.jsonl"), flags: flags, count: len(samples)}
	sampled := map[string]bool{}
	for _, s := range samples {
		sampled[string(s.TaskID)] = true
	}
	return c, errors.Join(writeRows(c.samples, samples), keepTasks(tasksPath, c.tasks, sampled))
}

func (c *contest) results(name string) string {
	return c.samples + "." + strings.ReplaceAll(name, "/", " ")
}

// score is `assay score` with the native or the Docker sandbox.
func (c *contest) score(ctx context.Context, name, backend string) *contender {
	return &contender{name: name, command: func() *exec.Cmd {
		arguments := []string{"score", c.samples, "--dataset", c.tasks, "--workers", fmt.Sprint(c.workers), "--out", c.results(name)}
		return c.command(ctx, backend, append(arguments, c.flags...)...)
	}}
}

// peer runs one of the scripts in peers/ under bubblewrap, since none has walls of its own. It sees the
// system, the interpreter and Assay's packages read-only, and can write only to the benchmark's folder.
func (c *contest) peer(ctx context.Context, name, script string, moreWalls ...string) *contender {
	const whereabouts = "import sys; print(sys.executable, sys.base_prefix, sys.prefix, sep='\\n', end='')"
	answer, err := exec.CommandContext(ctx, c.python, "-c", whereabouts).Output()
	paths := strings.Split(string(answer), "\n")
	walls := []string{"--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"}
	walls = append(walls, "--bind", c.dir, c.dir, "--setenv", "ASSAY_HOME", c.home, "--setenv", "HOME", "/tmp")
	for _, path := range append([]string{"/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", filepath.Join(c.home, "sandbox")}, paths[1:]...) {
		walls = append(walls, "--ro-bind-try", path, path)
	}
	arguments := []string{paths[0], filepath.Join(c.dir, "peers", script), c.samples, c.tasks, fmt.Sprint(c.workers), c.results(name)}
	return &contender{name: name, command: func() *exec.Cmd {
		command := exec.CommandContext(ctx, "bwrap", slices.Concat(walls, moreWalls, arguments)...)
		command.Err = cmp.Or(command.Err, err)
		return command
	}}
}

// warm runs contenders once, so that they find their caches full.
func warm(contenders ...*contender) error {
	for _, c := range contenders {
		if _, err := timed(c.command()); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// run races the contenders, and prints how each stands to the first.
func (c *contest) run(title string, contenders ...*contender) error {
	note("%s: scoring %d samples each way", title, c.count)
	if err := race(c.rounds, contenders); err != nil {
		return err
	}
	fmt.Fprintf(c.table, "\n%s: %d samples, %d workers\tSeconds\tTimes as fast\tTarget\tPass\tVerdicts that differ\n", title, c.count, c.workers)
	first, err := readRows[sample](c.results(contenders[0].name))
	for _, each := range contenders {
		results, failure := readRows[sample](c.results(each.name))
		if err := cmp.Or(err, failure); err != nil || len(results) != c.count {
			return cmp.Or(err, fmt.Errorf("%s gave %d results, not %d", each.name, len(results), c.count))
		}
		passed, differing := 0, 0
		for i, result := range results {
			if result.Passed {
				passed++
			}
			if result.Passed != first[i].Passed {
				note("sample %d %s: %s passes it: %v, and %s: %v %.80s", i, result.TaskID, contenders[0].name, first[i].Passed, each.name, result.Passed, result.Result)
				differing++
			}
		}
		fmt.Fprintf(c.table, "%s\t%.2f\t%.2f\t%s\t%d\t%d\n", each.name, each.median(), contenders[0].median()/each.median(), each.target, passed, differing)
	}
	return c.table.Flush()
}

// extracted returns the code that Assay takes out of each distinct raw reply, so that peers can be given the same.
func (b *bench) extracted(ctx context.Context, name, tasksPath string, replies []sample) ([]sample, error) {
	replies = spread(distinct(replies), b.limit)
	c, err := b.newContest(name+"-replies", tasksPath, replies, "--extract", "--json")
	if err != nil {
		return nil, err
	}
	var summary struct {
		RunID string `json:"run_id"`
	}
	if err := outputOf(c.score(ctx, "assay", "native").command(), &summary); err != nil {
		return nil, err
	}
	folder := filepath.Join(b.dir, name+"-export")
	defer os.RemoveAll(folder)
	if _, err := timed(b.command(ctx, "native", "export", summary.RunID, "--out", folder)); err != nil {
		return nil, err
	}
	events, err := readRows[struct {
		Payload struct {
			Request struct{ Candidates []struct{ ID, Code string } }
		}
	}](filepath.Join(folder, "events.jsonl"))
	code := map[string]string{}
	for _, event := range events {
		for _, candidate := range event.Payload.Request.Candidates {
			code[candidate.ID] = candidate.Code
		}
	}
	var samples []sample
	for i, reply := range replies {
		if source := code[fmt.Sprint("sample-", i)]; source != "" {
			samples = append(samples, sample{TaskID: reply.TaskID, Solution: source})
		}
	}
	return distinct(samples), err
}

func distinct(samples []sample) []sample {
	var kept []sample
	seen := map[sample]bool{}
	for _, s := range samples {
		if bare := (sample{TaskID: s.TaskID, Completion: s.Completion, Solution: s.Solution}); !seen[bare] {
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
