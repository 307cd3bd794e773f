package audit_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

// planted is a hidden assertion of slugify, with other spacing and quotes.
const planted = `assert  slugify( 'snake_case__name' )=='snake-case-name'`

func TestVerifiedRun(t *testing.T) {
	folder := newUser(t).export("run", "slugify", "--dataset", "builtin", "--candidates", "1")
	requireClean(t, folder)
	requireFound(t, folder, []tampering{
		{"edited reply", "candidate-0/write", replacing("```python\\nimport re", "```python\\nimport os, re"), "replies", "candidate-0/write", "answer.code"},
		{"edited reply and code", "repair-0/write", func(line string) string { return strings.ReplaceAll(line, "NFD", "NFKD") }, "settings", "repair-0/hidden", "candidates[0].code"},
		{"dropped event", "candidate-0/examples", dropping, "settings", "candidate-0/examples", "the record lacks it"},
		{"changed rule", "created", replacing("RULE_EXAMPLES", "RULE_AGREEMENT"), "settings", "select", "request.spec.rule"},
		{"changed decision", "verdict", replacing(`"selected_id":"repair-0"`, `"selected_id":"candidate-0"`), "verdicts", "verdict", "selected_id"},
		{"changed outcome", "candidate-0/hidden", replacing("VERDICT_REJECTED", "VERDICT_ACCEPTED"), "verdicts", "candidate-0/hidden", "its outcomes give"},
		{"changed result", "completed", replacing("ENDING_AFTER_REPAIR", "ENDING_FIRST_ATTEMPT"), "verdicts", "completed", "result.ending"},
		{"claimed to be sealed", "created", replacing(`"settings":{`, `"settings":{"sealed":true,`), "settings", "candidate-0/checks", "the record lacks it"},
		{"planted assertion", "repair-0/write", replacing(`"role":"user","content":"`, `"role":"user","content":"`+planted+`\n`), "leaks", "repair-0/write", "hidden_tests.py line 4"},
	})

	requireEveryEventMatters(t, folder)

	t.Run("edited copies and suites", func(t *testing.T) {
		forged := copyOf(t, folder)
		prompt, reply := "calls/0003-candidate-0-write.prompt.txt", "calls/0003-candidate-0-write.reply.txt"
		edit(t, filepath.Join(forged, prompt), func(text string) string { return text + planted })
		edit(t, filepath.Join(forged, reply), replacing("import re", "import os"))
		tasks, _ := fs.Glob(os.DirFS(forged), "tasks/*.json")
		edit(t, filepath.Join(forged, tasks[0]), replacing("NFD", "NFC"))
		result := auditFolder(t, forged)
		requireFinding(t, result, "leaks", prompt, "snake_case__name")
		requireFinding(t, result, "files", reply, "line 2")
		requireFinding(t, result, "files", tasks[0], "does not match the hash")
	})

	t.Run("saved again by other programs", func(t *testing.T) {
		saved := copyOf(t, folder)
		edit(t, filepath.Join(saved, "events.jsonl"), func(text string) string {
			var out bytes.Buffer
			for line := range strings.Lines(text) {
				var event map[string]any
				require.NoError(t, json.Unmarshal([]byte(line), &event))
				require.NoError(t, json.NewEncoder(&out).Encode(event))
			}
			return "\ufeff" + strings.ReplaceAll(out.String(), "\n", "\r\n")
		})
		edit(t, filepath.Join(saved, "README.md"), func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })
		requireClean(t, saved)
	})
}

func TestReviewedRun(t *testing.T) {
	folder := newUser(t).export("run", "slugify", "--dataset", "builtin", "--mode", "reviewed")
	requireClean(t, folder)
	requireFound(t, folder, []tampering{
		{"changed frozen rule", "created", replacing("SEVERITY_MEDIUM", "SEVERITY_HIGH"), "settings", "flag", "rule.min_severity"},
		{"changed applied rule", "flag", replacing(`"min_confidence":0.6`, `"min_confidence":0.9`), "verdicts", "flag", "flagged"},
		{"edited finding", "review", replacing(`\"severity\": \"medium\"`, `\"severity\": \"low\"`), "replies", "review", "severity"},
	})
}

func TestExperiment(t *testing.T) {
	u, results := newUser(t), t.TempDir()
	folder := u.export("eval", "--dataset", "builtin", "--tasks", "slugify,chunk", "--modes", "baseline,verified,reviewed", "--candidates", "1", "--out", results)
	requireClean(t, folder)
	trial := "trial/scripted/slugify/0/baseline/scored"
	requireFound(t, folder, []tampering{
		{"changed metric", "summary", replacing(`"denominator":2`, `"denominator":3`), "metrics", "summary", "metrics["},
		{"changed published metric", "completed", replacing(`"denominator":2`, `"denominator":3`), "metrics", "completed", "result.metrics"},
		{"changed trial", trial, replacing(`"trial":{`, `"trial":{"success":true,`), "metrics", trial, "trial.success"},
		{"dropped trial", trial, dropping, "settings", trial, "the record lacks it"},
	})

	t.Run("the folder of results", func(t *testing.T) {
		exit, stdout, stderr := u.assay("audit", results)
		require.Zero(t, exit, stdout+stderr)
		edit(t, filepath.Join(results, "aggregate_metrics.csv"), replacing(",0,", ",1,"))
		exit, stdout, _ = u.assay("audit", results)
		require.Equal(t, 1, exit)
		require.Contains(t, stdout, "files: aggregate_metrics.csv")
	})

	t.Run("edited table and lost child", func(t *testing.T) {
		forged := copyOf(t, folder)
		edit(t, filepath.Join(forged, "aggregate_metrics.csv"), replacing(",0,", ",1,"))
		children, _ := filepath.Glob(filepath.Join(forged, "children", "*-baseline-slugify"))
		require.NoError(t, os.RemoveAll(children[0]))
		result := auditFolder(t, forged)
		requireFinding(t, result, "files", "aggregate_metrics.csv", "the record gives")
		requireFinding(t, result, "chain", strings.TrimSuffix(trial, "/scored"), "is missing")
	})
}

func write(t *testing.T, name, content string) string {
	name = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	return name
}

func TestScore(t *testing.T) {
	var samples string
	for _, code := range []string{naiveSlugify, rightSlugify, naiveSlugify} {
		row, _ := json.Marshal(map[string]string{"task_id": "slugify", "completion": scripted.Code(code).Text})
		samples += string(row) + "\n"
	}
	folder := newUser(t).export("score", write(t, "samples.jsonl", samples), "--dataset", "builtin", "--extract", "--select", "confidence")
	requireClean(t, folder)
	requireFound(t, folder, []tampering{
		{"changed count", "completed", replacing(`"passed":1,`, `"passed":2,`), "metrics", "completed", "result.passed"},
		{"changed input of a metric", "metric/pass", replacing(`"passed":1`, `"passed":2`), "metrics", "metric/pass", "tasks[0].passed"},
		{"edited reply", "sample-1/extract", replacing("NFD", "NFC"), "replies", "sample-1/extract", "code"},
	})
	requireEveryEventMatters(t, folder)
}

func TestOtherFlowsAuditClean(t *testing.T) {
	tests := write(t, "tests.py", "assert slugify('Crème fraîche') == 'creme-fraiche'\n")
	code := write(t, "slug.py", naiveSlugify)
	for name, args := range map[string][]string{
		"check":  {"check", code, "--tests", tests},
		"ask":    {"ask", "Write slugify(title).", "--tests", tests},
		"review": {"review", code, "--spec", write(t, "spec.md", "Make a slug of a title.")},
		"search": {"search", "knapsack", "--candidates", "2", "--out", t.TempDir()},
		"verify": {"verify", filepath.Join(testenv.Root(t), "examples", "knapsack", "solution.json"), "--problem", "knapsack"},
		"tools":  {"run", "slugify", "--dataset", "builtin", "--mode", "baseline", "--coder", "tools"},
		"probes": {"run", "slugify", "--dataset", "builtin", "--candidates", "1", "--repair", "hypotheses", "--select", "confidence"},
		"budget": {"run", "slugify", "--dataset", "builtin", "--max-calls", "1"},
	} {
		t.Run(name, func(t *testing.T) { requireClean(t, newUser(t).export(args...)) })
	}
}

// download returns run 1 as a server exports it to an API key.
func (u *user) download() []byte {
	u.values["ASSAY_API_KEYS"] = "a-key-for-this-test-only"
	request, err := http.NewRequest(http.MethodGet, meshtest.Serve(u.t, u.values).URL+"/v1/runs/1/export.zip", nil)
	require.NoError(u.t, err)
	request.Header.Set("Authorization", "Bearer "+u.values["ASSAY_API_KEYS"])
	reply, err := http.DefaultClient.Do(request)
	require.NoError(u.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(u.t, err)
	return body
}

func TestAnExportWithoutItsHiddenTestsIsAuditedWithTheAuditorsOwn(t *testing.T) {
	u := newUser(t)
	u.export("run", "slugify", "--dataset", "builtin", "--mode", "baseline")
	body := u.download()
	archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	require.NoError(t, err, string(body))
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		require.NoError(t, err)
		require.NotContains(t, string(content), "creme-brulee", file.Name)
		require.NotContains(t, string(content), "unicodedata", file.Name)
	}
	folder, stranger := t.TempDir(), newUser(t)
	require.NoError(t, os.CopyFS(folder, archive))
	exit, stdout, _ := stranger.assay("audit", folder)
	require.Zero(t, exit, stdout)
	require.Regexp(t, `leaks +1 +0`, stdout)

	exit, stdout, _ = stranger.assay("audit", folder, "--head", strings.Fields(stdout)[len(strings.Fields(stdout))-1])
	require.Equal(t, 1, exit)
	require.Contains(t, stdout, "can't vouch")

	// A redacted event has no hash to hold it, but the steps after it do.
	editEvent(t, folder, "candidate-0/hidden", replacing(`"passed":`, `"passed":1`))
	exit, stdout, _ = stranger.assay("audit", folder)
	require.Equal(t, 1, exit)
	require.Contains(t, stdout, "FAILED")
}

func TestAnAuditWithNoCopyOfTheDataSetSaysWhatToDo(t *testing.T) {
	const row = `{"task_id": "T/0", "entry_point": "slugify", "prompt": "def slugify(title):\n", "test": "def check(f):\n    assert f('A b') == '%s'\n"}`
	tasks, u, stranger := write(t, "tasks.jsonl", fmt.Sprintf(row, "a-b")), newUser(t), newUser(t)
	u.export("run", "T/0", "--dataset", tasks, "--mode", "baseline")
	saved := write(t, "export.zip", string(u.download()))
	for _, args := range [][]string{{}, {"--dataset", write(t, "tasks.jsonl", fmt.Sprintf(row, "other"))}} {
		exit, stdout, _ := stranger.assay(append([]string{"audit", saved}, args...)...)
		require.Equal(t, 1, exit)
		require.Regexp(t, "(?s)--dataset.*UNVERIFIED", stdout)
	}
	exit, stdout, _ := stranger.assay("audit", saved, "--dataset", write(t, "renamed.jsonl", fmt.Sprintf(row, "a-b")))
	require.Zero(t, exit, stdout)
}

func TestBadInput(t *testing.T) {
	u := newUser(t)
	for want, args := range map[string][]string{
		"is not an export":      {"audit", t.TempDir()},
		"no such folder":        {"audit", "./nowhere"},
		"neither a folder":      {"audit", write(t, "notes.txt", "hello")},
		"no readable export.js": {"audit", filepath.Dir(write(t, "export.json", "{"))},
		"77":                    {"export", "77"},
	} {
		exit, _, stderr := u.assay(args...)
		require.Equal(t, 2, exit, stderr)
		require.Contains(t, stderr, want)
	}
}
