package score_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
	"github.com/assay/assay/services/orchestrator/internal/score"
)

// scorer runs `assay score` against one server.
type scorer struct {
	address  string
	verifier *gradetest.Verifier
	engine   *engine.Engine
}

func newScorer(t *testing.T) *scorer {
	s := &scorer{}
	s.address, s.verifier = gradetest.Serve(t, func(server *grpc.Server, e *engine.Engine) {
		orchestratorv1.RegisterScoreServiceServer(server, score.New(e))
		s.engine = e
	})
	return s
}

type scored struct {
	exit        int
	stderr, out string
	summary     map[string]any
}

func (s *scorer) score(t *testing.T, samples string, flags ...string) (result scored) {
	t.Helper()
	gradetest.Folder(t, map[string]string{
		"samples.jsonl": samples, "tasks.jsonl": gradetest.Tasks,
		"generated.jsonl": `{"task_id": "T/0", "tests": ["assert add(1, 2) == 3", "assert add(", "assert add(1, 2) == 3", "assert add(1, 2) == 2"]}`,
	})
	var stdout string
	result.exit, stdout, result.stderr = gradetest.Assay(t, meshtest.Settings(t, nil), append([]string{
		"score", "samples.jsonl", "--dataset", "tasks.jsonl", "--out", "out.jsonl", "--json", "--server", s.address,
	}, flags...)...)
	require.NoError(t, json.Unmarshal([]byte(stdout), &result.summary), result.stderr)
	out, _ := os.ReadFile("out.jsonl")
	result.out = string(out)
	partial, _ := filepath.Glob("*.partial")
	assert.True(t, result.exit == 3 || len(partial) == 0)
	return result
}

// column returns one field of every row of the output.
func (s scored) column(t *testing.T, name string) (values []any) {
	t.Helper()
	for line := range strings.Lines(s.out) {
		var row map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		values = append(values, row[name])
	}
	return values
}

func completions(taskID string, texts ...string) (rows string) {
	for _, text := range texts {
		rows += fmt.Sprintf(`{"task_id": %q, "completion": %q}`+"\n", taskID, text)
	}
	return rows
}

func TestScore(t *testing.T) {
	s := newScorer(t)

	t.Run("results keep their order, and identical samples share an execution", func(t *testing.T) {
		before := s.verifier.Calls.Load()
		result := s.score(t, completions("T/0", "    while True: pass", "    return a + b", "    return a", "    return a + b")+
			`{"task_id": "t/1", "solution": "neg = lambda a: -a"}`, "--timeout", "200ms", "--k", "1,2")
		require.Equal(t, 0, result.exit, result.stderr)
		assert.Equal(t, []any{false, true, false, true, true}, result.column(t, "passed"))
		results := result.column(t, "result")
		assert.Equal(t, []any{"timed out", "passed"}, results[:2])
		assert.Regexp(t, "^failed: ", results[2])
		assert.EqualValues(t, 4, s.verifier.Calls.Load()-before)
		assert.InDelta(t, 0.75, result.summary["pass@1"], 1e-12)
		assert.NotContains(t, result.summary, "pass@2", "one task has a single sample")
	})

	t.Run("a row keeps its own fields as written", func(t *testing.T) {
		own := `{"n": 12345678901234567890123, "loss": NaN, "task_id": "T/1", "note": {"a": ["<\ud800é", 1.50]}, "completion": "    return -a"`
		assert.Equal(t, own+`, "passed": true, "result": "passed", "assurance": "separate", "caveats": []}`+"\n", s.score(t, own+`, "result": "stale"}`).out)
	})

	t.Run("every way of saving a file gives the same results", func(t *testing.T) {
		clean := completions("T/0", "    return a + b  # é", "    return 0")
		var zipped, array bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, _ = zipper.Write([]byte(clean))
		require.NoError(t, zipper.Close())
		require.NoError(t, json.Indent(&array, []byte("["+strings.Replace(clean, "}\n", "},", 1)+"]"), "", "\t"))
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)

		want := s.score(t, clean).out
		require.Contains(t, want, `"passed": true`)
		for _, saved := range []string{"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), zipped.String(), array.String(), wide} {
			assert.Equal(t, want, s.score(t, saved).out)
		}
	})

	t.Run("a large file comes back whole and in order", func(t *testing.T) {
		var samples strings.Builder
		var want []any
		for i := range 3000 {
			fmt.Fprintf(&samples, `{"task_id": "T/%d", "completion": "    return -a", "n": %d, "pad": %q}`+"\n", i%2, i, strings.Repeat("x", 3000))
			want = append(want, float64(i))
		}
		result := s.score(t, samples.String())
		assert.Equal(t, want, result.column(t, "n"))
		assert.EqualValues(t, 1500, result.summary["passed"])
	})

	t.Run("bad input is named before any work", func(t *testing.T) {
		before, good := s.verifier.Calls.Load(), completions("T/0", "    return a + b")+"\n"
		for samples, want := range map[string]string{
			good + `{"task_id": "T/0", "completion": "    ret`:    "samples.jsonl:3: not valid JSON",
			good + `{"completion": "x"}`:                          `samples.jsonl:3: the sample has no "task_id"`,
			good + `{"task_id": "T/0", "code": "x"}`:              `samples.jsonl:3: the sample has no text under "completion" or "solution"; its fields are "task_id", "code"`,
			good + `{"task_id": "T/0", "completion": null}`:       "samples.jsonl:3: the sample has no text",
			good + `{"task_id": "T/0", "completion": ["x"]}`:      `samples.jsonl:3: "completion" must be a string`,
			good + completions("T/9", "x"):                        `samples.jsonl:3: the data set tasks.jsonl has no task "T/9"`,
			good + completions("T/0", strings.Repeat("#", 3<<20)): "samples.jsonl:3: the sample is over the limit",
			"\n": "samples.jsonl: holds no samples",
		} {
			result := s.score(t, samples)
			assert.Equal(t, 2, result.exit, want)
			assert.Contains(t, result.stderr, want)
			assert.NoFileExists(t, "out.jsonl")
		}
		for want, flags := range map[string][]string{
			"give --generated-tests": {"--select", "agreement"},
			"give --select":          {"--generated-tests", "generated.jsonl"},
			"no list of asserts":     {"--generated-tests", "samples.jsonl", "--select", "agreement"},
			"--k takes":              {"--k", "0"},
			"--workers must":         {"--workers", "0"},
			"such as 512M":           {"--memory", "lots"},
			"is a folder":            {"--out", "."},
		} {
			result := s.score(t, good, flags...)
			assert.Equal(t, 2, result.exit, want)
			assert.Contains(t, result.stderr, want)
		}
		assert.Equal(t, before, s.verifier.Calls.Load())
	})

	t.Run("a system failure is scored against no sample", func(t *testing.T) {
		result := s.score(t, completions("T/0", "    return a + b", "    return a + b "+gradetest.Fault))
		assert.Equal(t, 3, result.exit)
		assert.Equal(t, []any{true, nil}, result.column(t, "passed"))
		assert.EqualValues(t, 1, result.summary["pass@1"])
		assert.EqualValues(t, 1, result.summary["system_failures"])

		result = s.score(t, completions("T/0", gradetest.Fault))
		assert.Equal(t, 3, result.exit)
		assert.Contains(t, result.stderr, "a fault that the test put in")
		assert.NoFileExists(t, "out.jsonl")
	})

	t.Run("code is extracted from raw replies when asked", func(t *testing.T) {
		replies := completions("T/1", "Here:\n```python\ndef neg(a):\n    return -a\n```\nDone.", "")
		result := s.score(t, replies, "--extract")
		assert.Equal(t, []any{true, false}, result.column(t, "passed"))
		assert.EqualValues(t, 1, result.summary["protocol_failures"])
		assert.Contains(t, fmt.Sprint(s.score(t, replies).summary["notes"]), "use --extract")
	})

	t.Run("each rule selects one sample of each task", func(t *testing.T) {
		samples := completions("T/0", "    return 0", "    return a * b") + completions("T/1", "    return a", "    return -a", "    return 0 - a") +
			completions("T/0", "    return a + b", "    return b + a")
		for rule, want := range map[string][]any{
			"examples":   {false, true, false, true, false, false, false},
			"agreement":  {false, false, true, false, false, true, false},
			"outputs":    {false, false, false, true, false, true, false},
			"confidence": {false, false, false, true, false, true, false},
		} {
			result := s.score(t, samples, "--select", rule, "--generated-tests", "generated.jsonl")
			require.Equal(t, 0, result.exit, result.stderr)
			assert.Equal(t, want, result.column(t, "selected"), rule)
			assert.Equal(t, rule == "confidence", result.column(t, "confidence")[0] != nil)
			assert.EqualValues(t, 1, result.summary["best_possible"])
		}
	})

	t.Run("a hidden input reaches only whoever supplied the tests", func(t *testing.T) {
		leaking := completions("T/0", "    if a > 9: raise ValueError(a)\n    return 1")
		assert.Contains(t, s.score(t, leaking).out, "4711")

		imported, err := s.engine.Tasks.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{
			Source: &verifierv1.DatasetSource{Files: []*corev1.File{{Path: "tasks.jsonl", Content: []byte(gradetest.Tasks)}}},
		})
		require.NoError(t, err)
		assert.Equal(t, []any{"failed: ValueError"}, s.score(t, leaking, "--dataset", imported.GetDataset().GetRef()).column(t, "result"))
	})
}
