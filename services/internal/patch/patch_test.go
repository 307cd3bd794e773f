package patch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
)

// contents holds what files hold, by blob.
type contents map[string][]byte

func (c contents) tree(files map[string]string) tree.Tree {
	built := tree.Tree{}
	for name, text := range files {
		built[name] = tree.NewFile(name, []byte(text), false)
		c[built[name].GetBlob()] = []byte(text)
	}
	return built
}

func (c contents) read(file *corev1.TreeFile) ([]byte, error) { return c[file.GetBlob()], nil }

func apply(files map[string]string, diff string) (map[string]string, error) {
	c := contents{}
	base := c.tree(files)
	base["out"] = &corev1.TreeFile{Path: "out", Link: "/etc"}
	changes, written, err := patch.Apply(base, []byte(diff), c.read)
	for _, content := range written {
		c.tree(map[string]string{"": string(content)})
	}
	after := map[string]string{}
	for name, file := range base.With(changes) {
		after[name] = string(c[file.GetBlob()])
	}
	delete(after, "out")
	return after, err
}

const (
	hunk    = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	gitDiff = "diff --git a/src/x.py b/src/x.py\n--- a/src/x.py\n+++ b/src/x.py\n" + hunk
)

func TestEverySpellingOfAPatchApplies(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(gitDiff, "\n", "\r\n"))
	require.NoError(t, err)
	for name, diff := range map[string]string{
		"git":                 gitDiff,
		"a mail":              "From 0 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] B\n\n---\n" + gitDiff + "-- \n2.39.5\n",
		"diff -ru":            "--- old/src/x.py\t2026-01-01 00:00:00\n+++ new/src/x.py\t2026-01-01 00:00:00\n" + hunk,
		"bare paths":          "--- src/x.py\n+++ src/x.py\n" + hunk,
		"no last line feed":   strings.TrimSuffix(gitDiff, "\n"),
		"Windows line ends":   strings.ReplaceAll(gitDiff, "\n", "\r\n"),
		"a byte-order mark":   "\ufeff" + gitDiff,
		"from PowerShell":     wide,
		"at another line":     strings.Replace(gitDiff, "-1,3 +1,3", "-40,3 +40,3", 1),
		"in a Markdown fence": "```diff\n" + gitDiff + "```\n",
	} {
		after, err := apply(map[string]string{"src/x.py": "a\nb\nc\n"}, diff)
		assert.NoError(t, err, name)
		assert.Equal(t, map[string]string{"src/x.py": "a\nB\nc\n"}, after, name)
	}
}

func TestAFileKeepsItsLineEnds(t *testing.T) {
	for _, diff := range []string{gitDiff, strings.Replace(gitDiff, " a\n-b\n+B\n c\n", " a\r\n-b\r\n+B\r\n c\r\n", 1)} {
		after, err := apply(map[string]string{"src/x.py": "a\r\nb\r\nc\r\n"}, diff)
		require.NoError(t, err)
		assert.Equal(t, "a\r\nB\r\nc\r\n", after["src/x.py"])
	}
}

func TestARenameMovesAndEdits(t *testing.T) {
	after, err := apply(map[string]string{"x": "a\nb\nc\n"}, "diff --git a/x b/y\nrename from x\nrename to y\n--- a/x\n+++ b/y\n"+hunk)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"y": "a\nB\nc\n"}, after)
}

func TestARefusalNamesItsCause(t *testing.T) {
	create := func(name string) string {
		return "diff --git a/" + name + " b/" + name + "\nnew file mode 100644\n--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+x\n"
	}
	for diff, want := range map[string]string{
		"hello\n":                                        "not a unified diff",
		strings.Replace(gitDiff, "-b", "-z", 1):          `hunk 1 of "src/x.py"`,
		strings.ReplaceAll(gitDiff, "x.py", "y.py"):      `no file "src/y.py"`,
		strings.TrimSuffix(gitDiff, " c\n"):              "damaged",
		create("src/x.py"):                               "exists already",
		create("../up"):                                  "leaves the tree",
		create("out/passwd"):                             "leaves the tree through the link",
		create(".git/hooks/x"):                           "git's own folder",
		create("src/x.py/y"):                             "both a file and the folder",
		"--- /dev/null\n+++ /etc/x\n@@ -0,0 +1 @@\n+x\n": "leaves the tree",
		"--- /dev/null\n+++ ../x\n@@ -0,0 +1 @@\n+x\n":   "leaves the tree",
		"diff --git a/i b/i\nnew file mode 100644\nBinary files /dev/null and b/i differ\n": "git diff --binary",
	} {
		_, err := apply(map[string]string{"src/x.py": "a\nb\nc\n"}, diff)
		assert.True(t, rpc.IsBadInput(err), diff)
		assert.ErrorContains(t, err, want, diff)
	}
}

func TestApplyUndoesDiff(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune("ab-+ \n\n\n\ré")))
	files := rapid.MapOf(rapid.SampledFrom([]string{"a", "b/c.py", "with space", "ü", `q"uote`}), text)
	rapid.Check(t, func(t *rapid.T) {
		c, before, after := contents{}, files.Draw(t, "before"), files.Draw(t, "after")
		base := c.tree(before)
		diff, err := patch.Diff(base, base.ChangesTo(c.tree(after)), c.read)
		require.NoError(t, err)
		applied, err := apply(before, diff)
		require.NoError(t, err, diff)
		require.Equal(t, after, applied, diff)
	})
}

func FuzzApply(f *testing.F) {
	f.Add(gitDiff)
	f.Fuzz(func(t *testing.T, diff string) {
		after, err := apply(map[string]string{"src/x.py": "a\nb\nc\n"}, diff)
		assert.True(t, err == nil || rpc.IsBadInput(err), err)
		for name := range after {
			assert.NoError(t, tree.CheckPath(name))
		}
	})
}
