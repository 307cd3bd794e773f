//go:build long

package ask_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/encoding/protojson"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh/meshtest"
)

// TestARealModelAnswersQuestions measures the model in LLM_MODEL. Every other question is asked
// with its test. For the rest, the test is held back and then run on the answer.
func TestARealModelAnswersQuestions(t *testing.T) {
	if os.Getenv("LLM_MODEL") == "" {
		t.Skip("LLM_MODEL names no model")
	}
	values := config.Values{"LLM_TIMEOUT": "2h", "LLM_CONCURRENT_CALLS": "30"}
	for _, name := range []string{"LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY"} {
		values[name] = os.Getenv(name)
	}
	server, settings, folder := meshtest.Serve(t, values), meshtest.Settings(t, nil), t.TempDir()
	assay := func(args ...string) (int, string) {
		var stdout, stderr strings.Builder
		code := cli.Run(t.Context(), append(args, "--server", server.Address), cli.Process{Stdout: &stdout, Stderr: &stderr, Settings: settings})
		assert.Less(t, code, 2, stderr.String())
		return code, stdout.String()
	}
	var all sync.WaitGroup
	for i, c := range [][2]string{
		{"Say whether a year is a leap year.", "assert [f(y) for y in (1900, 2000, 2023, 2024)] == [False, True, False, True]"},
		{"Say whether an integer is prime.", "assert [n for n in range(-1, 12) if f(n)] == [2, 3, 5, 7, 11]"},
		{"Count the vowels in a string, in either case.", "assert [f(s) for s in ('', 'Audio', 'xyz')] == [0, 4, 0]"},
		{"Reverse the order of the words in a sentence.", "assert f('one two three') == 'three two one'"},
		{"Remove duplicates from a list, keeping the order.", "assert f([3, 1, 3, 2, 1]) == [3, 1, 2]"},
		{"Sum the digits of an integer, which may be negative.", "assert [f(n) for n in (0, 123, -45)] == [0, 6, 9]"},
		{"Flatten a list of lists by one level.", "assert f([[1], [], [2, [3]]]) == [1, 2, [3]]"},
		{"Return the median of a list of numbers.", "assert [f([3, 1, 2]), f([4, 1, 3, 2])] == [2, 2.5]"},
		{"Convert a Roman numeral to an integer.", "assert [f(s) for s in ('III', 'IX', 'MCMXCIV')] == [3, 9, 1994]"},
		{"Return the greatest common divisor of two integers.", "assert [f(12, 18), f(7, 0), f(5, 9)] == [6, 7, 1]"},
	} {
		all.Go(func() {
			args := []string{"ask", c[0], "--max-repairs", "1", "--max-tokens", "200", "--temperature", "0.7", "--seed", "1", "--json"}
			if i%2 == 0 {
				args = append(args, "--test", c[1])
			}
			_, output := assay(args...)
			run, result := &orchestratorv1.Run{}, &orchestratorv1.AskResult{}
			assert.NoError(t, protojson.Unmarshal([]byte(output), run))
			assert.NoError(t, run.GetResult().UnmarshalTo(result))
			code, tests := filepath.Join(folder, fmt.Sprintf("answer%d.py", i)), filepath.Join(folder, fmt.Sprintf("test_%d.py", i))
			assert.NoError(t, os.WriteFile(code, fmt.Appendf(nil, "%s\nf = %s\n", result.GetFinalAnswer(), result.GetFunctionName()), 0o600))
			assert.NoError(t, os.WriteFile(tests, []byte(c[1]), 0o600))
			exit, _ := assay("check", code, "--tests", tests)
			t.Logf("%s | %s | passes the test: %t | checks %d, disagreements %d, repairs %d",
				c[0], result.GetLabel(), exit == 0, len(result.GetChecks()), len(result.GetDisagreements()), result.GetRepairs())
			for _, attempt := range result.GetAttempts() {
				t.Logf("  %d %s: %q %q", i, attempt.GetId(), attempt.GetCandidate().GetCode()+attempt.GetReply(), attempt.GetChecks())
			}
		})
	}
	all.Wait()
}
