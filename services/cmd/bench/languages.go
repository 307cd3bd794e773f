package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/services/internal/userfile"
)

var chosenLanguages = flag.String("languages", "cpp,go,java,javascript,rust,typescript", "the languages for -only languages and -only verdicts")

// What each data set's files call a language, and how much faster than its toolchain Assay should score it.
var (
	packNames   = map[string]string{"cpp": "cpp", "go": "go", "java": "java", "javascript": "js", "rust": "rust"}
	multiNames  = map[string]string{"javascript": "js", "rust": "rs", "typescript": "ts"}
	packTargets = map[string]string{"cpp": "at least 2", "go": "at least 2", "java": "at least 2"}
)

// toolchain is a language's own commands under bubblewrap, with the data sets' packages at hand.
func (c *contest) toolchain(ctx context.Context, language string) (*contender, error) {
	packages := filepath.Join(c.home, "bench-packages")
	fetch := exec.CommandContext(ctx, "sh", filepath.Join(c.dir, "peers/toolchain_packages.sh"))
	fetch.Dir, fetch.Err = packages, cmp.Or(fetch.Err, os.MkdirAll(packages, 0o700))
	if _, err := timed(fetch); err != nil {
		return nil, err
	}
	walls, path := []string{"--ro-bind", packages, packages}, "/usr/bin:/bin"
	// These two are often behind a version manager.
	for _, where := range [][]string{{"go", "env", "GOROOT"}, {"rustc", "--print", "sysroot"}} {
		output, err := exec.CommandContext(ctx, where[0], where[1:]...).Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where[0], err)
		}
		home := strings.TrimSpace(string(output))
		walls, path = append(walls, "--ro-bind", home, home), home+"/bin:"+path
	}
	settings, _ := filepath.Glob("/etc/java*")
	for _, folder := range append(settings, "/etc/alternatives") {
		walls = append(walls, "--ro-bind-try", folder, folder)
	}
	cache := filepath.Join(c.home, "bench-go-cache")
	for name, value := range map[string]string{
		"PATH": path, "PACKAGES": packages, "LANGUAGE_NAME": language, "GOCACHE": cache, "GOMODCACHE": packages + "/_modules", "GOPROXY": "off",
	} {
		walls = append(walls, "--setenv", name, value)
	}
	return c.peer(ctx, "the plain toolchain", "toolchain_peer.py", append(walls, "--bind", cache, cache)...), os.MkdirAll(cache, 0o700)
}

// pack makes a contest of one column of HumanEvalPack.
func (b *bench) pack(language, column string) (*contest, []sample, error) {
	path := filepath.Join(b.data, "tasks", "humanevalpack-"+packNames[language]+".jsonl.gz")
	tasks, err := readRows[map[string]string](path)
	if err != nil {
		return nil, nil, err
	}
	var samples []sample
	for _, task := range tasks {
		samples = append(samples, sample{TaskID: userfile.ID(task["task_id"]), Solution: task["prompt"] + task[column]})
	}
	samples = spread(samples, b.limit)
	c, err := b.newContest(language+"-"+column, path, samples)
	return c, samples, err
}

// measureLanguages scores HumanEvalPack's references. Each side has what all builds share, and no build of these sources.
func (b *bench) measureLanguages(ctx context.Context) error {
	for language := range strings.SplitSeq(*chosenLanguages, ",") {
		if packNames[language] == "" {
			continue
		}
		c, samples, err := b.pack(language, "canonical_solution")
		if err != nil {
			return err
		}
		plain, err := c.toolchain(ctx, language)
		if err != nil {
			return err
		}
		assay := c.score(ctx, "assay score", "native").aim(cmp.Or(packTargets[language], "at least 1"))
		all := samples
		for _, each := range []*contender{plain, assay} {
			command := each.command
			each.command = func() *exec.Cmd {
				fresh := command()
				fresh.Err = cmp.Or(fresh.Err, writeRows(c.samples, renewed(samples)))
				return fresh
			}
		}
		samples = all[:1]
		if err := warm(plain, assay); err != nil {
			return err
		}
		samples = all
		if err := c.run("HumanEvalPack's references in "+language, plain, assay); err != nil {
			return err
		}
	}
	return nil
}

// renewed returns the samples with a comment that no cache has seen.
func renewed(samples []sample) []sample {
	samples = slices.Clone(samples)
	for i := range samples {
		samples[i].Solution += fmt.Sprintf("\n// %d\n", time.Now().UnixNano())
	}
	return samples
}

// compareLanguages gives Assay and the plain toolchain HumanEvalPack's seeded bugs, and the code in a model's replies to MultiPL-E.
func (b *bench) compareLanguages(ctx context.Context) error {
	for language := range strings.SplitSeq(*chosenLanguages, ",") {
		compare := func(title string, c *contest, err error) error {
			if err != nil {
				return err
			}
			plain, err := c.toolchain(ctx, language)
			if err != nil {
				return err
			}
			return c.run(title+" in "+language, plain, c.score(ctx, "assay score", "native"))
		}
		if packNames[language] != "" {
			c, _, err := b.pack(language, "buggy_solution")
			if err := compare("Seeded bugs", c, err); err != nil {
				return err
			}
		}
		name := "multipl-e-" + cmp.Or(multiNames[language], language)
		// Assay has built these while it read the replies, so only the verdicts compare.
		c, err := b.ofReplies(ctx, name, name, "")
		if err := compare("MultiPL-E's replies", c, err); err != nil {
			return err
		}
	}
	return nil
}

const (
	caseCount = 100
	summing   = "#include <iostream>\n#include <numeric>\n#include <vector>\nint main() { int n; std::cin >> n; std::vector<long> all(n); " +
		"for (long &each : all) std::cin >> each; std::cout << std::accumulate(all.begin(), all.end(), 0L) << '\\n'; }\n"
)

// measureCases checks a new C++ program on many cases of stdin and stdout.
func (b *bench) measureCases(ctx context.Context) error {
	cases := filepath.Join(b.dir, "cases")
	err := os.Mkdir(cases, 0o700)
	for n := 1; n <= caseCount; n++ {
		name := filepath.Join(cases, fmt.Sprint(n))
		err = errors.Join(err, os.WriteFile(name+".in", fmt.Appendln(nil, n, strings.Repeat("7 ", n)), 0o600), os.WriteFile(name+".out", fmt.Appendln(nil, 7*n), 0o600))
	}
	withNewProgram := func(command *exec.Cmd) *exec.Cmd {
		command.Dir = b.dir
		command.Err = cmp.Or(command.Err, os.WriteFile(filepath.Join(b.dir, "sum.cpp"), []byte(renewed([]sample{{Solution: summing}})[0].Solution), 0o600))
		return command
	}
	loop := &contender{name: "a bare loop", command: func() *exec.Cmd {
		return withNewProgram(exec.CommandContext(ctx, "sh", "peers/cases_loop.sh", "sum.cpp", cases))
	}}
	assay := &contender{name: "assay check, cold start", command: func() *exec.Cmd {
		return withNewProgram(b.command(ctx, "native", "check", "sum.cpp", "--tests", cases))
	}}
	const rounds = 11
	if err := cmp.Or(err, warm(assay), race(rounds, []*contender{loop, assay})); err != nil {
		return err
	}
	fmt.Fprintf(b.table, "\nA C++ program on %d cases, median of %d\tSeconds\tTimes as long\tTarget\n", caseCount, rounds)
	fmt.Fprintf(b.table, "%s\t%.3f\t\t\n%s\t%.3f\t%.2f\tat most 1.5\n", loop.name, loop.median(), assay.name, assay.median(), assay.median()/loop.median())
	return nil
}
