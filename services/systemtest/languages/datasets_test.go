//go:build long

package languages

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
)

// TestDataSets scores the first task of each file. `make bench` compares them whole with the plain toolchains.
func TestDataSets(t *testing.T) {
	first := func(t *testing.T, name string) (row map[string]string) {
		text, err := userfile.ReadText(testenv.Data(t, name+".jsonl.gz"))
		require.NoError(t, err)
		require.NoError(t, json.NewDecoder(strings.NewReader(text)).Decode(&row))
		return row
	}
	score := func(t *testing.T, name, flags, id string, completions ...string) (passed []bool) {
		var samples strings.Builder
		for _, completion := range completions {
			require.NoError(t, json.NewEncoder(&samples).Encode(map[string]string{"task_id": id, "completion": completion}))
		}
		dataset := testenv.Data(t, "tasks/"+name+".jsonl.gz")
		commandIn(t, lastingHome(t), map[string]string{"samples.jsonl": samples.String()})(0, "score samples.jsonl --out out.jsonl "+flags+" --dataset "+dataset)
		text, err := userfile.ReadText("out.jsonl")
		require.NoError(t, err)
		for line := range strings.Lines(text) {
			var row struct{ Passed bool }
			require.NoError(t, json.Unmarshal([]byte(line), &row))
			passed = append(passed, row.Passed)
		}
		return passed
	}
	for short, name := range map[string]string{"cpp": "cpp", "go": "go", "java": "java", "js": "javascript", "rust": "rust"} {
		t.Run("humanevalpack-"+short, func(t *testing.T) {
			need(t, name)
			task := first(t, "tasks/humanevalpack-"+short)
			assert.Equal(t, []bool{true, false}, score(t, "humanevalpack-"+short, "", task["task_id"], task["canonical_solution"], task["buggy_solution"]))
		})
	}
	for short, name := range map[string]string{"cpp": "cpp", "go": "go", "java": "java", "js": "javascript", "rs": "rust", "ts": "typescript"} {
		t.Run("multipl-e-"+short, func(t *testing.T) {
			need(t, name)
			reply := first(t, "replies/multipl-e-"+short)
			assert.Equal(t, []bool{true, false}, score(t, "multipl-e-"+short, "--extract", reply["task_id"], reply["completion"], "    return false;\n"))
		})
	}
}
