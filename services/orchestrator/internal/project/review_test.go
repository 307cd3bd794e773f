//go:build long

package project_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// findings is a scripted review with a finding for each path and reproducer.
func findings(t *testing.T, reproducers ...[2]string) scripted.Reply {
	all := []map[string]any{}
	for _, r := range reproducers {
		all = append(all, map[string]any{"description": "A claim.", "severity": "high", "confidence": 0.9, "reproducer_path": r[0], "reproducer": r[1]})
	}
	text, err := json.Marshal(map[string]any{"findings": all})
	require.NoError(t, err)
	return scripted.Reply{Text: string(text)}
}

func withReviewer(t *testing.T, replies ...scripted.Reply) (user, *scripted.Server) {
	model := scripted.Start(scripted.Sequence(replies...))
	t.Cleanup(model.Close)
	return newUser(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}), model
}

func TestTheReviewOfAChangeRunsReproducersOnBothSides(t *testing.T) {
	base := files{
		"pyproject.toml":     "[project]\nname = 'size'\nversion = '1'\n",
		"size.py":            "def size(n):\n    return len(str(abs(n)))\n",
		"tests/test_size.py": "from size import size\n\ndef test_size():\n    assert size(12) == 2\n",
	}
	test := func(name, claim string) string {
		return "from size import " + name + "\n\ndef test_it():\n    assert " + claim
	}
	old, passing := [2]string{"tests/test_old.py", test("size", "size(1.5) == 1")}, [2]string{"tests/test_fine.py", test("size", "size(1) == 1")}
	u, model := withReviewer(t,
		findings(t,
			[2]string{"", "from size import size\nassert size(-1) == 1"}, [2]string{"tests/test_new.py", test("twice", "twice(3) == 6")}, old, passing,
			[2]string{"tests/test_broken.py", "def test_it(:"}, [2]string{"size.py", "assert False"}, [2]string{"../test_out.py", "assert False"},
		),
		findings(t, old), findings(t), scripted.Reply{Text: "It looks fine."},
	)
	folder := checkout(t, base, files{"size.py": "def size(n):\n    return len(str(n))\n\ndef twice(n):\n    return n * n\n"})
	status := git(t, folder, "status --porcelain")
	review := func(flags string) []string { return append([]string{"review", folder}, strings.Fields(flags)...) }

	u.expect(t, 1, review("--base HEAD --require-reproduced"), `(?s)Finding 1[^\n]*flags the code.*result +reproduced.*`+
		`Finding 2[^\n]*flags the code.*test_new.py::test_it \(base: error, patch: failed\).*assert 9 == 6.*`+
		`Finding 3[^\n]*does not meet.*already failing.*Finding 4.*not reproduced.*Finding 5.*invalid: it runs on neither side.*`+
		`Finding 6.*invalid: it would replace.*Finding 7.*invalid.*REJECTED: it breaks no test, but is flagged by the review \(guarded\)`)
	require.Equal(t, status, git(t, folder, "status --porcelain"))
	for _, shown := range []string{"-    return len(str(abs(n)))", "size.py, with the change", "assert size(12) == 2"} {
		require.Contains(t, model.Requests()[0].Prompt(), shown)
	}
	export := filepath.Join(t.TempDir(), "export")
	u.expect(t, 0, []string{"export", "1", "--out", export})
	u.expect(t, 0, []string{"audit", export}, "PASSED")

	u.expect(t, 0, review("--base HEAD --require-reproduced"), "ACCEPTED")
	outside := t.TempDir()
	write(t, outside, files{"change.diff": git(t, folder, "diff"), "spec.md": "Add twice."})
	git(t, folder, "checkout .")
	fromFile := review("--patch " + filepath.Join(outside, "change.diff") + " --spec " + filepath.Join(outside, "spec.md"))
	u.expect(t, 0, fromFile, "ACCEPTED")
	require.Contains(t, model.Requests()[2].Prompt(), "Add twice.")
	u.expect(t, 1, fromFile, "UNVERIFIED: the reviewer's reply could not be used")

	asked := len(model.Requests())
	u.expect(t, 2, review("--base HEAD"), "nothing to review")
	u.expect(t, 2, review(""), "--base REF or --patch FILE")
	u.expect(t, 2, review("--base HEAD --out x.py"), "--out is for the review of a file")
	write(t, folder, files{"size.py": "def size(n):\n    return 0\n"})
	u.expect(t, 1, review("--base HEAD"), "broken +tests/test_size.py::test_size", "REJECTED: not reviewed")
	write(t, folder, files{"data.txt": strings.Repeat("line\n", 60_000)})
	u.expect(t, 2, review("--base HEAD"), "over the limit of 256 KiB")
	require.Len(t, model.Requests(), asked)
}

func TestTheReviewOfAChangeToAGoModule(t *testing.T) {
	test := func(name, wrong string) string {
		return "package size\n\nimport \"testing\"\n\nfunc Test" + name + "(t *testing.T) {\n\tif " + wrong + " {\n\t\tt.Fatal()\n\t}\n}\n"
	}
	u, model := withReviewer(t, findings(t, [2]string{"sign_test.go", test("Sign", "Size(-1) != 1")}, [2]string{"zero_test.go", test("Zero", "Size(0) != 0")}))
	folder := checkout(t, files{
		"go.mod": "module size\n\ngo 1.21\n", "size.go": "package size\n\nfunc Size(n int) int { return max(n, -n) }\n",
		"size_test.go": test("Size", "Size(2) != 2"), "old_test.go": test("AlreadyFailing", "true"),
	}, files{"size.go": "package size\n\nfunc Size(n int) int { return n }\n"})
	u.expect(t, 1, []string{"review", folder, "--base", "HEAD"}, `(?s)Finding 1.*TestSign \(base: passed, patch: failed\).*Finding 2.*not reproduced`)
	require.Contains(t, model.Requests()[0].Prompt(), "a Go project")
}
