//go:build long

package verifier_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
)

func publicRows(t *testing.T, name string) (all []humanEvalRow) {
	file, err := userfile.Read(testenv.Data(t, name))
	require.NoError(t, err)
	require.NoError(t, userfile.EachRow(name, file.GetContent(), func(row userfile.Row) error {
		all = append(all, humanEvalRow{})
		return row.Decode(&all[len(all)-1])
	}))
	return all
}

func TestModelsSamplesFareAlikeInOneCellAndTwo(t *testing.T) {
	h := start(t, nil)
	for _, name := range []string{"chat-models", "codegen16b"} {
		distinct := map[string]map[string]bool{}
		for _, sample := range publicRows(t, "samples/"+name+".jsonl.gz") {
			if distinct[sample.TaskID] == nil {
				distinct[sample.TaskID] = map[string]bool{}
			}
			distinct[sample.TaskID][sample.Completion] = true
		}
		var tasks, samples atomic.Int32
		t.Run(name, func(t *testing.T) {
			for _, task := range publicRows(t, "tasks/HumanEval.jsonl.gz") {
				t.Run(task.TaskID, func(t *testing.T) {
					t.Parallel()
					suite := testFiles(map[string]string{"tests.py": task.Test})
					suite.Setup, suite.EntryPoint = task.Prompt, task.EntryPoint
					one, two := h.putTwice(t, suite)
					if !h.isData(t, one) {
						return
					}
					tasks.Add(1)
					for completion := range distinct[task.TaskID] {
						samples.Add(1)
						both := func(seconds float64) (string, string) {
							candidate, options := code(task.Prompt+completion), &verifierv1.VerifyOptions{Limits: &corev1.Limits{CpuSeconds: seconds}}
							return gist(h.verify(t, one, candidate, options)), gist(h.verify(t, two, candidate, options))
						}
						got, want := both(0.2)
						if got != want {
							// The sample may be near the limit.
							got, want = both(10)
						}
						assert.Equal(t, want, got, completion)
					}
				})
			}
		})
		t.Logf("%s: %d distinct samples of the %d tasks that are data", name, samples.Load(), tasks.Load())
		assert.Greater(t, tasks.Load(), int32(140), "most of the 164 tasks must take the path under test")
	}
}

func TestAHundredThousandAsserts(t *testing.T) {
	h := start(t, nil)
	for _, form := range []string{"assert add(%d, 7) == %d\n", "assert abs(add(%d, 7)) == %d\n"} {
		var tests strings.Builder
		for i := range 100_000 {
			fmt.Fprintf(&tests, form, i, i+7)
		}
		e := h.verify(t, h.put(t, testFiles(map[string]string{"t.py": tests.String()})), code("def add(a, b): return a + b"), nil)
		assert.Equal(t, int32(100_000), e.GetTests().GetPassed(), "%v", e.GetDetail().GetMessage())
	}
}
