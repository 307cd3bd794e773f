package fix

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/snapshot"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/tree"
)

func treeOf(files map[string]string) workingTree {
	t := workingTree{Tree: tree.Tree{"link": {Path: "link", Link: "a.py"}}}
	contents := map[string][]byte{}
	for name, text := range files {
		t.Tree[name] = tree.NewFile(name, []byte(text), false)
		contents[t.Tree[name].GetBlob()] = []byte(text)
	}
	t.read = func(_ context.Context, file *corev1.TreeFile) ([]byte, error) { return contents[file.GetBlob()], nil }
	return t
}

func TestToolsShowOnlyTheTree(t *testing.T) {
	files := map[string]string{"a.py": "\ufeffone\r\ntwo\r\n", "b.bin": "two\x00", "long.txt": strings.Repeat("123456789\n", 2000), "src/c.py": "two\n"}
	for i := range maxListedFiles {
		files[fmt.Sprintf("src/many/%d", i)] = ""
	}
	view := func(tool, arguments string) *generatorv1.TreeView {
		found, err := treeOf(files).view(t.Context(), &generatorv1.ToolCall{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		return found
	}
	assert.Equal(t, []string{"a.py", "b.bin", "link", "long.txt", "src/"}, view("list_files", `{}`).GetLines())
	assert.Equal(t, []string{"src/c.py", "src/many/"}, view("read_file", `{"path": "./src/"}`).GetLines())
	assert.Equal(t, []string{"one", "two"}, view("read_file", `{"path": "/a.py", "from_line": null}`).GetLines())
	assert.Equal(t, []string{"two"}, view("read_file", `{"path": "a.py", "from_line": "2"}`).GetLines())
	assert.Empty(t, view("read_file", `{"path": "a.py", "from_line": 9}`).GetLines())
	assert.Equal(t, []string{"a.py:2: two", "src/c.py:1: two"}, view("search_files", `{"pattern": "^tw.$"}`).GetLines())
	first := view("read_file", `{"path": "long.txt"}`)
	assert.Equal(t, []int32{1601, 400}, []int32{first.GetNextLine(), first.GetOmitted()})

	for arguments, want := range map[string]generatorv1.TreeView_Problem{
		`{"path": "../outside"}`: generatorv1.TreeView_PROBLEM_NO_SUCH_PATH,
		`{"path": "sr"}`:         generatorv1.TreeView_PROBLEM_NO_SUCH_PATH,
		`{"path": "link"}`:       generatorv1.TreeView_PROBLEM_NOT_TEXT,
		`{"path": "b.bin"}`:      generatorv1.TreeView_PROBLEM_NOT_TEXT,
		`{"path": 1}`:            generatorv1.TreeView_PROBLEM_BAD_ARGUMENTS,
	} {
		assert.Equal(t, want, view("read_file", arguments).GetProblem(), arguments)
	}
	assert.Equal(t, generatorv1.TreeView_PROBLEM_BAD_PATTERN, view("search_files", `{"pattern": "("}`).GetProblem())
}

func TestEditsBecomeAPatchThatGitApplies(t *testing.T) {
	base := map[string]string{"a.py": "\ufeffone\r\ntwo\r\n", "open end.txt": "last", "gone.py": "x\n", "latin.py": "\xe9\n"}
	files := treeOf(base)
	diff, err := files.diffOf(t.Context(), []*generatorv1.Edit{
		{Path: "a.py", Search: "one\n", Replace: "1\n"},
		{Path: "a.py", Search: "1\ntwo\n", Replace: "1\n2\n"},
		{Path: "open end.txt", Search: "last\n", Replace: "final\n"},
		{Path: "gone.py", DeleteFile: true},
		{Path: "new/__init__.py", WholeFile: true},
		{Path: "new/é.py", Replace: "new\n"},
	})
	require.NoError(t, err)
	folder := t.TempDir()
	for name, text := range base {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	git := exec.Command(testenv.Program(t, "git"), "-C", folder, "apply")
	git.Stdin = strings.NewReader(diff)
	output, err := git.CombinedOutput()
	require.NoError(t, err, "%s", output)
	want := treeOf(map[string]string{"a.py": "\ufeff1\r\n2\r\n", "open end.txt": "final", "latin.py": "\xe9\n", "new/__init__.py": "", "new/é.py": "new\n"})
	got, err := snapshot.Read(t.Context(), folder)
	require.NoError(t, err)
	assert.Empty(t, got.Files.With([]*corev1.TreeFile{files.Tree["link"]}).ChangesTo(want.Tree))
	changes, _, err := patch.Apply(files.Tree, []byte(diff), func(file *corev1.TreeFile) ([]byte, error) { return files.read(t.Context(), file) })
	require.NoError(t, err)
	assert.Empty(t, files.With(changes).ChangesTo(want.Tree))

	for why, change := range map[string]*generatorv1.Edit{
		"leaves the tree":                   {Path: "../x", WholeFile: true},
		"git's own folder":                  {Path: ".git/config", WholeFile: true},
		"no such file":                      {Path: "b.py", Search: "x\n"},
		`no line "three"`:                   {Path: "a.py", Search: "three\n"},
		`"link", does not apply: only text`: {Path: "link", WholeFile: true},
		"UTF-8":                             {Path: "latin.py", WholeFile: true},
	} {
		_, err := files.diffOf(t.Context(), []*generatorv1.Edit{change})
		assert.ErrorContains(t, err, why)
		assert.True(t, rpc.IsBadInput(err))
	}
}
