package cli_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
)

func TestTheDemoNeedsNoModelAndLeavesARecord(t *testing.T) {
	d := newDesk(t)
	printed, _ := d.assay(0, "demo")
	assert.Regexp(t, `(?s)scripted.*REJECTED.*at the first attempt.*after 1 round of repair.*cheat.*REJECTED`, printed)

	listed, _ := d.assay(0, "runs --kind verified --verdict accepted --limit 1")
	assert.Contains(t, listed, "merge_intervals")
	assert.Contains(t, listed, "--page")

	shown, _ := d.assay(0, "show 3 --full")
	assert.Contains(t, shown, "scripted answered")
	assert.Contains(t, shown, "The old code changed its input")
	d.assay(0, "audit 3")

	whole, _ := d.assay(0, "show 3 --json")
	var record struct {
		Run struct {
			EventCount int `json:"event_count"`
		}
		Events []any
	}
	require.NoError(t, json.Unmarshal([]byte(whole), &record))
	assert.Len(t, record.Events, record.Run.EventCount)
}

func TestRunTellsVerdictsBadInputAndSystemFailuresApart(t *testing.T) {
	d := newDesk(t)
	d.write("tasks.jsonl", `{"task_id": "1", "entry_point": "f", "prompt": "def f():\n    \"\"\"One.\"\"\"\n", "test": "def check(f):\n    assert f() == 1\n"}`)
	const line = "run 1 --dataset tasks.jsonl --mode baseline"
	_, message := d.assay(2, line)
	assert.Contains(t, message, "LLM_MODEL")

	model := d.useModel(scripted.Sequence(
		scripted.Code("def f():\n    return '\x1b[2J'"),
		scripted.Reply{Status: http.StatusUnauthorized},
		scripted.Code("def f():\n    return 1"),
	))
	printed, _ := d.assay(1, line)
	assert.Contains(t, printed, "REJECTED")
	assert.NotContains(t, printed, "\x1b")

	_, message = d.assay(3, line)
	assert.Contains(t, message, "LLM_API_KEY")
	printed, _ = d.assay(0, "resume 2")
	assert.Contains(t, printed, "ACCEPTED")

	_, message = d.assay(2, "run 404 --dataset tasks.jsonl")
	assert.Contains(t, message, "404")
	d.assay(2, "show 99")

	model.Close()
	d.values["LLM_MAX_ATTEMPTS"] = "1"
	_, message = d.assay(3, line)
	assert.Contains(t, message, "127.0.0.1")
	printed, _ = d.assay(0, "cancel 3")
	assert.Contains(t, printed, "cancelled")
}
