//go:build linux && long

package systemtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
)

func rowsIn[T any](t *testing.T, path string) (all []T) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, userfile.EachRow(path, content, func(row userfile.Row) error {
		all = append(all, *new(T))
		return row.Decode(&all[len(all)-1])
	}))
	return all
}

func TestTrainersGetTheRewardsThatScoreGives(t *testing.T) {
	bin := pythonWith(t, "./gen/python", "pyarrow", "requests")
	run(t, tool(t, ".", bin+"/pip", "install", "--quiet", "--no-compile", "--no-deps", "trl==1.20.0", "verl==0.9.1"))
	tasks, dir := testenv.Data(t, "tasks/verl-code-r1.parquet"), t.TempDir()
	rows := rowsIn[struct {
		TaskID string `json:"task_id"`
		Extra  struct {
			Index     int
			Reference string
		} `json:"extra_info"`
	}](t, tasks)
	// Every 50th row is answered with its own reference, and with the next row's.
	var samples strings.Builder
	for i := 0; i+1 < len(rows); i += 50 {
		for _, from := range rows[i : i+2] {
			require.NoError(t, json.NewEncoder(&samples).Encode(object{
				"row": i, "task_id": cmp.Or(rows[i].TaskID, fmt.Sprint(rows[i].Extra.Index)), "solution": "```python\n" + from.Extra.Reference + "\n```",
			}))
		}
	}
	require.NoError(t, os.WriteFile(dir+"/samples.jsonl", []byte(samples.String()), 0o600))
	run(t, assay(t, nil, "score", dir+"/samples.jsonl", "--dataset", tasks, "--extract", "--out", dir+"/out.jsonl"))
	var want []float64
	for _, row := range rowsIn[struct{ Passed bool }](t, dir+"/out.jsonl") {
		want = append(want, map[bool]float64{true: 1}[row.Passed])
	}
	require.Subset(t, want, []float64{0, 1})

	server := serve(t, nil).awaitReady(t)
	trainers := tool(t, ".", bin+"/python", "testdata/trainers.py", tasks, dir+"/samples.jsonl", server.url()+"/run_code")
	trainers.Env = append(trainers.Env, "ASSAY_SERVER="+server.ports.GRPC)
	var got struct{ TRL, Verl, Fusion []float64 }
	require.NoError(t, json.Unmarshal([]byte(run(t, trainers)), &got))
	assert.Equal(t, want, got.TRL)
	assert.Equal(t, want, got.Verl)
	assert.Equal(t, []float64{1, 0.5, 1}, got.Fusion)
}

func TestLiveCodeBenchAnswersPassTheirPublicTests(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.jsonl")
	run(t, assay(t, nil, "score", testenv.Data(t, "samples/livecodebench-o1-mini.json.gz"), "--dataset", testenv.Data(t, "tasks/livecodebench-public.jsonl.gz"), "--out", out))
	passed := 0
	for _, row := range rowsIn[struct{ Graded, Passed bool }](t, out) {
		if row.Graded && row.Passed {
			passed++
		}
	}
	require.GreaterOrEqual(t, passed, 602-3)
}

func TestTrainingSetsReferencesPass(t *testing.T) {
	for file, least := range map[string]int{"LeetCodeDataset-test.jsonl.gz": 224, "kodcode.json.gz": 31, "verl-code-r1.parquet": 691} {
		out, _ := assay(t, nil, "datasets", "check", testenv.Data(t, "tasks/"+file), "--references-only", "--json").Output() // It exits 1 if any fails.
		var report struct{ Passed int }
		require.NoError(t, json.Unmarshal(out, &report))
		assert.GreaterOrEqual(t, report.Passed, least, file)
	}
}

func TestAScoreKilledThreeTimes(t *testing.T) {
	const count = 40
	dir := t.TempDir()
	var samples string
	for i := range count {
		samples += fmt.Sprintf(`{"task_id": "t", "solution": "import time\ntime.sleep(0.2)\ndef f(): return %d %% 2"}`+"\n", i)
	}
	require.NoError(t, os.WriteFile(dir+"/samples.jsonl", []byte(samples), 0o600))
	require.NoError(t, os.WriteFile(dir+"/tasks.jsonl", []byte(`{"id": "t", "spec": "x", "hidden_tests": "assert f() == 1"}`), 0o600))
	values := config.Values{"ASSAY_HOME": t.TempDir()}
	args := []string{"score", dir + "/samples.jsonl", "--dataset", dir + "/tasks.jsonl", "--workers", "2", "--out", dir + "/out.jsonl"}
	written := 0
	for range 3 {
		cmd := assay(t, values, args...)
		require.NoError(t, cmd.Start())
		before := written
		require.Eventually(t, func() bool {
			partial, _ := os.ReadFile(dir + "/out.jsonl.partial")
			written = strings.Count(string(partial), "\n")
			return written >= before+4
		}, 5*time.Minute, 10*time.Millisecond)
		require.NoError(t, cmd.Process.Kill())
		require.Error(t, cmd.Wait())
	}
	said, err := assay(t, values, args...).CombinedOutput()
	require.NoError(t, err, string(said))
	var kept int
	_, note, _ := strings.Cut(string(said), "went on with run 1, which had the results of ")
	_, err = fmt.Sscan(note, &kept)
	require.NoError(t, err, string(said))
	require.GreaterOrEqual(t, kept, written, "a row that was written was run again")
	run(t, assay(t, values, "audit", "1"))

	continued, err := os.ReadFile(dir + "/out.jsonl")
	require.NoError(t, err)
	run(t, assay(t, nil, args...))
	undisturbed, err := os.ReadFile(dir + "/out.jsonl")
	require.NoError(t, err)
	require.Equal(t, string(undisturbed), string(continued))
	require.Equal(t, count, strings.Count(string(continued), "\n"))
}
