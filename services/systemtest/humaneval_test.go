//go:build linux && long

package systemtest

import (
	"compress/gzip"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh"
)

const humanEvalFile = "tasks/HumanEval.jsonl.gz"

// row is a task or a recorded reply.
type row struct {
	TaskID                   string `json:"task_id"`
	EntryPoint               string `json:"entry_point"`
	Solution                 string `json:"canonical_solution"`
	Prompt, Test, Completion string
}

func readRows(t *testing.T, name string) []row {
	file, err := os.Open(testenv.Data(t, name))
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	var rows []row
	for decoder := json.NewDecoder(text); decoder.More(); {
		var r row
		require.NoError(t, decoder.Decode(&r))
		rows = append(rows, r)
	}
	return rows
}

func squeeze(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), ""), `"`, "'")
}

// taskOf returns the index of the task that a prompt is about.
func taskOf(tasks []row, request scripted.Request) int {
	prompt := request.Prompt()
	return slices.IndexFunc(tasks, func(task row) bool { return strings.Contains(prompt, strings.TrimSpace(task.Prompt)) })
}

func isRepair(request scripted.Request) bool {
	return strings.Contains(request.Prompt(), "The solution:")
}

func TestOneProcessAndSevenGiveTheSameVerdicts(t *testing.T) {
	tasks, replies := readRows(t, humanEvalFile), map[string][]string{}
	for _, reply := range readRows(t, "replies/humaneval.jsonl.gz") {
		replies[reply.TaskID] = append(replies[reply.TaskID], reply.Completion)
	}
	solveAll := func(t *testing.T, start func(config.Values) *process) []outcome {
		// Drafts arrive in any order, so a task's all get its first recorded reply. Repairs get the next ones.
		var mu sync.Mutex
		repairs := map[string]int{}
		model, values := startModel(t, func(request scripted.Request) scripted.Reply {
			id := tasks[taskOf(tasks, request)].TaskID
			mu.Lock()
			defer mu.Unlock()
			if isRepair(request) {
				repairs[id]++
			}
			return scripted.Reply{Text: replies[id][repairs[id]%len(replies[id])]}
		})
		values["HUMANEVAL_CACHE_PATH"] = testenv.Data(t, humanEvalFile)
		gateway := start(values)

		outcomes := make([]outcome, len(tasks))
		var group errgroup.Group
		group.SetLimit(8)
		for i, task := range tasks {
			group.Go(func() error { return gateway.call("/verified/run", object{"task_id": task.TaskID}, &outcomes[i]) })
		}
		require.NoError(t, group.Wait())

		statuses := map[string]int{}
		for i := range outcomes {
			assertAudited(t, gateway, outcomes[i].Session.RunID)
			outcomes[i].Session.RunID = ""
			statuses[outcomes[i].Session.Status]++
		}
		for _, request := range model.Requests() {
			task := tasks[taskOf(tasks, request)]
			assertNoHiddenCall(t, gateway, task, request.Prompt(), replies[task.TaskID])
		}
		t.Logf("%v; %d tasks needed repair; %d prompts", statuses, len(repairs), len(model.Requests()))
		assert.NotEmpty(t, repairs)
		return outcomes
	}

	var one, seven []outcome
	t.Run("one process on SQLite", func(t *testing.T) {
		one = solveAll(t, func(values config.Values) *process { return serve(t, values).awaitReady(t) })
	})
	t.Run("seven on PostgreSQL", func(t *testing.T) {
		seven = solveAll(t, func(values config.Values) *process {
			values["ASSAY_DATABASE_URL"] = pgtest.URL(t)
			return startCluster(t, 1, values)[mesh.Gateway][0]
		})
	})
	require.Len(t, one, 164)
	assert.Equal(t, one, seven)
}

// assertAudited has the product check a run's chain, prompts and verdicts, and search its prompts for leaks.
func assertAudited(t *testing.T, gateway *process, runID string) {
	var reply struct {
		Audit struct {
			Verdict  string
			Findings []object
		}
	}
	require.NoError(t, gateway.call("/v1/runs/"+runID+"/audit", nil, &reply))
	assert.Equal(t, "VERDICT_ACCEPTED", reply.Audit.Verdict, "run %s: %v", runID, reply.Audit.Findings)
}

// assertNoHiddenCall looks for leaks without the product's help: a prompt may hold a call that the
// hidden tests make only if the task's public text or the model itself supplied it.
func assertNoHiddenCall(t *testing.T, gateway *process, task row, prompt string, replies []string) {
	var public struct {
		Task struct {
			Visible []string `json:"visible_tests"`
		}
	}
	require.NoError(t, gateway.call("/v1/datasets/humaneval/tasks/"+url.PathEscape(task.TaskID), nil, &public))
	known := squeeze(strings.Join(slices.Concat([]string{task.Prompt}, public.Task.Visible, replies), "\n"))
	prompt = squeeze(prompt)
	assert.NotContains(t, prompt, "candidate(", task.TaskID)
	for line := range strings.Lines(task.Test) {
		_, rest, _ := strings.Cut(squeeze(line), "candidate(")
		if arguments, _, compares := strings.Cut(rest, ")=="); compares && !strings.Contains(known, "("+arguments+")") {
			assert.NotContains(t, prompt, task.EntryPoint+"("+arguments+")", task.TaskID)
		}
	}
}
