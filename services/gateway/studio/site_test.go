package studio_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

type object = map[string]any

// A site is every real service and the real sandbox, with a scripted model.
type site struct {
	*meshtest.System
	t *testing.T
}

// serve starts a site. Without a script it has no model.
func serve(t *testing.T, script scripted.Script) *site {
	t.Helper()
	return serveWith(t, script, config.Values{})
}

func serveWith(t *testing.T, script scripted.Script, values config.Values) *site {
	t.Helper()
	sharedBrowser(t)
	if script != nil {
		model := scripted.Start(script)
		t.Cleanup(model.Close)
		maps.Copy(values, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model, "LLM_MAX_ATTEMPTS": "1"})
	}
	return &site{System: meshtest.Serve(t, values), t: t}
}

// start starts a run over REST, and returns its id.
func (s *site) start(route string, request object) string {
	s.t.Helper()
	body, err := json.Marshal(request)
	require.NoError(s.t, err)
	var reply struct{ Run struct{ ID string } }
	require.NoError(s.t, json.Unmarshal(s.read(http.Post(s.URL+route, "application/json", bytes.NewReader(body))), &reply))
	return reply.Run.ID
}

// run is start, and returns once the run has completed.
func (s *site) run(route string, request object) string {
	s.t.Helper()
	id := s.start(route, request)
	stream := s.read(http.Get(s.URL + "/v1/runs/" + id + "/watch?types=assay.orchestrator.v1.RunStopped"))
	require.Contains(s.t, string(stream), "RUN_STATE_COMPLETED")
	return id
}

// score scores raw replies to the task slugify, and returns the run's id.
func (s *site) score(replies ...string) string {
	s.t.Helper()
	var samples []byte
	for _, reply := range replies {
		row, err := json.Marshal(object{"task_id": "slugify", "completion": reply})
		require.NoError(s.t, err)
		samples = append(append(samples, row...), '\n')
	}
	body, err := json.Marshal(object{"dataset": object{"name": "builtin"}, "extract": true, "samples": object{"path": "samples.jsonl", "content": samples}})
	require.NoError(s.t, err)
	stream := s.read(http.Post(s.URL+"/v1/score", "application/json", bytes.NewReader(body)))
	lines := bytes.Split(bytes.TrimSpace(stream), []byte("\n"))
	var last struct {
		Result struct{ Run struct{ ID string } }
	}
	require.NoError(s.t, json.Unmarshal(lines[len(lines)-1], &last))
	return last.Result.Run.ID
}

// slugifyReplies are a right reply, one with no code, and so many copies of a wrong one.
func slugifyReplies(t *testing.T, copies int) []string {
	reference, err := os.ReadFile(filepath.Join(testenv.Root(t), "services", "verifier", "tasks", "builtin", "slugify", "reference.py"))
	require.NoError(t, err)
	wrong := scripted.Code("def slugify(title):\n    return title.missing").Text
	return append([]string{scripted.Code(string(reference)).Text, "I can't say."}, slices.Repeat([]string{wrong}, copies)...)
}

func (s *site) read(reply *http.Response, err error) []byte {
	s.t.Helper()
	require.NoError(s.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, reply.StatusCode, string(body))
	return body
}

// search runs a search of the two-objective problem in testdata.
func (s *site) search(candidates int) string {
	s.t.Helper()
	var files []object
	for _, name := range []string{"problem.yaml", "verifier.py"} {
		content, err := os.ReadFile(filepath.Join("testdata", "fit", name))
		require.NoError(s.t, err)
		files = append(files, object{"path": name, "content": content})
	}
	return s.run("/v1/searches", object{"problem": object{"files": files}, "settings": object{"candidates": candidates, "drafts": 3, "parallel": 2}})
}

const (
	mergeQuestion = "Write merge(intervals), which merges overlapping (start, end) pairs and returns them in order."
	mergeTests    = `assert merge([(1, 3), (2, 6), (8, 9)]) == [(1, 6), (8, 9)]
assert merge([(4, 5), (1, 4)]) == [(1, 5)]
assert merge([(1, 9), (2, 3)]) == [(1, 9)]
assert merge([]) == []
`
	mergeCode = `def merge(intervals):
    """Merge the intervals that overlap or touch."""
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
`
	mergeCheck     = "assert merge([(1, 2), (5, 6)]) == [(1, 2), (5, 6)]"
	medianQuestion = "Write a function that returns the median of a list of numbers."
	medianLower    = "def median(numbers):\n    ordered = sorted(numbers)\n    return ordered[(len(ordered) - 1) // 2]"
	medianMean     = "def median(numbers):\n    ordered = sorted(numbers)\n    middle = len(ordered) // 2\n    return (ordered[middle] + ordered[~middle]) / 2"
)

// mergeDraft fails on an interval that lies inside another.
var mergeDraft = strings.Replace(mergeCode, "max(end, merged[-1][1])", "end", 1)

// model answers the questions above, the built-in tasks and searches. Its first answers are often wrong.
func model(t *testing.T) scripted.Script {
	questions := scripted.Table(
		scripted.Rule{When: []string{"Fix a Python", mergeQuestion}, Replies: []scripted.Reply{scripted.Code(mergeCode)}},
		scripted.Rule{When: []string{mergeQuestion}, Replies: []scripted.Reply{
			scripted.Code(strings.Replace(mergeDraft, "sorted(intervals)", "intervals", 1), mergeCheck),
			scripted.Code(strings.Replace(mergeDraft, "merged and start <=", "start <", 1), "assert merge([(1, 3), (2, 4)]) == [(1, 4)]"),
			scripted.Code(mergeDraft, mergeCheck),
		}},
		scripted.Rule{When: []string{"Review a Python"}, Replies: []scripted.Reply{{Text: `{"findings": [{"severity": "high", "confidence": 0.9,
			"description": "An interval inside another cuts the outer one short.", "reproducer": "assert merge([(1, 9), (2, 3)]) == [(1, 9)]"}]}`}}},
		scripted.Rule{When: []string{"Revise a Python"}, Replies: []scripted.Reply{scripted.Code(mergeCode)}},
	)
	builtin := filepath.Join(testenv.Root(t), "services", "verifier", "tasks", "builtin")
	return func(request scripted.Request) scripted.Reply {
		prompt := request.Prompt()
		switch {
		case strings.Contains(prompt, medianQuestion) && request.Index%3 == 0:
			return scripted.Code(medianLower, "assert median([3, 1, 2]) == 2\nassert median([1, 2, 3, 4]) == 2")
		case strings.Contains(prompt, medianQuestion):
			return scripted.Code(medianMean, "assert median([3, 1, 2]) == 2\nassert median([1, 2, 3, 4]) == 2.5\nassert median([7]) == 7")
		case strings.Contains(prompt, "knots.json"):
			return knots(request.Index)
		case strings.Contains(prompt, "solution.json"):
			return scripted.Code(fmt.Sprintf(`open("solution.json", "w").write('{"selected": [%d]}')`, request.Index%40))
		}
		for _, match := range regexp.MustCompile(`def (\w+)\(`).FindAllStringSubmatch(prompt, -1) {
			if reference, err := os.ReadFile(filepath.Join(builtin, match[1], "reference.py")); err == nil {
				if request.Model == "weak" || request.Seed != nil && *request.Seed%5 < 2 {
					return scripted.Code(fmt.Sprintf("def %s(*args):\n    return args[0]", match[1]))
				}
				return scripted.Code(string(reference))
			}
		}
		return questions(request)
	}
}

// knots is the nth program of a search. Later ones tend to be better, and some crash.
func knots(n int) scripted.Reply {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	count, power := 2+random.IntN(3+min(n/3, 30)), 1+random.Float64()*min(float64(n)/12, 3)
	program := fmt.Sprintf("import json\n\ncount = %d\nknots = [(i / (count + 1)) ** %.2f for i in range(1, count + 1)]\n"+
		"with open(\"knots.json\", \"w\") as file:\n    json.dump(knots, file)", count, power)
	if n%7 == 4 {
		program = strings.Replace(program, "(count + 1))", "(count - count))", 1)
	}
	return scripted.Reply{Text: fmt.Sprintf("Use %d knots, spaced by the power %.2f.\n%s", count, power, scripted.Code(program).Text)}
}

// held returns a script whose replies wait for release, but for the first.
func held(script scripted.Script) (waiting scripted.Script, release func()) {
	gate := make(chan struct{})
	return func(request scripted.Request) scripted.Reply {
		if request.Index > 0 {
			select {
			case <-gate:
			case <-request.Context.Done():
			}
		}
		return script(request)
	}, func() { close(gate) }
}
