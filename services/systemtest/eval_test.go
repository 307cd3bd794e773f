//go:build linux && long

package systemtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

// flakyModel answers from recorded replies, picked by the request's seed. It can refuse some calls.
type flakyModel struct {
	tasks, replies []row
	flaky          bool
	answeredOne    chan struct{}

	mu       sync.Mutex
	answered map[string]int // by request
}

func (m *flakyModel) reply(request scripted.Request) scripted.Reply {
	switch {
	case m.flaky && request.Index%7 == 3:
		return scripted.Reply{Status: http.StatusTooManyRequests, RetryAfter: "1"}
	case m.flaky && request.Index%11 == 5:
		return scripted.Reply{Status: http.StatusInternalServerError}
	}
	choices := []scripted.Reply{scripted.Code("raise NotImplementedError"), {Text: "I don't know."}}
	for _, reply := range m.replies {
		if reply.TaskID == m.tasks[taskOf(m.tasks, request)].TaskID && len(choices) < 4 {
			choices = append(choices, scripted.Reply{Text: reply.Completion})
		}
	}
	m.mu.Lock()
	m.answered[string(request.Body)]++
	m.mu.Unlock()
	select {
	case m.answeredOne <- struct{}{}:
	default:
	}
	return choices[*request.Seed%len(choices)]
}

func TestAnExperimentKilledFiveTimesEndsAsAnUndisturbedOne(t *testing.T) {
	const kills, concurrency, candidates = 5, 2, 3
	tasks, replies := readRows(t, "tasks/HumanEval.jsonl.gz"), readRows(t, "replies/humaneval.jsonl.gz")
	experiment := func(kills int) (outcomes []string, answered map[string]int) {
		model := &flakyModel{tasks: tasks, replies: replies, flaky: kills > 0, answeredOne: make(chan struct{}), answered: map[string]int{}}
		_, values := startModel(t, model.reply)
		values["ASSAY_HOME"], values["HUMANEVAL_CACHE_PATH"] = t.TempDir(), testenv.Data(t, "tasks/HumanEval.jsonl.gz")
		out := t.TempDir()
		args := strings.Fields(fmt.Sprintf("eval --task-limit 12 --trials 3 --concurrency %d --candidates %d --out %s", concurrency, candidates, out))
		for range kills {
			cmd := assay(t, values, args...)
			require.NoError(t, cmd.Start())
			for range 15 {
				<-model.answeredOne
			}
			require.NoError(t, cmd.Process.Kill())
			require.Error(t, cmd.Wait())
		}
		run(t, assay(t, values, args...))
		run(t, assay(t, values, "audit", out))
		return trialOutcomes(t, out), model.answered
	}
	want, calls := experiment(0)
	got, disturbedCalls := experiment(kills)
	assert.Len(t, want, 72)
	assert.Equal(t, want, got)

	repeated := 0
	for request, count := range disturbedCalls {
		require.Contains(t, calls, request)
		repeated += count - calls[request]
	}
	t.Logf("%d distinct calls, %d repeated after %d kills", len(calls), repeated, kills)
	assert.LessOrEqual(t, repeated, kills*concurrency*candidates, "more calls were repeated than can have been in flight")
}

// trialOutcomes returns each trial of an experiment's results, without its times and ids.
func trialOutcomes(t *testing.T, out string) []string {
	content, err := os.ReadFile(filepath.Join(out, "results.json"))
	require.NoError(t, err)
	var results struct {
		Trials []struct {
			Code  string
			Trial object
		}
	}
	require.NoError(t, json.Unmarshal(content, &results))
	var outcomes []string
	for _, scored := range results.Trials {
		usage := scored.Trial["spend"].(object)["usage"].(object)
		delete(usage, "seconds")
		scored.Trial["spend"] = usage
		outcomes = append(outcomes, fmt.Sprint(scored.Trial, scored.Code))
	}
	return outcomes
}
