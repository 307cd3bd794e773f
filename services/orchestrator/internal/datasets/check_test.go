package datasets_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
)

func TestCheckFindsWhatWouldPoisonTraining(t *testing.T) {
	const (
		sound   = `{"id": "sound", "spec": "x", "reference": "def f(x): return -x", "hidden_tests": ["assert f(1) == -1", "assert f(2) == -2"]}` + "\n"
		program = `{"id": "program", "question": "x", "solutions": ["print(input())"], "input_output": {"inputs": ["1", "2"], "outputs": ["1", "2"]}}` + "\n"
		class   = `{"id": "class", "spec": "x", "reference": "class C:\n    n = 1\ndef g(): pass", "hidden_tests": ["assert C().n == 1", "assert C.n == 1"]}` + "\n"
	)
	gradetest.Folder(t, map[string]string{"tasks.jsonl": `{"id": "untested", "question": "x", "input_output": ""}
` + sound + `{"id": "fails", "spec": "x", "reference": "def f(x): return x", "hidden_tests": ["assert f(1) == -1", "assert f(2) == -2"]}
{"id": "silent", "question": "x", "input_output": {"inputs": ["1", "2"], "outputs": ["", ""]}}
{"id": "always-yes", "question": "x", "input_output": {"inputs": ["1", "2"], "outputs": ["YES", "YES"]}}
{"id": "always-7", "question": "x", "input_output": {"fn_name": "f", "inputs": [[1], [2]], "outputs": [[7], [7]]}}
{"id": "no-assert", "spec": "x", "reference": "def f(x): return x", "hidden_tests": "def test_f():\n    f(1)"}
{"id": "in-a-loop", "spec": "x", "reference": "def f(x): return [x % 2]", "hidden_tests": "want = [1]\nfor x in (1, 3):\n    assert f(x) == want"}
{"id": "random", "spec": "x", "reference": "import random\ndef f(x): return x if x > 1 else random.randrange(2)", "hidden_tests": ["assert f(1) == 1", "assert f(2) == 2"]}
` + program + class})
	exit, stdout, stderr := gradetest.Assay(t, meshtest.Settings(t, nil), "datasets", "check", "tasks.jsonl", "--out", "clean.jsonl", "--json")
	require.Equal(t, 1, exit, stderr)
	var report map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	named := func(finding string) (ids []string) {
		var faults []struct {
			ID string `json:"task_id"`
		}
		require.NoError(t, json.Unmarshal(report[finding], &faults))
		for _, fault := range faults {
			ids = append(ids, fault.ID)
		}
		return ids
	}
	require.Contains(t, named("failures"), "fails")
	require.Equal(t, []string{"untested"}, named("bad_rows"))
	require.ElementsMatch(t, []string{"silent", "always-yes", "always-7", "no-assert", "in-a-loop"}, named("trivial"))
	require.Equal(t, []string{"random"}, named("varying"))
	clean, err := os.ReadFile("clean.jsonl")
	require.NoError(t, err)
	require.Equal(t, sound+program+class, string(clean))
}

func TestALargeFileIsStreamedAndCanBeRemoved(t *testing.T) {
	var rows strings.Builder
	for i := range 60 {
		fmt.Fprintf(&rows, `{"id": %d, "spec": %q, "split": "s%d", "hidden_tests": "assert f() == %[1]d"}`+"\n", i, strings.Repeat("x", 100_000), i%2)
	}
	gradetest.Folder(t, map[string]string{"big.jsonl": rows.String() + "{\n", "samples.jsonl": `{"task_id": 41, "solution": "def f(): return 41"}`})
	settings := meshtest.Settings(t, nil)
	assay := func(wantExit int, line string) string {
		t.Helper()
		exit, stdout, stderr := gradetest.Assay(t, settings, strings.Fields(line)...)
		require.Equal(t, wantExit, exit, stderr)
		return stdout + stderr
	}
	require.Contains(t, assay(2, "datasets import big.jsonl"), "1 of 61 rows can't be used: --skip-bad-rows")
	scored := assay(0, "score samples.jsonl --dataset big.jsonl:s1 --skip-bad-rows --json")
	require.Regexp(t, `"passed": *1`, scored)
	require.Contains(t, scored, "skipped big.jsonl:61: not valid JSON")
	assay(0, "audit 1")
	require.Contains(t, assay(0, "datasets"), "big.jsonl:s1")

	assay(0, "datasets remove big.jsonl")
	require.NotContains(t, assay(0, "datasets"), "big.jsonl")
	require.Contains(t, assay(2, "datasets remove big.jsonl"), "no import has the name")
	require.Contains(t, assay(0, "datasets import big.jsonl --skip-bad-rows"), "60 tasks")
}
