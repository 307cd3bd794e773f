package studio_test

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestWithNoModelHomeSaysHowToSetOneAndRunsTheDemo(t *testing.T) {
	b := openTab(t, serve(t, nil).URL)
	b.visit("/interactive")
	b.press(".notice a", "Set one")
	b.see("#installation", "None set")
	b.see("#installation", "sqlite")
	b.see("#model", "LLM_BASE_URL")
	b.press("#demo button", "Run it")
	b.see(".notice", "Scripted replies")
	b.see(".answer", "hidden tests")
}

func TestATaskRunsThroughBothFlows(t *testing.T) {
	b := openTab(t, serve(t, model(t)).URL)
	b.visit("/humaneval")
	b.write("#query", "URL slug")
	b.seeCount(".finder-list a", 1)
	b.press(".finder-list a", "slugify")
	b.press("button", "Run both")
	b.see(".comparison", "Both passed. The verified flow took 3.0× the tokens")
	b.reload()
	b.see("#baseline .figures", "Model calls1")
	b.see("#verified .figures", "Model calls3")
	b.see("#verified .answer", "Passed the hidden tests at the first attempt")
	b.see(".matrix-suite", "Hidden tests")

	b.choose("#dataset", "mbpp+")
	b.see(".finder", "Not downloaded yet")
}

func TestHistoryFiltersPagesAndLeadsToARunsRecord(t *testing.T) {
	s := serve(t, model(t))
	b := openTab(t, s.URL)
	b.visit("/runs")
	b.see(".empty", "No runs yet")
	s.run("/v1/review", object{"code": mergeDraft, "spec": "Merge intervals."})
	for i := range 27 {
		s.run("/v1/check", object{"code": "def f(): return 0", "tests": fmt.Sprint("assert f() == ", i/24)})
	}
	b.reload()
	b.seeCount(".run-row", 25)
	b.press("button", "Older")
	b.seeCount(".run-row", 3)
	b.reload()
	b.press("button", "Newer")
	b.see(".run-row", "#28")
	b.choose("#verdict", "Rej")
	b.seeCount(".run-row", 4)
	b.press(".run-row", "#28")
	b.see(".answer.fail", "")
	assert.Equal(t, []string{"Failed"}, b.row("assert f() == 1"))

	b.visit("/runs?subject=nothing+like+it")
	b.press("a", "Clear the filters")
	b.see(".run-row", "#28")
	b.visit("/runs?kind=review")
	b.press(".run-row", "review")
	b.see(".card", "An interval inside another cuts the outer one short.")
	b.see(".hallmark", "Cured by the revision")
	b.see("#audit", "The record holds")
	b.press(".timeline summary", "Model call")
	b.see(".listing", "Review a Python solution")

	saved := filepath.Join(b.downloads(), "assay-run-1.zip")
	b.press("button", "Export")
	require.Eventually(t, func() bool {
		archive, err := zip.OpenReader(saved)
		return err == nil && len(archive.File) > 0 && archive.Close() == nil
	}, patience, 40*time.Millisecond)

	b.expect("/v1/runs/999")
	b.visit("/runs/999")
	b.see("[role=alert]", "999")
}

func TestARunCanBeCancelled(t *testing.T) {
	script, _ := held(model(t))
	b := openTab(t, serve(t, script).URL)
	b.ask(mergeQuestion, "")
	b.see(".lane", "Written")
	b.press("a", "The whole record")
	b.see(".timeline", "Model call")
	b.press("button", "Cancel run")
	b.see("dialog", "can never be resumed")
	b.press("dialog button", "Cancel it for good")
	b.see(".page-head", "Cancelled")
	b.see(".lane", "Not written")
}

func TestAnEvaluationShowsProgressAndLeadsToItsRuns(t *testing.T) {
	script, release := held(model(t))
	b := openTab(t, serve(t, script).URL)
	b.visit("/evals")
	b.write("#tasks", "3")
	b.press("button", "Count the calls")
	b.see("form", "6 trials, and 12 to 18 model calls")
	b.press("button", "Start")
	b.see(".progress", "of 6 trials")
	b.see(".run-state", "Running")
	release()
	b.see(".progress", "6 of 6 trials")
	b.see(".rate", "interval")
	b.see(".versus", "Paired test")
	b.see(".plot [role=img]", "Task success against tokens per trial. Baseline:")
	b.press("summary", "as files")
	b.see("button", "aggregate_metrics.csv")
	b.seeCount("a.trial", 6)
	b.press("a.trial", "")
	b.see(".answer", "hidden tests")
	b.press("a", "Parent run")
	b.press("button", "Audit this run")
	b.see("#audit", "The record holds")
	b.see(".timeline", "Trial")
}

func TestASearchShowsItsLineageAndFrontier(t *testing.T) {
	s := serve(t, model(t))
	b := openTab(t, s.URL)
	b.visit("/searches/" + s.search(8))
	b.seeCount("[role=treeitem]", 8)
	b.see(".plot [role=img]", "The best error so far")
	b.press("#frontier button", "")
	b.see("#candidate", "the widest gap between the line and the curve")
	b.focus("#lineage", "")
	b.keys(kb.Home)
	b.see("#candidate", "Code of c1")
	b.keys(kb.End)
	last := eval[string](b, `() => document.querySelector('[role=treeitem][aria-selected=true] .mono').textContent`)
	b.reload()
	b.see("#candidate h3", last)
	assert.NotEqual(t, "c1", last)

	b.visit("/searches")
	b.write("#candidates", "6")
	b.press("button", "Start")
	b.see(".figures", "6 of 6")
	b.see(".node", "best")

	folder := b.downloads()
	b.press("button", "Download the best program")
	require.Eventually(t, func() bool {
		saved, _ := filepath.Glob(filepath.Join(folder, "knapsack-c*.py"))
		program, _ := os.ReadFile(strings.Join(saved, ""))
		return strings.Contains(string(program), "solution.json")
	}, patience, 40*time.Millisecond)
}

func TestASearchStartsFromAProgramAndShowsEachEdit(t *testing.T) {
	program, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "programs", "knapsack.py"))
	require.NoError(t, err)
	sorted := strings.Replace(string(program), `problem["items"]`, `sorted(problem["items"], key=lambda item: item["weight"] / item["value"])`, 1)
	b := openTab(t, serve(t, scripted.Sequence(scripted.Code(sorted))).URL)
	b.visit("/searches")
	b.write("#program", string(program))
	b.write("#candidates", "2")
	b.press("button", "Start")
	b.see(".figures", "2 of 2")
	b.see(".figures", "Gain on the startvalue +319")
	b.see("#candidate del", `items = problem["items"]`)
	b.see("#candidate ins", "items = sorted(")
	if *screenshots != "" {
		shoot(t, b, []view{{"search-from-a-program", func(*tab) {}}})
	}
	b.visit(eval[string](b, `() => location.pathname`) + "?candidate=c2")
	b.see("#candidate", "The same program as c1")
}

func TestTheReferenceListsEveryRouteAndSendsARequest(t *testing.T) {
	b := openTab(t, serve(t, nil).URL)
	b.visit("/docs")
	b.seeCount(".operations > details", eval[int](b, `async () => Object.values((await (await fetch('/openapi.json')).json()).paths).flatMap(Object.keys).length`))
	b.write("#query", "/v1/check")
	b.seeCount(".operations > details:not([hidden])", 1)
	b.press("summary", "/v1/check")
	b.press("button", "Send")
	b.see(".reply", `"verdict": "VERDICT_ACCEPTED"`)
	b.press(".schema summary", "limits")
	b.see(".schema", "CPU time of the whole process tree")

	b.write("#query", "/watch")
	b.press("summary", "/watch")
	b.write("[name=run_id]", "1")
	b.press("button", "Send")
	b.see(".reply", "RUN_STATE_COMPLETED")

	for id, says := range map[string]string{"ScoreService_Score": `"samples":`, "ArtifactService_Replay": `"reproducible": true`, "AuditService_AuditExport": "VERDICT_ACCEPTED"} {
		b.visit("/docs?route=" + id + "#" + id)
		b.press("[open] button", "Send")
		b.see(".reply", "200 OK")
		b.see(".reply", says)
	}
}

func TestTheThemeFollowsTheSystemUntilItIsChosen(t *testing.T) {
	b := openTab(t, serve(t, nil).URL)
	isDark := func() bool {
		return eval[bool](b, `() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`)
	}
	b.visit("/")
	assert.False(t, isDark())
	b.prefer("dark")
	assert.True(t, isDark())
	b.press("#theme", "Switch to the light theme")
	assert.False(t, isDark())
	b.visit("/runs")
	assert.False(t, isDark())
	b.press("#theme", "Switch to the dark theme")
	assert.True(t, isDark())
	b.prefer("light")
	assert.False(t, isDark(), "choosing the system's theme goes back to following it")

	b.reload()
	b.keys(kb.Tab)
	b.see("a:focus", "Skip to the content")
}
