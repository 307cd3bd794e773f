package edit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/edit"
)

const program = "def f(x):\n    y = 1\n    return x + y\n\ndef g(x):\n    y = 1\n    return x - y\n"

func block(search, replace string) string {
	return "<<<<<<< SEARCH\n" + search + "=======\n" + replace + ">>>>>>> REPLACE\n"
}

func apply(text, reply string) (string, error) {
	edits, _, err := edit.Read(reply)
	for i := 0; i < len(edits) && err == nil; i++ {
		text, err = edit.Apply(text, edits[i])
	}
	return text, err
}

func TestEditsApplyAsModelsWriteThem(t *testing.T) {
	want := strings.Replace(program, "x + y", "x * y", 1)
	plain := block("    return x + y\n", "    return x * y\n")
	for name, reply := range map[string]string{
		"a block":                  "Multiply.\n\n" + plain,
		"in a fence, under a path": "`main.py`\n```python\n" + plain + "```\n",
		"with CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"at another depth":         block("return x + y\n", "return x * y\n"),
		"part of a line":           block("x + y\n", "x * y\n"),
		"two in turn":              block("x + y\n", "x / y\n") + block("x / y\n", "x * y\n"),
		"a diff":                   edit.Diff("main.py", program, want),
		"a diff with wrong counts": "```diff\n@@ -40,9 +40,2 @@\n     y = 1\n-    return x + y\n+    return x * y\n```",
		"a diff with no header":    "```diff\n-    return x + y\n+    return x * y\n```",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			got, err := apply(strings.ReplaceAll(program, "\n", lineEnd), reply)
			require.NoError(t, err, name)
			require.Equal(t, strings.ReplaceAll(want, "\n", lineEnd), got, name)
		}
	}
}

func TestAHunksLineNumberPicksAmongEqualLines(t *testing.T) {
	got, err := apply(program, "@@ -6 +6 @@\n-    y = 1\n+    y = 2\n")
	require.NoError(t, err)
	require.Equal(t, strings.Replace(program, "y = 1\n    return x - y", "y = 2\n    return x - y", 1), got)
}

func TestAnEditThatDoesNotApplySaysWhy(t *testing.T) {
	for reply, why := range map[string]string{
		block("    y = 1\n", "    y = 2\n"):              "in the code 2 times",
		block("    z = 1\n", ""):                         `no line "z = 1"`,
		block("def f(x):\n    return x + y\n", ""):       "do not follow each other",
		block("", "import os\n"):                         "does not say where",
		"<<<<<<< SEARCH\nx\n=======\n":                   "no line >>>>>>> REPLACE",
		"<<<<<<< SEARCH\nx\n>>>>>>> REPLACE\n":           "no line =======",
		strings.Repeat(block("x + y\n", "x + y\n"), 600): "more than 500 edits",
	} {
		_, err := apply(program, reply)
		require.ErrorContains(t, err, why)
	}
}

func TestOnlyMarkedLinesMayChange(t *testing.T) {
	const marked = "a\n// EVOLVE-BLOCK-START\nb\n// EVOLVE-BLOCK-END\nc\n"
	want := strings.Replace(marked, "b\n", "B\n", 1)
	got, err := edit.WithinBlocks(marked, "\n"+strings.Replace(want, "a\n", "a  \n", 1))
	require.NoError(t, err)
	require.Equal(t, want, got)
	require.Equal(t, want, edit.Completed(marked, "// EVOLVE-BLOCK-START\nB\n// EVOLVE-BLOCK-END\n"))

	for _, changed := range []string{"b\n", marked + "d\n", marked[2:], marked + marked[2:], strings.Replace(marked, "a", " a", 1)} {
		_, err := edit.WithinBlocks(marked, changed)
		require.Error(t, err, changed)
	}
	require.ErrorContains(t, edit.CheckBlocks("a\n# EVOLVE-BLOCK-START\n"), "on line 2 has no EVOLVE-BLOCK-END")
}

func FuzzAReplyChangesOnlyMarkedLines(f *testing.F) {
	const before, after = "import os\n# EVOLVE-BLOCK-START\n", "# EVOLVE-BLOCK-END\nprint(f(1))\n"
	f.Add(block("x + y\n", "x\n"))
	f.Add("```diff\n@@ -1 +1 @@\n-import os\n+import sys\n```")
	f.Add("--- a/x\n+++ /dev/null\n@@ -0,0 +9 @@\n+x")
	f.Fuzz(func(t *testing.T, reply string) {
		changed, err := apply(before+program+after, reply)
		if err == nil {
			changed, err = edit.WithinBlocks(before+program+after, changed)
		}
		if err == nil {
			require.True(t, strings.HasPrefix(changed, before) && strings.HasSuffix(changed, after), changed)
		}
	})
}
