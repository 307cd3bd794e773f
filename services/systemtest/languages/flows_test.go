package languages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

const (
	right  = "function add(a, b) { return a + b; }"
	wrong  = "function add(a, b) { return a - b; }"
	hidden = "assert.strictEqual(add(7001, 2002), 9003);"
)

// commandIn makes a working folder of files, and returns a function that runs a command line there.
func commandIn(t *testing.T, values config.Values, byPath map[string]string) func(exit int, line string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range byPath {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	settings := meshtest.Settings(t, values)
	return func(exit int, line string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		got := cli.Run(t.Context(), strings.Fields(line), cli.Process{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Settings: settings})
		assert.Equal(t, exit, got, "%s\n%s%s", line, &stdout, &stderr)
		return stdout.String() + stderr.String()
	}
}

func TestEveryCommandTakesALanguage(t *testing.T) {
	testenv.Program(t, "node")
	when := func(prompt, reply string) scripted.Rule {
		return scripted.Rule{When: []string{prompt}, Replies: []scripted.Reply{{Text: reply}}}
	}
	fenced := func(code string) string { return "```js\n" + code + "\n```" }
	model := scripted.Start(scripted.Table(
		when("Complete this JavaScript code", fenced(wrong+"\nconsole.log(add(1, 2));")),
		when("Fix a JavaScript solution", fenced(right)),
		when("Revise a JavaScript solution", fenced(right)),
		when("Write a JavaScript function", fenced(right+"\nassert.strictEqual(add(1, 1), 2);")),
		when("the word OK", "OK"),
		when("return a + b", `{"findings": []}`),
		when("Review a JavaScript solution", `{"findings": [{"description": "It subtracts.", "severity": "high", "confidence": 1, "reproducer": "assert.strictEqual(add(2, 2), 4);"}]}`),
	))
	t.Cleanup(model.Close)
	assay := commandIn(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}, map[string]string{
		"tasks/add/spec.md": "Add two numbers.", "tasks/add/starter.js": "function add(a, b) {\n", "tasks/add/reference.js": "function add(a, b) { return b + a; }",
		"tasks/add/visible_tests.js": "assert.strictEqual(add(1, 2), 3);", "tasks/add/hidden_tests.js": hidden,
		"right.js": "\ufeff" + right + "\r\n", "wrong.js": wrong, "tests.js": hidden, "add.rb": "puts 1", "tests.py": "assert add(1, 2) == 3",
		"samples.jsonl": `{"task_id": "add", "completion": "return a + b; }"}` + "\n" + `{"task_id": "add", "completion": "process.exit(0); }"}`,
		"ruby.jsonl":    `{"task_id": "a", "language": "ruby", "spec": "Add.", "hidden_tests": "raise unless add(1, 2) == 3"}`,
	})

	assert.Contains(t, assay(0, "run add --dataset tasks --candidates 1"), "after 1 round of repair")
	assay(0, "audit 1")
	assert.Contains(t, assay(0, "ask add --language js --candidates 1"), right+"\n\n// ")
	assert.Contains(t, assay(1, "review wrong.js --spec tasks/add/spec.md"), right)
	assert.Contains(t, assay(0, "eval --dataset tasks --candidates 1 --out results"), "+100.0 pp")
	assert.Contains(t, assay(0, "score samples.jsonl --dataset tasks"), "50")
	assert.Contains(t, assay(0, "check right.js --tests tests.js"), "guarded")
	assert.Contains(t, assay(1, "check right.js --tests tests.js --assurance separate"), "UNVERIFIED")
	assert.Contains(t, assay(0, "doctor --language javascript --json"), "Node.js")
	for _, request := range model.Requests() {
		assert.NotRegexp(t, `(?i)python|7001`, request.Prompt())
	}

	asked := len(model.Requests())
	assert.Contains(t, assay(2, "check add.rb --tests tests.js"), `"Ruby" is unknown`)
	assert.Contains(t, assay(2, "run a --dataset ruby.jsonl"), `"ruby" is unknown`)
	assert.Contains(t, assay(2, "check right.js --tests tests.py"), "tests.py is in Python")
	assert.Contains(t, assay(2, "check right.js --tests tests.js --reference wrong.js"), "for Python alone")
	assert.Len(t, model.Requests(), asked)
}

func TestAMissingToolchainIsRefusedBeforeAModelIsAsked(t *testing.T) {
	model := scripted.Start(scripted.Sequence(scripted.Reply{Text: right}))
	t.Cleanup(model.Close)
	python, err := exec.Command(testenv.Python(t), "-c", "import sys; print(sys.executable, end='')").Output()
	require.NoError(t, err)
	t.Setenv("PATH", t.TempDir())
	assay := commandIn(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model, "ASSAY_PYTHON": string(python), "ASSAY_SANDBOX": "native"}, nil)
	assert.Contains(t, assay(2, "ask add --language rust"), "apt install rustc")
	assert.Empty(t, model.Requests())
}

func TestTrainersNameALanguage(t *testing.T) {
	testenv.Program(t, "node")
	api := meshtest.Start(t, nil).API()
	ran, err := orchestratorv1.NewRunCodeServiceClient(api).RunCode(t.Context(), &orchestratorv1.RunCodeRequest{Language: "nodejs", Code: "console.log(6 * 7)"})
	require.NoError(t, err)
	assert.Equal(t, "42\n", ran.GetRunResult().GetStdout())

	stream, err := orchestratorv1.NewRewardServiceClient(api).Reward(t.Context())
	require.NoError(t, err)
	for code, verdict := range map[string]corev1.Verdict{right: corev1.Verdict_VERDICT_ACCEPTED, wrong: corev1.Verdict_VERDICT_REJECTED} {
		require.NoError(t, stream.Send(&orchestratorv1.RewardRequest{
			Language: "javascript", Target: &orchestratorv1.RewardRequest_Tests{Tests: hidden}, Answer: &orchestratorv1.RewardRequest_Reply{Reply: "```js\n" + code + "\n```"},
		}))
		reward, err := stream.Recv()
		require.NoError(t, err)
		assert.Equal(t, verdict, reward.GetVerdict(), "%v", reward)
	}
	require.NoError(t, stream.CloseSend())
}
