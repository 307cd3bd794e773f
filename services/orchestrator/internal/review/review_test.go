package review_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

const (
	// buggy passes the visible test, and fails on negative numbers.
	buggy  = "def size(x):\n    return x\n"
	fixed  = "def size(x):\n    return abs(x)\n"
	secret = "8675309"
)

// desk is a folder to run commands in, with a scripted model.
type desk struct {
	t        *testing.T
	folder   string
	endpoint *scripted.Server
	settings *config.Settings
}

func newDesk(t *testing.T, script scripted.Script) *desk {
	d := &desk{t: t, folder: t.TempDir(), endpoint: scripted.Start(script)}
	t.Cleanup(d.endpoint.Close)
	d.settings = meshtest.Settings(t, config.Values{"LLM_BASE_URL": d.endpoint.URL, "LLM_MODEL": scripted.Model})
	return d
}

func (d *desk) file(name, text string) string {
	path := filepath.Join(d.folder, name)
	require.NoError(d.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// tasks writes a data set of this many tasks, which differ only in their number.
func (d *desk) tasks(count int) string {
	var rows strings.Builder
	for i := range count {
		require.NoError(d.t, json.NewEncoder(&rows).Encode(map[string]string{
			"task_id": fmt.Sprint("size/", i), "entry_point": "size", "canonical_solution": "    return max(x, -x)\n",
			"prompt": fmt.Sprintf("def size(x):\n    \"\"\"Task %02d. The distance of x from zero.\n    >>> size(2)\n    2\n    \"\"\"\n", i),
			"test":   "def check(candidate):\n    assert candidate(-" + secret + ") == " + secret + "\n",
		}))
	}
	return d.file("tasks.jsonl", rows.String())
}

func (d *desk) assay(args ...string) (code int, output string) {
	var stdout, stderr strings.Builder
	code = cli.Run(d.t.Context(), args, cli.Process{Stdout: &stdout, Stderr: &stderr, Settings: d.settings})
	if code > 1 {
		return code, stderr.String()
	}
	return code, stdout.String()
}

func (d *desk) result(result proto.Message, wantCode int, args ...string) *orchestratorv1.Run {
	code, output := d.assay(append(args, "--json")...)
	require.Equal(d.t, wantCode, code, output)
	run := &orchestratorv1.Run{}
	require.NoError(d.t, protojson.Unmarshal([]byte(output), run))
	require.NoError(d.t, run.GetResult().UnmarshalTo(result))
	return run
}

func (d *desk) review(wantCode int, flags ...string) *orchestratorv1.ReviewResult {
	result := &orchestratorv1.ReviewResult{}
	d.result(result, wantCode, append([]string{
		"review", d.file("sizes.py", buggy), "--spec", d.file("spec.md", "The distance of x from zero."),
		"--tests", d.file("test_sizes.py", "from sizes import size\n\ndef test_two():\n    assert size(2) == 2\n"),
	}, flags...)...)
	return result
}

func (d *desk) assertNothingLeaked() {
	for _, request := range d.endpoint.Requests() {
		assert.NotContains(d.t, string(request.Body), secret)
	}
}

func findings(reproducers ...string) scripted.Reply { return findingsAt("high", 0.6, reproducers...) }

func findingsAt(severity string, confidence float64, reproducers ...string) scripted.Reply {
	var all []string
	for _, reproducer := range reproducers {
		all = append(all, fmt.Sprintf(`{"description": "Negatives.", "severity": %q, "confidence": %g, "reproducer": %q}`, severity, confidence, reproducer))
	}
	return scripted.Reply{Text: `{"findings": [` + strings.Join(all, ",") + `]}`}
}

// The replies are scripted to have the study's shape. The executions, the rule and the counts are real.
func TestScriptedRepliesGiveTheStudysTable(t *testing.T) {
	var rules []scripted.Rule
	say := func(task int, prompt string, reply scripted.Reply) {
		rules = append(rules, scripted.Rule{When: []string{fmt.Sprintf("Task %02d", task), prompt}, Replies: []scripted.Reply{reply}})
	}
	for task, revision := range []string{fixed, buggy, "def size(x):\n    return -x if x < 0 else x\n"} {
		say(task, "Review a", findings("assert size(-1) == 1"))
		say(task, "Revise a", scripted.Code(revision))
	}
	say(0, "Complete", scripted.Code(buggy))
	say(1, "Complete", scripted.Code(buggy))
	say(3, "Review a", findingsAt("low", 1, ""))
	say(4, "Review a", findingsAt("high", 0.59, ""))
	d := newDesk(t, scripted.Table(append(rules,
		scripted.Rule{When: []string{"Review a"}, Replies: []scripted.Reply{findings()}},
		scripted.Rule{Replies: []scripted.Reply{scripted.Code(fixed)}})...))

	result := &orchestratorv1.EvalResult{}
	run := d.result(result, 0, "eval", "--dataset", d.tasks(12), "--modes", "reviewed", "--out", filepath.Join(d.folder, "out"))
	got := map[string]string{}
	for _, policy := range result.GetMetrics().GetPolicies() {
		for _, metric := range policy.GetMetrics() {
			got[policy.GetPolicy()+" "+metric.GetName()] = fmt.Sprintf("%g/%g", metric.GetNumerator(), metric.GetDenominator())
		}
	}
	assert.Subset(t, got, map[string]string{
		"tests accepted_failing_hidden":                 "2/12",
		"tests+review accepted_failing_hidden":          "0/9",
		"tests+review+revision accepted_failing_hidden": "1/12",
		"tests+review flags_confirmed":                  "2/3",
		"tests+review flags_unconfirmed":                "1/3",
		"tests+review+revision revisions_unchanged":     "1/3",
	})
	assert.EqualValues(t, 12+12+3, run.GetUsage().GetCalls())
	d.assertNothingLeaked()
}

func TestReproducersRunBeforeAndAfterTheRevision(t *testing.T) {
	d := newDesk(t, scripted.Sequence(findings(
		"from sizes import size\nassert size(-1) == 1", "assert size(-1) == 5", "assert size(3) == 3", "",
		"assert False", "assert size(", "assert size(1, 2) == 1", "assert size(1) == undefined", "assert other(1)", "assert size(...) == ...",
	), scripted.Code(fixed)))
	out := filepath.Join(d.folder, "revised.py")
	result := d.review(1, "--out", out)

	var got []string
	for _, found := range result.GetFindings() {
		got = append(got, fmt.Sprint(strings.TrimPrefix(found.GetReproduction().String(), "REPRODUCTION_"), " ", found.GetCured()))
	}
	assert.Equal(t, []string{"REPRODUCED true", "REPRODUCED false", "NOT_REPRODUCED false", "UNSPECIFIED false"}, got[:4])
	assert.Equal(t, strings.Repeat("INVALID false", 6), strings.Join(got[4:], ""))
	revised, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Equal(t, fixed, string(revised))
	assert.Contains(t, d.endpoint.Requests()[0].Prompt(), "def test_two", "the reviewer sees the visible tests")
}

func TestHowAReviewEnds(t *testing.T) {
	negative, prose := findings("assert size(-1) == 1"), scripted.Reply{Text: "Looks fine to me."}
	for name, c := range map[string]struct {
		replies []scripted.Reply
		flag    string
		code    int
		ending  string
	}{
		"an opinion flags by default":    {[]scripted.Reply{findings("")}, "--no-revision", 1, "FLAGGED"},
		"but not by the stricter rule":   {[]scripted.Reply{findings("", "assert size(1) == 1")}, "--require-reproduced", 0, "CLEAR"},
		"a revision that breaks a test":  {[]scripted.Reply{negative, scripted.Code("def size(x):\n    return -x")}, "--seed=1", 1, "REVISION_REFUSED"},
		"a revision that cures nothing":  {[]scripted.Reply{negative, scripted.Code("def size(x):\n    return +x")}, "--require-cured", 1, "REVISION_REFUSED"},
		"a revision of only the comment": {[]scripted.Reply{negative, scripted.Code("# Fine.\n" + buggy)}, "--seed=1", 1, "UNCHANGED"},
		"one retry of a malformed reply": {[]scripted.Reply{prose, findings()}, "--seed=1", 0, "CLEAR"},
		"and no second":                  {[]scripted.Reply{prose, prose}, "--seed=1", 1, "REVIEW_UNUSABLE"},
		"a tool that was not offered":    {[]scripted.Reply{{Text: findings().Text, ToolCalls: []scripted.ToolCall{{Name: "shell"}}}}, "--seed=1", 1, "REVIEW_UNUSABLE"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, scripted.Sequence(c.replies...))
			result := d.review(c.code, c.flag)
			assert.Equal(t, "REVIEW_ENDING_"+c.ending, result.GetEnding().String())
			assert.Len(t, d.endpoint.Requests(), len(c.replies))
			assert.EqualValues(t, len(c.replies), result.GetOutcome().GetReview().GetUsage().GetCalls()+result.GetOutcome().GetRevision().GetUsage().GetCalls())
		})
	}
}

func TestCodeThatFailsItsTestsIsNotReviewed(t *testing.T) {
	d := newDesk(t, scripted.Sequence(findings()))
	code, output := d.assay("review", d.file("a.py", buggy), "--spec", d.file("spec.md", "Distance."), "--tests", d.file("t.py", "assert size(-4) == 4"))
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "got -4")
	assert.Empty(t, d.endpoint.Requests())
}

func TestTestsImportTheCodeAndNotItsNamesakeInTheStandardLibrary(t *testing.T) {
	d := newDesk(t, scripted.Sequence(findings()))
	code, output := d.assay("review", d.file("statistics.py", "def mean(xs):\n    return 0\n"), "--spec", d.file("spec.md", "The mean."),
		"--tests", d.file("t.py", "from statistics import mean\nassert mean([2, 4]) == 3"))
	assert.Equal(t, 1, code, output)
}

func TestModelsAndRuleAreFrozenInTheSpec(t *testing.T) {
	d := newDesk(t, scripted.Sequence(findings()))
	d.settings = d.settings.With(config.Values{"LLM_MODEL": "", "LLM_TEMPERATURE": "0.25", "LLM_MAX_TOKENS": "77"})
	run := d.result(&orchestratorv1.ReviewResult{}, 0, "review", d.file("a.py", fixed), "--spec", d.file("spec.md", "Distance."), "--model", "named")
	spec := &orchestratorv1.ReviewSpec{}
	require.NoError(t, run.GetSpec().UnmarshalTo(spec))
	reviewer := spec.GetSettings().GetReviewer()
	assert.Equal(t, []any{"named", 0.25, int32(77), 0.6},
		[]any{reviewer.GetModel(), reviewer.GetTemperature(), reviewer.GetMaxTokens(), spec.GetSettings().GetRule().GetMinConfidence()})
}

func TestAChangeOfModelIsASystemFailure(t *testing.T) {
	other := scripted.Code(fixed)
	other.Variant = "other"
	d := newDesk(t, scripted.Sequence(scripted.Code(buggy), findings(""), other))
	code, output := d.assay("run", "size/0", "--dataset", d.tasks(1), "--mode", "reviewed")
	assert.Equal(t, 3, code)
	assert.Contains(t, output, "scripted-other")
}

func TestTheToolLoopStopsAtItsBudgetAndReadsOnlyPublicFiles(t *testing.T) {
	var tasks string
	call := func(name, key, value string) scripted.ToolCall {
		return scripted.ToolCall{Name: name, Arguments: fmt.Sprintf(`{%q: %q}`, key, value)}
	}
	d := newDesk(t, func(r scripted.Request) scripted.Reply {
		if len(r.Tools) == 0 {
			return scripted.Code(fixed)
		}
		return scripted.Reply{ToolCalls: []scripted.ToolCall{
			call("read_file", "path", "visible_tests.py"), call("read_file", "path", tasks), call("read_file", "path", "../hidden_tests.py"),
			call("run_tests", "code", "def size(x):\n    return 7"),
		}}
	})
	tasks = d.tasks(1)
	run := d.result(&orchestratorv1.SolveResult{}, 0, "run", "size/0", "--dataset", tasks, "--mode", "baseline", "--max-tool-calls", "5")

	assert.EqualValues(t, 3, run.GetUsage().GetCalls())
	last := d.endpoint.Requests()[2].Prompt()
	assert.Equal(t, []int{2, 1, 3}, []int{strings.Count(last, "No such file"), strings.Count(last, "0 of 1 visible tests passed"), strings.Count(last, "Not run")})
	assert.Contains(t, last, "Got: 7")
	d.assertNothingLeaked()
}

func TestExternalCommandsCodeAndReview(t *testing.T) {
	testenv.Program(t, "sh")
	d := newDesk(t, scripted.Sequence(findings()))
	seen := filepath.Join(d.folder, "seen")
	coder := d.file("coder.sh", `cat ./* >> "$1"; if grep -q Revise PROMPT.md; then printf '`+fixed+`'; else echo '    return x' >> solution.py; fi`)
	reviewer := d.file("reviewer.sh", `echo '`+findings("assert size(-1) == 1").Text+`'`)
	result := &orchestratorv1.ReviewResult{}
	d.result(result, 0, "run", "size/0", "--dataset", d.tasks(1), "--mode", "reviewed",
		"--coder-command", fmt.Sprintf("sh '%s' '%s'", coder, seen), "--reviewer-command", fmt.Sprintf("sh '%s'", reviewer))

	assert.True(t, result.GetUnsandboxed())
	assert.Equal(t, []bool{false, true}, []bool{result.GetOutcome().GetPassedHidden(), result.GetOutcome().GetRevisionPassedHidden()})
	assert.Empty(t, d.endpoint.Requests())
	files, err := os.ReadFile(seen)
	require.NoError(t, err)
	assert.Contains(t, string(files), "distance of x")
	assert.NotContains(t, string(files), secret)

	code, output := d.assay("run", "size/0", "--server", "127.0.0.1:1", "--coder-command", "sh")
	assert.Equal(t, 2, code)
	assert.Contains(t, output, "only its operator's")
}
