package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

// desk is a user's empty working folder and their settings.
type desk struct {
	*testing.T
	values config.Values
}

func newDesk(t *testing.T) desk {
	t.Chdir(t.TempDir())
	return desk{t, config.Values{"ASSAY_HOME": t.TempDir()}}
}

func (d desk) useModel(script scripted.Script) *scripted.Server {
	model := scripted.Start(script)
	d.Cleanup(model.Close)
	d.values["LLM_BASE_URL"], d.values["LLM_MODEL"] = model.URL, scripted.Model
	return model
}

// assay runs a command line that must end with the exit code.
func (d desk) assay(exit int, line string) (stdout, stderr string) {
	d.Helper()
	var out, errs strings.Builder
	got := cli.Run(context.Background(), strings.Fields(line), cli.Process{Stdout: &out, Stderr: &errs, Settings: meshtest.Settings(d, d.values)})
	require.Equal(d, exit, got, "assay %s\n%s%s", line, &out, &errs)
	return out.String(), errs.String()
}

func (d desk) write(name, content string) {
	require.NoError(d, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(d, os.WriteFile(name, []byte(content), 0o666))
}

func (d desk) read(name string) string {
	content, err := os.ReadFile(name)
	require.NoError(d, err)
	return string(content)
}

// edit changes a file until the test ends.
func (d desk) edit(name, old, replacement string) {
	before := d.read(name)
	require.Contains(d, before, old)
	d.write(name, strings.Replace(before, old, replacement, 1))
	d.Cleanup(func() { d.write(name, before) })
}

func (d desk) summary(folder string) *orchestratorv1.GetSearchResponse {
	search := &orchestratorv1.GetSearchResponse{}
	require.NoError(d, protojson.Unmarshal([]byte(d.read(filepath.Join(folder, "search.json"))), search))
	return search
}

func choosesItems(items ...int) scripted.Reply {
	list, _ := json.Marshal(items)
	return scripted.Code(fmt.Sprintf("open('solution.json', 'w').write('{\"selected\": %s}')", list))
}

func TestSearchWritesItsBestAndResumesOnlyItself(t *testing.T) {
	d := newDesk(t)
	_, stderr := d.assay(2, "search knapsack")
	require.Contains(t, stderr, "LLM_MODEL")
	require.NoDirExists(t, "search-knapsack")

	quota := scripted.Reply{Status: 429, ErrorCode: "insufficient_quota"}
	model := d.useModel(scripted.Sequence(choosesItems(0), quota, choosesItems(0, 1), choosesItems(1)))
	const command = "search knapsack --candidates 3 --drafts 1 --parallel 1"
	_, stderr = d.assay(3, command)
	require.Contains(t, stderr, "best so far: c1")
	require.Equal(t, `{"selected": [0]}`, d.read("search-knapsack/solution.json"))

	_, stderr = d.assay(2, "search knapsack --candidates 4 --drafts 1 --parallel 1 --out search-knapsack")
	require.Contains(t, stderr, "candidates")

	d.values["LLM_MAX_TOKENS"] = "777" // As if a new release had another default.
	stdout, _ := d.assay(0, command)
	require.Contains(t, stdout, "Lineage: c1 (draft) → c2 (improve)")
	require.Contains(t, d.read("search-knapsack/program.py"), "[0,1]")
	d.assay(0, "replay search-knapsack/record.json")
	d.assay(0, command+" --out search-knapsack")
	require.Len(t, model.Requests(), 4)

	d.assay(0, command)
	require.FileExists(t, "search-knapsack-2/record.json")
}

func TestSearchNamesAMistakeBeforeAnyModelCall(t *testing.T) {
	d := newDesk(t)
	model := d.useModel(scripted.Sequence(scripted.Code(`open("line.json", "w").write('{"slope": 1, "intercept": 0}')`)))
	d.assay(0, "new-problem mine")
	d.assay(2, "new-problem mine")
	_, stderr := d.assay(2, "search mine --out mine")
	require.Contains(t, stderr, "another --out")

	d.edit("mine/verifier.py", `"error": (error`, `"eror": (error`)
	_, stderr = d.assay(2, "search mine")
	require.Regexp(t, `problem.yaml:\d+: verifier.py never returns an observation "error"`, stderr)
	require.Empty(t, model.Requests())

	d.edit("mine/verifier.py", `"eror": (error`, `"error": (error / 0`)
	_, stderr = d.assay(3, "search mine --candidates 1")
	require.Regexp(t, `verifier.py:\d+: ZeroDivisionError`, stderr)
}

// follow writes the files that a page of the manual names and runs its commands. It counts the commands, and the files' lines.
func (d desk) follow(page []byte) (commands, lines int) {
	for _, block := range regexp.MustCompile("(?s)(?:`([\\w./]+)`\n\n)?```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		switch file, language, text := block[1], block[2], block[3]; {
		case language == "console":
			for _, exchange := range strings.Split(text, "$ assay ")[1:] {
				line, want, _ := strings.Cut(exchange, "\n")
				stdout, _ := d.assay(0, line)
				require.Equal(d, want, stdout)
				commands++
			}
		case language == "sh":
			for line := range strings.Lines(text) {
				d.assay(0, strings.TrimPrefix(line, "assay "))
				commands++
			}
		case file != "":
			d.write(file, text)
			lines += strings.Count(text, "\n")
		}
	}
	return commands, lines
}

func projectFile(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), filepath.FromSlash(name)))
	require.NoError(t, err)
	return content
}

func TestWriteAVerifierRunsAsWritten(t *testing.T) {
	page := projectFile(t, "docs/write-a-verifier.md")
	d := newDesk(t)
	d.useModel(scripted.Sequence(scripted.Code(`import json
json.dump({"order": [0, 2, 4, 1, 7, 5, 3, 6]}, open("tour.json", "w"))`)))
	commands, lines := d.follow(page)
	require.Equal(t, 4, commands)
	require.Less(t, lines, 40)
	require.Equal(t, "the best of 12 candidates is c1, with length = 24", d.summary("results").GetRun().GetMessage())
	require.FileExists(t, "results/tour.json")
}

func replaces(old, with string) scripted.Reply {
	return scripted.Reply{Text: fmt.Sprintf("<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", old, with)}
}

func TestComingFromOpenEvolveRunsAsWritten(t *testing.T) {
	page := projectFile(t, "docs/openevolve.md")
	d := newDesk(t)
	const line = "(i / (n - 1), 0.5)"
	model := d.useModel(scripted.Sequence(replaces(line, "i"), replaces(line, "(i, i)"), replaces(line, "(i % 3 / 2, i // 3 / 2)")))
	commands, lines := d.follow(page)
	require.Equal(t, 3, commands)
	require.Less(t, lines, 25)
	require.Len(t, model.Requests(), 30)
	search := d.summary("results")
	require.InDelta(t, 0.5-0.125, search.GetResult().GetFigures().GetDifferences()[0].GetMean().GetNumber(), 0)
	for _, candidate := range search.GetCandidates() {
		require.NotEqual(t, "the problem's verifier failed", candidate.GetReasons()[0])
	}
	require.Contains(t, d.read("results/best.diff"), "+    return [(i % 3 / 2, i // 3 / 2)")
}

func TestAOneLineEditImprovesTheNaiveKnapsack(t *testing.T) {
	program := string(projectFile(t, "examples/programs/knapsack.py"))
	const sorted = `items = sorted(problem["items"], key=lambda item: item["weight"] / item["value"])`
	d := newDesk(t)
	d.useModel(scripted.Sequence(replaces(`items = problem["items"]`, sorted)))
	d.write("naive.py", "\ufeff"+strings.ReplaceAll(program, "\n", "\r\n"))
	stdout, _ := d.assay(0, "search knapsack --from naive.py --candidates 1 --out results")
	require.Regexp(t, `Best: c1, value = 867\nStart: s1, value = \d+\nImprovement: value \+\d+ \(\+[\d.]+%\)`, stdout)
	require.Contains(t, stdout, "-items = problem[\"items\"]\n+"+sorted+"\n room")
	stdout, _ = d.assay(0, "replay results/record.json")
	require.Contains(t, stdout, "REPRODUCIBLE\n  knapsack: accepted, value = 867")
	d.assay(0, "verify results/solution.json --problem knapsack")
	d.assay(0, "audit 1")

	for content, why := range map[string]string{" \n": "it is empty", "# EVOLVE-BLOCK-START\n": "has no EVOLVE-BLOCK-END"} {
		d.write("bad.py", content)
		_, stderr := d.assay(2, "search knapsack --from bad.py")
		require.Regexp(t, "bad.py.*"+why, stderr)
	}
}

func TestAProblemsOwnStartGivesItsLanguage(t *testing.T) {
	testenv.Program(t, "node")
	d := newDesk(t)
	model := d.useModel(scripted.Sequence(replaces("slope: 1", "slope: 2")))
	d.assay(0, "new-problem mine")
	d.write("mine/initial_program.js", "require('fs').writeFileSync('line.json', JSON.stringify({slope: 1, intercept: 0}));\n")
	d.write("other.rb", "puts 1\n")
	for flags, why := range map[string]string{"--language python": "it is in JavaScript", "--from other.rb": "Ruby"} {
		_, stderr := d.assay(2, "search mine "+flags)
		require.Contains(t, stderr, why)
	}
	_, stderr := d.assay(2, "search speedup --language javascript")
	require.Contains(t, stderr, "a code artifact is a Python module")
	require.Empty(t, model.Requests())

	d.assay(0, "search mine --candidates 1 --out results")
	require.EqualValues(t, 1, d.summary("results").GetResult().GetFeasible())
	require.Contains(t, d.read("results/program.js"), "line.json")
	d.assay(0, "replay results/record.json")
}
