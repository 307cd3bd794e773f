package compat

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

// desk is a home folder and a scripted model, at which a test runs commands.
type desk struct {
	*testing.T
	values config.Values
	model  *scripted.Server
}

func newDesk(t *testing.T) desk {
	model := scripted.Start(scriptedReplies())
	t.Cleanup(model.Close)
	return desk{t, config.Values{"ASSAY_HOME": t.TempDir(), "LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}, model}
}

func (d desk) try(args ...string) (exit int, stdout, stderr string) {
	var out, errs strings.Builder
	exit = cli.Run(d.Context(), args, cli.Process{Stdout: &out, Stderr: &errs, Settings: meshtest.Settings(d, d.values)})
	return exit, out.String(), errs.String()
}

// assay runs a command that must succeed, and returns what it printed.
func (d desk) assay(args ...string) string {
	d.Helper()
	exit, stdout, stderr := d.try(args...)
	require.Zero(d, exit, "assay %s\n%s%s", args, stdout, stderr)
	return stdout
}

type run struct {
	ID, Kind, State, Verdict string
	Number                   json.Number
}

func (d desk) runs() []run {
	var page struct{ Runs []run }
	require.NoError(d, json.Unmarshal([]byte(d.assay("runs", "--json", "--limit", "1000")), &page))
	return page.Runs
}

// eachRelease runs a test on the folder of every saved release.
func eachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	folders, err := filepath.Glob("testdata/release-*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

func readFile(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	var from io.Reader = file
	if filepath.Ext(path) == ".gz" {
		from, err = gzip.NewReader(file)
		require.NoError(t, err)
	}
	content, err := io.ReadAll(from)
	require.NoError(t, err)
	return content
}

func readLines(t *testing.T, path string) []string {
	return strings.Split(strings.TrimSpace(string(readFile(t, path))), "\n")
}

// scriptedReplies takes each flow through its repairs, tools and revisions.
func scriptedReplies() scripted.Script {
	const right, wrong = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a * b"
	type replies = []scripted.Reply
	rule := func(when string, give ...scripted.Reply) scripted.Rule {
		return scripted.Rule{When: []string{when}, Replies: give}
	}
	call := func(name, key, value string) scripted.ToolCall {
		arguments, _ := json.Marshal(map[string]string{key: value})
		return scripted.ToolCall{Name: name, Arguments: string(arguments)}
	}
	knapsack := func(items string) scripted.Reply {
		return scripted.Code("import json\njson.dump({'selected': " + items + "}, open('solution.json', 'w'))")
	}
	return scripted.Table(
		rule("No more tool calls", scripted.Code(right)),
		rule("You may call", scripted.Reply{ToolCalls: []scripted.ToolCall{
			call("read_file", "path", "./starter.py"), call("read_file", "path", "absent.py"), {Name: "run_tests", Arguments: `{"code": 1}`},
			call("run_tests", "code", "No."), call("run_tests", "code", "def add(a, b):\n    return a - b"),
			call("run_tests", "code", "def add(a, b):\n    return a + b\nimport absent"), call("run_tests", "code", right), call("run_tests", "code", right),
		}}),
		rule("Write tests for", scripted.Code("assert add(1, 2) == 3\nassert add(0, 5) == 5")),
		rule("Find out why", scripted.Reply{Text: "Cause: it multiplies.\nFix:\n" + scripted.Code(right).Text + "Probe:\n" + scripted.Code("assert add(1, 2) == 3").Text}),
		rule("Fix a Python solution", scripted.Code(right)),
		rule("Review a Python solution", scripted.Reply{Text: `{"findings": [
			{"description": "It multiplies.", "severity": "high", "confidence": 0.9, "reproducer": "assert add(1, 2) == 3"},
			{"description": "It is slow.", "severity": "low", "confidence": 0.2, "reproducer": "assert add(...) == ..."},
			{"description": "It takes two.", "severity": "low", "confidence": 0.2, "reproducer": "assert add(1, 2, 3) == 6"}]}`}),
		rule("Revise a Python solution", scripted.Code(right)),
		rule("Halve a number", replies{
			scripted.Code("def halve(n):\n    return n / 2", "assert halve(4) == 2\nassert halve(5) == 2.5"),
			scripted.Code("half = lambda n: n // 2", "assert half(4) == 2\nx = 7\nassert half(x) == 3"),
			scripted.Code("def split(n):\n    if n % 2:\n        raise ValueError('odd')\n    return n // 2", "assert split(8) == 4"),
		}...),
		rule("This code failed", knapsack("[0]")),
		rule("This code works", knapsack("[0, 1]")),
		rule("solution.json", knapsack("[999]"), knapsack("[1]")),
		rule("", scripted.Code(wrong)),
	)
}
