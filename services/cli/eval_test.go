package cli_test

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
)

// awkwardTasks has ids that a spreadsheet and a browser would act on.
const awkwardTasks = `{"task_id": "=1+1", "entry_point": "f", "prompt": "def f():\n    \"\"\"One.\"\"\"\n", "test": "def check(f):\n    assert f() == 1\n"}
{"task_id": "<img src=x>", "entry_point": "f", "prompt": "def f():\n    \"\"\"Two.\"\"\"\n", "test": "def check(f):\n    assert f() == 2\n"}
`

func returnsOne(scripted.Request) scripted.Reply { return scripted.Code("def f():\n    return 1") }

func (d desk) table(name string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(d.read(name))).ReadAll()
	require.NoError(d, err)
	return rows
}

func TestEvalWritesItsResultsAndResumesOnlyItself(t *testing.T) {
	d := newDesk(t)
	model := d.useModel(returnsOne)
	d.write("tasks.jsonl", awkwardTasks)
	const line = "eval --dataset tasks.jsonl --candidates 2 --k 1,5 --out out"

	plan, _ := d.assay(0, line+" --dry-run")
	assert.Contains(t, plan, "6 to 10 model calls")
	assert.Empty(t, model.Requests())
	assert.NoDirExists(t, "out")

	printed, _ := d.assay(0, line)
	assert.Regexp(t, `task success +50\.0%`, printed)
	assert.Regexp(t, `pass@5 +– +\[\d\]`, printed)
	assert.Len(t, model.Requests(), 6)
	assert.Contains(t, d.read("out/aggregate_metrics.csv"), "scripted,verified,,,task_success,0.5,")
	assert.Contains(t, d.read("out/aggregate_metrics.csv"), "scripted,verified,baseline,,call_overhead,2,")
	assert.Contains(t, d.read("out/per_task_metrics.csv"), "scripted,baseline,'=1+1,1,1,")
	assert.Len(t, d.table("out/per_task_metrics.csv"), 5)
	assert.Contains(t, d.read("out/report.html"), "&lt;img src=x&gt;")
	assert.NotContains(t, d.read("out/report.html"), "<img")
	assert.True(t, json.Valid([]byte(d.read("out/results.json"))))

	d.assay(0, "score out/samples-verified.jsonl --dataset tasks.jsonl --out scored.jsonl")
	assert.Regexp(t, `"passed": ?true.*\n.*"passed": ?false`, d.read("scored.jsonl"))

	report := d.read("out/report.html")
	d.write("out/report.html", "")
	d.assay(0, line+" --concurrency 1")
	assert.Len(t, model.Requests(), 6)
	assert.Equal(t, report, d.read("out/report.html"))

	_, refusal := d.assay(2, line+" --trials 2")
	assert.Contains(t, refusal, "trials was 1, and is now 2")
	d.edit("tasks.jsonl", "== 2", "== 3")
	_, refusal = d.assay(2, line)
	assert.Contains(t, refusal, "the dataset was")
}

func TestEvalPausesOnASpentQuotaAndTheSameCommandGoesOn(t *testing.T) {
	d := newDesk(t)
	var paid atomic.Bool
	model := d.useModel(func(request scripted.Request) scripted.Reply {
		if request.Index > 0 && !paid.Load() {
			return scripted.Reply{Status: http.StatusTooManyRequests, ErrorCode: "insufficient_quota"}
		}
		return returnsOne(request)
	})
	d.write("tasks.jsonl", awkwardTasks)
	const line = "eval --dataset tasks.jsonl --modes baseline --concurrency 1 --out out"
	_, message := d.assay(3, line)
	assert.Contains(t, message, "quota")
	assert.Contains(t, message, "1 of 2 trials are on record")
	listed, _ := d.assay(0, "runs --state paused")
	assert.Contains(t, listed, "scripted on tasks.jsonl")

	paid.Store(true)
	d.assay(0, line)
	assert.Len(t, model.Requests(), 3)
}

func TestEvalTakesItsSettingsFromAFile(t *testing.T) {
	d := newDesk(t)
	d.write("x.yaml", "\uFEFF# An experiment\r\ndataset: ' builtin '\r\nmodels: [1.10, other]\r\nmodes:\r\n  - baseline\r\ntask_limit: 3.0\r\ntrials: 7\r\n")
	plan, _ := d.assay(0, "eval --config x.yaml --trials 2 --dry-run --json")
	assert.Contains(t, plan, `"1.10"`)
	assert.Contains(t, plan, `"max_calls": 12`)

	for content, complaint := range map[string]string{
		"trials: 2\ntrails: 3\n":         `bad.yaml:2: "trails" is not a setting`,
		"task-limit: 2\ntask_limit: 3\n": `bad.yaml:2: "task_limit" is set twice`,
		"\ntrials: many\n":               `bad.yaml:2: trials can't be "many"`,
		"trials: [1, 2]\n":               "trials must be a plain value",
		"- trials\n":                     "one mapping",
		"modes: [sideways]\n":            `"sideways"`,
	} {
		d.write("bad.yaml", content)
		_, message := d.assay(2, "eval --config bad.yaml --dry-run")
		assert.Contains(t, message, complaint)
	}
}

func TestEvalOverwritesNobodyElsesResults(t *testing.T) {
	d := newDesk(t)
	d.write("out/report.html", "mine")
	d.assay(2, "eval --dataset builtin --models any --out out")
	assert.Equal(t, "mine", d.read("out/report.html"))
}

func TestModelsAndRunsAreCompared(t *testing.T) {
	d := newDesk(t)
	d.useModel(func(request scripted.Request) scripted.Reply {
		if request.Model == "weak" {
			return scripted.Code("def f():\n    return 0")
		}
		return returnsOne(request)
	})
	d.write("tasks.jsonl", awkwardTasks)
	printed, _ := d.assay(0, "eval --dataset tasks.jsonl --models strong,weak --modes baseline --out both")
	assert.Regexp(t, `weak against strong, baseline\n +success difference +-50\.0 pp`, printed)
	assert.Regexp(t, `cost usd per trial +unknown`, printed)
	assert.Regexp(t, `weak,baseline,baseline,,success_difference,-0.5,.*,strong\n`, d.read("both/aggregate_metrics.csv"))
	assert.Contains(t, d.read("both/aggregate_metrics.csv"), "cost_usd_per_trial,,,,,,unknown")
	assert.Contains(t, d.read("both/report.html"), "weak against strong, baseline")
	assert.NotContains(t, d.read("both/report.html"), "$0")

	d.assay(0, "eval --dataset tasks.jsonl --models weak --modes baseline --task-limit 1 --out weak")
	printed, _ = d.assay(0, "compare weak both")
	assert.Regexp(t, `Only 1 of the 2 tasks of run 1`, printed)
	assert.Regexp(t, `run 6 \(weak\) against run 1 \(strong\), baseline\n +success difference +-100\.0 pp`, printed)

	d.write("renamed.jsonl", awkwardTasks)
	d.assay(0, "score both/samples-baseline-1-strong.jsonl --dataset tasks.jsonl")
	d.assay(0, "score both/samples-baseline-2-weak.jsonl --dataset renamed.jsonl")
	printed, _ = d.assay(0, "compare 8 9")
	assert.Regexp(t, `success difference +\+50\.0 pp`, printed)

	d.write("changed.jsonl", strings.ReplaceAll(awkwardTasks, "==", "!="))
	d.assay(0, "score both/samples-baseline-2-weak.jsonl --dataset changed.jsonl")
	_, refusal := d.assay(2, "compare 8 10")
	assert.Contains(t, refusal, "no task in common")
	_, refusal = d.assay(2, "compare 1 2")
	assert.Contains(t, refusal, "only experiments and scores")
}

func TestAnOutageStopsEvalWithItsCause(t *testing.T) {
	d := newDesk(t)
	d.useModel(func(request scripted.Request) scripted.Reply {
		if request.Model == "down" {
			return scripted.Reply{Status: http.StatusBadRequest, Text: "out of order"}
		}
		return returnsOne(request)
	})
	d.write("tasks.jsonl", awkwardTasks)
	const line = "eval --dataset tasks.jsonl --models up,down --modes baseline --out out"
	for range 2 {
		_, message := d.assay(3, line)
		assert.Contains(t, message, "out of order")
		assert.NoFileExists(t, "out/report.html")
	}
	printed, _ := d.assay(0, line+" --finish-without-lost")
	assert.Contains(t, strings.Split(printed, "\n")[1], "Incomplete: 2 of 4 trials were lost")
	assert.Contains(t, d.table("out/aggregate_metrics.csv")[1][10], "Incomplete")
	d.assay(0, "audit out")
}

func TestEvalNamesABrokenTaskAndCountsGuardedPasses(t *testing.T) {
	d := newDesk(t)
	d.useModel(func(scripted.Request) scripted.Reply {
		return scripted.Code("import os\n\ndef f():\n    return os.getpid()")
	})
	d.write("tasks.jsonl", `{"task_id": "plain", "prompt": "def f():\n", "entry_point": "f", "test": "def check(f):\n    assert f() > 0\n"}
{"task_id": "mocked", "prompt": "def f():\n", "entry_point": "f", "test": "from unittest import mock\ndef check(f):\n    with mock.patch('os.getpid', return_value=-7):\n        assert f() == -7\n"}
{"task_id": "broken", "prompt": "def f():\n", "entry_point": "f", "test": "def check(f):\n    assert f( == 1\n"}
`)
	printed, _ := d.assay(0, "eval --dataset tasks.jsonl --modes baseline --assurance guarded --out out")
	assert.Regexp(t, `pass@1 +100\.0%`, printed)
	for _, report := range []string{printed, d.read("out/report.html"), d.read("out/aggregate_metrics.csv"), d.read("out/results.json")} {
		assert.Contains(t, report, "The task broken is left out of every figure")
		assert.Contains(t, report, "1 of 2 passes are guarded")
	}
	assert.Regexp(t, `"task_id":"mocked".*"assurance":"guarded"`, d.read("out/samples-baseline.jsonl"))
	d.assay(0, "audit out")

	printed, _ = d.assay(1, "run broken --dataset tasks.jsonl")
	assert.Contains(t, printed, "UNVERIFIED: the task is broken")
}
