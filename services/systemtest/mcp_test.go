//go:build linux

package systemtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestTheOfficialMCPClientUsesEveryTool(t *testing.T) {
	const code = "def double(x):\n    return x + 2\n"
	_, values := startModel(t, scripted.Sequence(scripted.Reply{Text: `{"findings": []}`}))
	server := assay(t, values, "mcp")
	require.NoError(t, os.WriteFile(filepath.Join(server.Dir, "twice.py"), []byte(code), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(server.Dir, "test_twice.py"), []byte("from twice import double\nassert double(2) == 4"), 0o600))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	require.NoError(t, err)

	solution := filepath.Join(testenv.Root(t), "examples/knapsack/solution.json")
	for _, c := range []struct {
		tool      string
		arguments object
		isError   bool
		want      []string
	}{
		{"check", object{"code": code, "tests": "assert double(2) == 4"}, false, []string{"VERDICT_ACCEPTED"}},
		{"check", object{"code": code, "tests": "assert double(40) == 80"}, false, []string{"VERDICT_REJECTED", `"expected":"80"`, `"actual":"42"`}},
		{"check", object{"code_path": "twice.py", "test_paths": []string{"test_twice.py"}}, false, []string{"VERDICT_ACCEPTED"}},
		{"check", object{"code_path": "twice.py", "tests": "assert double(2) == 4"}, false, []string{"VERDICT_ACCEPTED"}},
		{"check", object{"code": code, "tests": "assert f()", "language": "cobol"}, true, []string{"cobol", "is unknown"}},
		{"check", object{"code": code}, true, []string{"one of tests and test_paths"}},
		{"check", object{"code_path": "absent.py", "tests": "assert f()"}, true, []string{"absent.py"}},
		{"review", object{"code": code, "spec": "Doubles x.", "tests": "assert double(2) == 4"}, false, []string{"REVIEW_ENDING_CLEAR"}},
		{"verify", object{"problem": "knapsack", "artifact_path": solution}, false, []string{"VERDICT_ACCEPTED", "observations"}},
		{"verify", object{"problem": "knapsack", "artifact": "{"}, false, []string{"VERDICT_REJECTED"}},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.arguments})
		require.NoError(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		assert.Equal(t, c.isError, result.IsError, text)
		for _, want := range c.want {
			assert.Contains(t, text, want, c.arguments)
		}
	}
	assert.NoError(t, session.Close(), "the server exits cleanly when its input ends")
}
