//go:build long

package project_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/mesh/meshtest"
)

// These tests drive `assay fix` with scripted replies. They show the flow, and nothing of a model's skill.

func withModel(t *testing.T, rules ...scripted.Rule) (user, *scripted.Server) {
	model := scripted.Start(scripted.Table(rules...))
	t.Cleanup(model.Close)
	return newUser(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}), model
}

func when(reply scripted.Reply, parts ...string) scripted.Rule {
	return scripted.Rule{When: parts, Replies: []scripted.Reply{reply}}
}

func replacing(name, old, with string) scripted.Reply {
	return scripted.Reply{Text: fmt.Sprintf("A change.\n\n%s\n<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", name, old, with)}
}

func adding(name, content string) scripted.Reply {
	return scripted.Reply{Text: name + "\n```\n" + content + "```\n"}
}

func calling(tool, arguments string) scripted.Reply {
	return scripted.Reply{ToolCalls: []scripted.ToolCall{{Name: tool, Arguments: arguments}}}
}

func TestFixReadsRepairsAndAudits(t *testing.T) {
	t.Parallel()
	bending := replacing("halves.py", "    return x", "    return x + 0")
	bending.Text += adding("tests/test_calc.py", "def test_half(): ...\n").Text
	u, model := withModel(t,
		when(replacing("halves.py", "    return x + 0", "    return x / 2"), "They fall short", "tests/test_calc.py were undone", "These still fail"),
		when(bending, `no line "return y"`),
		when(replacing("halves.py", "return y", "return x / 2"), "def half(x):\n    return x"),
		when(calling("read_file", `{"path": "halves.py"}`), "halves.py:1: def half"),
		when(calling("search_files", `{"pattern": "def half"}`), "assert 4 == 2"),
	)
	folder, out, export := checkout(t, calculator, nil), filepath.Join(t.TempDir(), "fix.patch"), t.TempDir()
	u.expect(t, 1, []string{"fix", folder, "--candidates", "1", "--max-repairs", "0", "--out", out, "--apply"}, "REJECTED: .*1 named and not passing", "Nothing was applied")
	assert.NoFileExists(t, out)
	u.expect(t, 0, []string{"fix", folder, "--out", out}, `candidate-2 +rejected +the same as candidate-0`, `repair-0 +accepted, selected`, "ACCEPTED: 0 broken, 1 fixed", "from a script")
	assert.Len(t, model.Requests()[0].Tools, 3)
	require.Empty(t, git(t, folder, "status --porcelain --ignored"))
	git(t, folder, "apply "+out)
	assert.Equal(t, "1\t1\thalves.py\n", git(t, folder, "diff --numstat"))
	u.expect(t, 1, []string{"fix", folder}, "UNVERIFIED: there is nothing to fix")

	u.expect(t, 0, []string{"audit", "1"})
	u.expect(t, 0, []string{"export", "2", export})
	elsewhere := newUser(t, nil)
	elsewhere.expect(t, 0, []string{"audit", export})
	seen := filepath.Join(export, "blobs", tree.NewFile("", []byte(calculator["halves.py"]), false).GetBlob())
	require.NoError(t, os.Remove(seen))
	elsewhere.expect(t, 1, []string{"audit", export}, "the file is missing")
}

func TestFixOfAnIssueInEachLanguage(t *testing.T) {
	const node = "const { test } = require('node:test');\n" + jsHead
	for _, c := range []struct {
		program, code, bug, cure, testFile, test string
		base                                     files
	}{
		{
			"git", "calc.py", "2 * abs(x)", "2 * x", "test_negative.py", "from calc import double\ndef test_negative():\n    assert double(-1) == %d\n",
			files{"calc.py": "def double(x):\n    return 2 * abs(x)\n", "test_calc.py": withUnittest["test_calc.py"]},
		},
		{
			"go", "calc.go", "max(x, -x)", "x", "negative_test.go", "package calc\nimport \"testing\"\nfunc TestNegative(t *testing.T) { if Double(-1) != %d { t.Fail() } }\n",
			files{
				"go.mod": "module example.com/calc\n\ngo 1.21\n", "calc.go": "package calc\n\nfunc Double(x int) int { return 2 * max(x, -x) }\n",
				"calc_test.go": "package calc\nimport \"testing\"\nfunc TestFour(t *testing.T) { if Double(4) != 8 { t.Fail() } }\n",
			},
		},
		{
			"cargo", "src/lib.rs", "x.abs()", "x", "tests/negative.rs", "#[test]\nfn negative() { assert_eq!(calc::double(-1), %d); }\n",
			files{
				"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "pub fn double(x: i32) -> i32 { 2 * x.abs() }\n",
				"tests/four.rs": "#[test]\nfn four() { assert_eq!(calc::double(4), 8); }\n",
			},
		},
		{
			"npm", "index.js", "Math.abs(x)", "x", "test/negative.test.js", node + "test('negative', () => assert.equal(double(-1), %d));\n",
			files{
				"package.json": `{"scripts": {"test": "node --test"}}`, "index.js": "exports.double = (x) => 2 * Math.abs(x);\n",
				"test/index.test.js": node + "test('four', () => assert.equal(double(4), 8));\n",
			},
		},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, c.program)
			u, _ := withModel(t,
				when(adding(c.testFile, fmt.Sprintf(c.test, -2)), "none of its tests fails"),
				when(adding(c.testFile, fmt.Sprintf(c.test, 2)), "Write a test"),
				when(replacing(c.code, c.bug, c.cure), "This test was written for it", "-2"),
			)
			folder := checkout(t, c.base, nil)
			u.expect(t, 0, []string{"fix", folder, "--issue", "Doubling loses the sign.", "--candidates", "1", "--apply"},
				"test-0 +not usable", "test-1 +fails on the base", `fixed +\S*[nN]egative \(base: failed, patch: passed\)`, "ACCEPTED: the model's test fails on the base")
			assert.Equal(t, " M "+c.code+"\n?? "+c.testFile+"\n", git(t, folder, "status --porcelain"))
			u.expect(t, 0, []string{"audit", "1"})
		})
	}
}

func TestFixIsNotAcceptedWithoutATestThatShowsIt(t *testing.T) {
	t.Parallel()
	u, _ := withModel(t,
		when(adding("test_new.py", "import nothing_of_the_kind\n"), "takes no tests"),
		when(adding("helper.py", "assert False\n"), "must add one new file"),
		when(adding("test_calc.py", "def test_a():\n    assert False\n"), "Write a test"),
		when(replacing("calc.py", "2 * x", "x + x")),
	)
	folder := checkout(t, withUnittest, nil)
	u.expect(t, 1, []string{"fix", folder, "--issue", "It is slow.", "--apply"}, "test-2 +not usable +it does not build, load", "UNVERIFIED: no test shows the issue")
	assert.Empty(t, git(t, folder, "status --porcelain"))
	u.expect(t, 1, []string{"fix", folder, "--must-pass", "test_typo"}, `no test named "test_typo"`)
	u.expect(t, 2, []string{"fix", folder, "--issue", "isue.md"}, "isue.md")
	u.expect(t, 2, []string{"fix", checkout(t, files{"README": "x"}, nil)}, "no project that Assay knows")
}

func TestFixKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	// The code does not load, so the test to fix is a whole file.
	base := files{"calc.py": "def double(x)\n    return 2 * x\n", "test_calc.py": withUnittest["test_calc.py"]}
	u, model := withModel(t, when(replacing("calc.py", "def double(x)", "def double(x):"), "return 2 * x"), when(calling("read_file", `{"path": "calc.py"}`)))
	folder := checkout(t, base, nil)
	u.expect(t, 0, []string{"fix", folder, "--max-calls", "3"}, "ACCEPTED: 0 broken, 1 fixed", "the budget ended the run")
	assert.Len(t, model.Requests(), 3)
	u.expect(t, 3, []string{"fix", folder, "--max-calls", "1", "--candidates", "1"}, "assay resume")
	u.expect(t, 0, []string{"resume", "2", "--max-calls", "2"}, "ACCEPTED")
	assert.Len(t, model.Requests(), 5)
	u.expect(t, 0, []string{"audit", "1"})
	u.expect(t, 0, []string{"audit", "2"})
}

func TestFixByAnExternalCoder(t *testing.T) {
	t.Parallel()
	// It leaves litter, as one that runs the tests would.
	script := filepath.Join(t.TempDir(), "coder.sh")
	require.NoError(t, os.WriteFile(script, []byte(`mkdir __pycache__ out; touch __pycache__/x out/x; printf '\0' >blob
if grep -q 'They fall short'; then sed -i 's,/ 3,/ 2,' halves.py; else sed -i 's,return x,return x / 3,' halves.py; fi
`), 0o600))
	base := maps.Clone(calculator)
	base[".gitignore"] = "out/\n"
	u, folder := newUser(t, nil), checkout(t, base, nil)
	u.expect(t, 0, []string{"fix", folder, "--coder-command", "sh " + script, "--candidates", "1", "--apply"}, "repair-0 +accepted", "outside the sandbox")
	assert.Equal(t, " M halves.py\n", git(t, folder, "status --porcelain --ignored"))
	u.expect(t, 0, []string{"audit", "1"})
}

func TestFixOverwritesNoEditThatWasMadeMeanwhile(t *testing.T) {
	t.Parallel()
	folder := checkout(t, calculator, nil)
	meanwhile := files{"halves.py": calculator["halves.py"] + "# Mine.\n"}
	model := scripted.Start(func(scripted.Request) scripted.Reply {
		write(t, folder, meanwhile)
		return replacing("halves.py", "    return x", "    return x / 2")
	})
	defer model.Close()
	u := newUser(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model})
	u.expect(t, 3, []string{"fix", folder, "--candidates", "1", "--apply"}, "ACCEPTED", "nothing was applied")
	assert.Equal(t, "1\t0\thalves.py\n", git(t, folder, "diff --numstat"))
}

func TestFixOverRESTShowsTheFilesOnlyToTheirOwner(t *testing.T) {
	t.Parallel()
	system := meshtest.Serve(t, config.Values{"ASSAY_API_KEYS": "owner, other", "LLM_COMMAND": "true"})
	call := func(key, method, route, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, system.URL+route, strings.NewReader(body))
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		return string(text)
	}
	start := func(model map[string]any) string {
		type file struct {
			Path    string `json:"path"`
			Content []byte `json:"content"`
		}
		body, err := json.Marshal(map[string]any{
			"project":  map[string]any{"files": []file{{"calc.py", []byte(wrong)}, {"test_calc.py", []byte(withUnittest["test_calc.py"])}}},
			"settings": map[string]any{"candidates": 1, "model": model},
		})
		require.NoError(t, err)
		return call("owner", http.MethodPost, "/v1/projects/fix", string(body))
	}
	assert.Contains(t, start(map[string]any{"external": true}), "only the operator")
	start(map[string]any{"script": files{"candidate-0/turn-0": replacing("calc.py", "    return 6", "    return 2 * x").Text}})
	const quoted = "assertEqual(double(4), 8)"
	assert.Contains(t, call("owner", http.MethodGet, "/v1/runs/1/watch", ""), quoted)
	others := call("other", http.MethodGet, "/v1/runs/1/watch", "")
	assert.Contains(t, others, "VERDICT_ACCEPTED")
	assert.NotContains(t, others, quoted)
}
