//go:build long

package review_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/mesh/meshtest"
)

const seededTasks = 20

// TestARealModelReviewsSeededBugs measures the model in LLM_MODEL. It gives the reviewer no tests,
// so that every bug reaches it, and applies both rules to the same findings.
func TestARealModelReviewsSeededBugs(t *testing.T) {
	if os.Getenv("LLM_MODEL") == "" {
		t.Skip("LLM_MODEL names no model")
	}
	tasks, bugs := firstRows(t, "tasks/HumanEval.jsonl.gz"), firstRows(t, "samples/seeded-bugs.jsonl.gz")
	values := config.Values{"LLM_TIMEOUT": "2h", "LLM_CONCURRENT_CALLS": "40", "ASSAY_RUN_WORKERS": "40"}
	for _, name := range []string{"LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY"} {
		values[name] = os.Getenv(name)
	}
	server := meshtest.Serve(t, values)
	d := &desk{t: t, folder: t.TempDir(), settings: meshtest.Settings(t, nil)}

	var mu sync.Mutex
	var all sync.WaitGroup
	counts := map[string]int{}
	for i, task := range tasks {
		require.Equal(t, task["task_id"], bugs[i]["task_id"])
		// The seeded versions have no docstrings, so the correct ones must not either.
		correct := regexp.MustCompile(`(?s) *""".*?"""\n`).ReplaceAllString(task["prompt"], "") + task["canonical_solution"]
		spec := d.file(fmt.Sprintf("spec%d.md", i), task["prompt"])
		for kind, code := range map[string]string{"buggy": bugs[i]["completion"], "correct": correct} {
			path := d.file(fmt.Sprintf("%s%d.py", kind, i), code)
			all.Go(func() {
				_, output := d.assay("review", path, "--spec", spec, "--no-revision", "--temperature", "0", "--max-tokens", "200", "--server", server.Address, "--json")
				run, result := &orchestratorv1.Run{}, &orchestratorv1.ReviewResult{}
				if protojson.Unmarshal([]byte(output), run) != nil || run.GetResult().UnmarshalTo(result) != nil {
					t.Errorf("%s: %s", path, output)
				}
				t.Log(kind, i, run.GetMessage(), result.GetFindings())
				mu.Lock()
				defer mu.Unlock()
				counts[kind+" "+strings.TrimPrefix(result.GetEnding().String(), "REVIEW_ENDING_")]++
				if slices.ContainsFunc(result.GetFindings(), func(f *orchestratorv1.ReviewedFinding) bool {
					return f.GetFlagging() && f.GetReproduction() == orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED
				}) {
					counts[kind+" FLAGGED and reproduced"]++
				}
			})
		}
	}
	all.Wait()
	t.Log(counts)
}

func firstRows(t *testing.T, name string) []map[string]string {
	text, err := userfile.ReadText(testenv.Data(t, name))
	require.NoError(t, err)
	rows := make([]map[string]string, seededTasks)
	for i, line := range strings.Split(text, "\n")[:seededTasks] {
		require.NoError(t, json.Unmarshal([]byte(line), &rows[i]))
	}
	return rows
}
