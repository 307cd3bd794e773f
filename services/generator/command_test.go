//go:build unix

package generator_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/generator"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

const external = ` options {external: true}`

// withScript names the script by a relative path, as a user would.
func withScript(t *testing.T, script, timeout string) *generator.Server {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("my agent.sh", []byte(script), 0o600))
	const command = "sh 'my agent.sh'"
	return newGenerator(t, config.Values{"LLM_COMMAND": command, "REVIEW_COMMAND": command, "LLM_COMMAND_TIMEOUT": timeout})
}

func TestACommandSeesOnlyPublicFiles(t *testing.T) {
	t.Setenv("LLM_API_KEY", key)
	t.Setenv("ASSAY_HOME", "/somewhere")
	t.Setenv("AGENT_SETTING", "kept")
	response := mustGenerate(t, withScript(t, `pwd; LC_ALL=C ls -A | xargs; echo "$LLM_API_KEY$ASSAY_HOME$AGENT_SETTING"; cmp - PROMPT.md`, "1m"), write+external)
	lines := strings.Split(response.GetReply(), "\n")
	assert.Equal(t, []string{"PROMPT.md solution.py spec.md visible_tests.py", "kept", ""}, lines[1:])
	assert.NoDirExists(t, lines[0])
	assert.True(t, response.GetUnsandboxed())
}

func TestACommandAnswersInAFileOrOnStdout(t *testing.T) {
	for _, script := range []string{"printf '" + double + "' > solution.py; echo Done.", "printf '" + double + "'", "sleep 60 & printf '" + double + "'"} {
		assert.Equal(t, double, mustGenerate(t, withScript(t, script, "1m"), write+external).GetAnswer().GetCode(), script)
	}
	server := withScript(t, `echo '{"findings": [{"description": "d", "severity": "low", "confidence": 1}]}' > findings.json; echo Done.`, "1m")
	assert.Len(t, mustGenerate(t, server, review+external).GetAnswer().GetFindings(), 1)

	unchanged := mustGenerate(t, withScript(t, "echo Nothing is wrong.", "1m"), `turn {revise {`+task+` code: "f = abs\n"}}`+external)
	assert.Equal(t, "f = abs\n", unchanged.GetAnswer().GetCode())
}

func TestAFailingCommandIsASystemFailure(t *testing.T) {
	_, err := generate(t, withScript(t, "echo not logged in >&2; exit 4", "1m"), write+external)
	require.ErrorContains(t, err, "not logged in")
	assert.Equal(t, "COMMAND_FAILED", rpc.Reason(err))
	_, err = generate(t, withScript(t, "sleep 60", "50ms"), write+external)
	require.ErrorContains(t, err, "LLM_COMMAND_TIMEOUT")
	_, err = generate(t, newGenerator(t, nil), write+external)
	assert.ErrorContains(t, err, "set LLM_COMMAND")
}
