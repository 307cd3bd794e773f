package studio_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bytes"
	"encoding/json"

	"github.com/assay/assay/services/internal/testing/scripted"
)

func TestCodeIsCheckedWithNoModelAndEachFailureStandsAgainstItsOwnTest(t *testing.T) {
	b := openTab(t, serve(t, nil).URL)
	b.visit("/check")
	b.write("#code", "def pad(text):\n    return text + ' '")
	b.write("#tests", "assert pad('a') == 'a '\nassert pad('a   b') == 'a   b'")
	b.doubleClick("Check")
	b.see(".answer.fail", "1 of 2 tests passed")
	b.see(".answer", "out of the code’s reach")
	assert.Equal(t, []string{"Failed"}, b.row("'a   b'"))
	b.press(".matrix button", "test_code.py:2")
	assert.Contains(t, eval[string](b, `() => document.querySelector('.matrix-detail').innerText`), "pad('a   b') == 'a   b'")

	folder := t.TempDir()
	var paths []string
	for name, answer := range map[string]string{"test_one.py": "'a '", "test_two.py": "'b'"} {
		paths = append(paths, filepath.Join(folder, name))
		require.NoError(t, os.WriteFile(paths[len(paths)-1], []byte("\ufeffdef test_basic():\r\n    assert pad('a') == "+answer+"\r\n"), 0o644))
	}
	b.do(chromedp.SetUploadFiles("#tests-files", paths))
	b.press("button.primary", "Check")
	b.see(".run-foot", "of run 2")
	assert.Equal(t, []string{"Passed"}, b.row("test_basictest_one.py:1"))
	assert.Equal(t, []string{"Failed"}, b.row("test_basictest_two.py:1"))

	b.press("button", "Paste the tests instead")
	b.press("summary", "Language, assurance and packages")
	b.choose("#assurance", "Guarded")
	b.write("#code", "import os\n\ndef pid():\n    return os.getpid()")
	b.write("#tests", "from unittest import mock\n\ndef test_pid():\n    with mock.patch('os.getpid', return_value=-7):\n        assert pid() == -7")
	b.press("button.primary", "Check")
	b.see(".answer.pass", "Guarded: the code shared a process")

	b.write("#requirements", strings.Repeat("x\n", 1001))
	b.expect("400")
	b.press("button.primary", "Check")
	b.see("[role=alert]", "Requirements must contain no more than 1000")
}

func TestAReviewWithTwoTestFilesMarksEachTest(t *testing.T) {
	s := serve(t, model(t))
	id := s.run("/v1/review", object{"code": mergeDraft, "spec": "Merge intervals.", "tests": []object{
		{"path": "test_a.py", "content": []byte("assert merge([]) == []\nassert merge([(1, 9), (2, 3)]) == [(1, 9)]\n")},
		{"path": "test_b.py", "content": []byte("assert merge([(1, 2)]) == [(1, 2)]\n")},
	}})
	b := openTab(t, s.URL)
	b.visit("/runs/" + id)
	assert.Equal(t, []string{"Failed"}, b.row("(2, 3)]) == [(1, 9)]test_a.py:2"))
	assert.Equal(t, []string{"Passed"}, b.row("== [(1, 2)]test_b.py:1"))

	b.visit("/runs/" + s.run("/v1/check", object{"code": "def f(): return 0", "tests": "assert f() == 41\nassert f() == 0", "fail_fast": true}))
	b.press(".matrix-test:has(.blank) button", "")
	b.see(".matrix-detail", "not run")
	assert.NotContains(t, eval[string](b, `() => document.querySelector('.matrix-detail').innerText`), "41")
}

func TestAScoreListsItsFailedSamplesAndIsComparedWithAnother(t *testing.T) {
	s := serve(t, nil)
	s.score(slugifyReplies(t, 0)[0])
	b := openTab(t, s.URL)
	b.visit("/runs/" + s.score(slugifyReplies(t, 30)...))
	b.seeCount(".samples > li", 25)
	b.press(".pager button", "Next")
	b.seeCount(".samples > li", 6)
	b.press(".samples summary", "line 32AttributeError")
	b.see(".samples", "the same as sample 3")
	b.see(".samples .listing", "title.missing")
	b.choose("#sample-outcome", "Unusable")
	b.seeCount(".samples > li", 1)
	b.press(".samples summary", "slugify")
	b.see(".samples .listing", "I can't say.")
	b.write("#sample-task", "another")
	b.see("#failed-samples", "No sample matches")

	b.press("a", "Compare")
	b.choose("#reference", "#1")
	b.see(".versus", "run 2 (samples.jsonl) · samples against run 1 (samples.jsonl) · samples: −96.9 pt")
}

func TestARunIsPausedAndResumedWithMoreBudgetAndItsPageFollows(t *testing.T) {
	script, release := held(model(t))
	s := serve(t, script)
	id := s.start("/v1/evals", object{
		"dataset": object{"name": "builtin"}, "settings": object{"task_limit": 3, "modes": []string{"MODE_BASELINE"}, "concurrency": 1}, "options": object{"budget": object{"calls": 2}},
	})
	b := openTab(t, s.URL)
	b.visit("/runs/" + id)
	b.see(".timeline", "Trial")
	b.press("button", "Pause")
	b.see(".timeline", "Paused on request")
	release()
	b.press("button", "Resume")
	b.see(".budget", "2 used")
	b.press("button", "Resume with this budget")
	b.see("[role=alert]", "2 are used already")
	b.press("button", "Audit this run")
	b.see("#audit .hash", "")
	before := eval[string](b, `() => document.querySelector('#audit .hash').textContent`)

	b.write("#budget-calls", "3")
	b.press("button", "Resume with this budget")
	b.see(".timeline", "Completed")
	b.press("button", "Audit this run")
	b.until(`before => ![undefined, before].includes(document.querySelector('#audit .hash')?.textContent)`, before)
}

func TestAnExperimentOfTwoModelsStopsAtAnOutageAndComparesThem(t *testing.T) {
	answer := model(t)
	s := serve(t, func(request scripted.Request) scripted.Reply {
		if request.Model == "down" {
			return scripted.Reply{Status: http.StatusServiceUnavailable, Text: "the model is loading"}
		}
		request.Seed = nil
		return answer(request)
	})
	b := openTab(t, s.URL)
	b.visit("/evals")
	b.write("#tasks", "2")
	b.write("#models", "strong\nweak, down")
	b.focus("[name=Verified]", "")
	b.keys(" ")
	b.doubleClick("Start")
	b.see(".run-state", "2 of 6 trials have no outcome")
	b.see(".run-state", "the model is loading")
	b.see(".notice", "Not a result")

	b.press("button", "Finish without lost trials")
	b.press("dialog button", "Finish without them")
	b.see(".page-head", "Incomplete")
	b.see(".notice", "2 of 6 trials were lost")
	b.see("#pairs", "weak · baseline against strong · baseline: −100.0 pt")
	b.see("#pairs", "Paired test: p = 0.5")
	b.see(".estimate", "Unknown")

	// Only the experiment can be resumed, not one of its trials.
	b.press("a.trial:has(.open)", "")
	b.see(".run-state", "Go to its experiment")
	b.seeCount(".run-state button", 0)
	b.visit("/evals")
	b.seeCount(".run-row", 1)
}

func TestEstimatedTokensAreMarked(t *testing.T) {
	s := serve(t, nil)
	script := object{"candidate-0/write": "def slugify(title):\n    return title"}
	id := s.run("/v1/solve", object{"dataset": object{"name": "builtin"}, "task_id": "slugify", "mode": "MODE_BASELINE", "settings": object{"model": object{"script": script}}})
	b := openTab(t, s.URL)
	b.visit("/runs/" + id)
	b.see("main", "Tokens≈")
}

func TestAStoppedScoreOffersNoResume(t *testing.T) {
	s := serve(t, nil)
	sample := `{"task_id": "slugify", "solution": "import time\ntime.sleep(30)"}`
	body, err := json.Marshal(object{"dataset": object{"name": "builtin"}, "samples": object{"path": "samples.jsonl", "content": []byte(sample)}})
	require.NoError(t, err)
	reply, err := http.Post(s.URL+"/v1/score", "application/json", bytes.NewReader(body))
	require.NoError(t, err)
	b := openTab(t, s.URL)
	b.visit("/runs/1")
	b.see(".run-state", "Running")
	require.NoError(t, reply.Body.Close())
	b.see(".page-head", "Paused")
	assert.NotContains(t, eval[string](b, `() => [...document.querySelectorAll('button')].map(b => b.textContent).join()`), "Resume")
}
