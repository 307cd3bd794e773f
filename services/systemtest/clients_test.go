//go:build linux && long

package systemtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

// tool prepares another program, in a folder, with the server's key in its environment.
func tool(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(t, name), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "ASSAY_API_KEY="+apiKey)
	return cmd
}

// pythonWith returns the bin folder of a fresh virtual environment that has these packages.
func pythonWith(t *testing.T, packages ...string) string {
	dir := t.TempDir()
	run(t, tool(t, dir, "python3", "-m", "venv", dir))
	run(t, tool(t, testenv.Root(t), dir+"/bin/pip", append([]string{"install", "--quiet", "--no-compile"}, packages...)...))
	return dir + "/bin"
}

func TestClients(t *testing.T) {
	server := serve(t, config.Values{"ASSAY_API_KEYS": apiKey}).awaitReady(t)
	root, address := testenv.Root(t), server.ports.GRPC

	t.Run("Go", func(t *testing.T) {
		assert.Equal(t, "VERDICT_ACCEPTED\n", run(t, tool(t, root, "go", "run", "./gen/examples/go", address)))
	})
	t.Run("Python", func(t *testing.T) {
		python := pythonWith(t, "./gen/python") + "/python"
		assert.Equal(t, "VERDICT_ACCEPTED\n[1.0, 0.5, 0.0]\n", run(t, tool(t, root, python, "gen/examples/python/example.py", address)))
		assert.Equal(t, "[1.0, 0.0, None]\n", run(t, tool(t, root, python, "gen/examples/python/trl_reward.py", address)))
		assert.Equal(t, "True\n", run(t, tool(t, root, python, "gen/examples/python/run_code.py", server.url())))
		verl := tool(t, root, python, "gen/examples/python/verl_reward.py")
		verl.Env = append(verl.Env, "ASSAY_SERVER="+address)
		assert.Equal(t, "1.0\n0.0\n", run(t, verl))

		// Given a Python that is not there, the sandbox fails every rollout.
		broken := serve(t, config.Values{"ASSAY_SANDBOX": "native", "ASSAY_PYTHON": filepath.Join(t.TempDir(), "python")})
		run(t, tool(t, ".", python, "testdata/client_checks.py", address, broken.ports.GRPC))
	})
	t.Run("TypeScript", func(t *testing.T) {
		dir := t.TempDir()
		for _, folder := range []string{"ts", "examples/ts"} {
			require.NoError(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(root, "gen", folder))))
		}
		dir = filepath.Join(dir, "examples/ts")
		run(t, tool(t, dir, "npm", "install", "--no-audit", "--no-fund"))
		assert.Equal(t, "ACCEPTED\n", run(t, tool(t, dir, "npm", "start", "--silent", "--", address)))
	})
}

func TestGrpcurlCompletesACheck(t *testing.T) {
	server := serve(t, config.Values{"ASSAY_API_KEYS": apiKey}).awaitReady(t)
	assert.Contains(t, run(t, tool(t, ".", "grpcurl", "-plaintext", "-H", "authorization: Bearer "+apiKey,
		"-d", `{"code": "def f(): return 1", "tests": "assert f() == 1"}`,
		server.ports.GRPC, "assay.orchestrator.v1.CheckService/Check")), "VERDICT_ACCEPTED")
}

func TestSchemathesisFindsNoServerError(t *testing.T) {
	schemathesis := pythonWith(t, "schemathesis==4.32.5") + "/schemathesis"
	// With every data set at hand, no request starts a download.
	datasets := t.TempDir()
	require.NoError(t, os.CopyFS(datasets, os.DirFS(testenv.Data(t, "tasks"))))
	values := config.Values{"ASSAY_API_KEYS": apiKey, "ASSAY_DATASETS_DIR": datasets, "ASSAY_RATE_LIMIT": "0"}
	_, model := startModel(t, func(scripted.Request) scripted.Reply { return scripted.Code("def f():\n    return 1") })
	maps.Copy(values, model)
	// Made-up requirements are looked for in an empty folder, and at no registry.
	values["PIP_NO_INDEX"], values["PIP_FIND_LINKS"] = "1", t.TempDir()
	server := serve(t, values).awaitReady(t)
	// These routes answer an empty request by running a whole data set.
	for _, scope := range []string{
		"--exclude-path /v1/datasets/check --exclude-path /v1/evals --max-examples 50",
		"--include-path /v1/datasets/check --include-path /v1/evals --max-examples 5 --phases fuzzing",
	} {
		t.Log(run(t, tool(t, t.TempDir(), schemathesis, append([]string{
			"run", server.url() + "/openapi.json", "--url", server.url(), "--header", "Authorization: Bearer " + apiKey,
			"--checks", "not_a_server_error", "--seed", "1", "--request-timeout", "600", "--suppress-health-check", "all",
		}, strings.Fields(scope)...)...)))
	}
}

func TestRolloutsKeepUpWithScore(t *testing.T) {
	const count = 10_000
	python, tasks := pythonWith(t, "./gen/python")+"/python", readRows(t, humanEvalFile)
	var lines strings.Builder
	for i := range count {
		task := tasks[i%len(tasks)]
		if i%5 == 0 {
			task.Solution = "    raise NotImplementedError\n"
		}
		// No two are the same, so none shares an execution.
		require.NoError(t, json.NewEncoder(&lines).Encode(object{"task_id": task.TaskID, "completion": fmt.Sprintf("%s\nserial = %d\n", task.Solution, i)}))
	}
	samples := filepath.Join(t.TempDir(), "samples.jsonl")
	require.NoError(t, os.WriteFile(samples, []byte(lines.String()), 0o600))
	values := config.Values{"HUMANEVAL_CACHE_PATH": testenv.Data(t, humanEvalFile)}

	start := time.Now()
	var scored struct{ Passed int }
	require.NoError(t, json.Unmarshal([]byte(run(t, assay(t, values, "score", samples, "--json"))), &scored))
	scoring := time.Since(start)
	assert.Equal(t, count*4/5, scored.Passed)

	start = time.Now()
	rewarded := run(t, tool(t, ".", python, "testdata/rollouts.py", serve(t, values).awaitReady(t).ports.GRPC, samples))
	rewarding := time.Since(start)
	assert.Equal(t, fmt.Sprintln(scored.Passed), rewarded)
	t.Logf("score %.1f s, rollouts %.1f s: %.0f%% of its speed", scoring.Seconds(), rewarding.Seconds(), 100*scoring.Seconds()/rewarding.Seconds())
}
