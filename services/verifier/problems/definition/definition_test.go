package definition

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/userfile"
)

const manifest = `name: line
prompt: |
  Fit it.
artifact:
  path: out.json
  schema: {type: object}
limits:
  cpu_seconds: 2
gates:
  - fits
  - {observation: size, max: 3}
objectives:
  - observation: error
    direction: minimize
`

func read(changes map[string]string) (*Definition, error) {
	contents := map[string]string{"problem.yaml": manifest, "verifier.py": "x = 1\n", "public/a.txt": "a", "private/b.txt": "secret"}
	maps.Copy(contents, changes)
	var files []*corev1.File
	for path, content := range contents {
		if content != "absent" {
			files = append(files, &corev1.File{Path: path, Content: []byte(content)})
		}
	}
	return Read(files)
}

func edited(old, replacement string) map[string]string {
	return map[string]string{"problem.yaml": strings.Replace(manifest, old, replacement, 1)}
}

func TestMistakesHaveFileAndLine(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		`problem.yaml:12: unknown key "objective"`:                edited("objectives", "objective"),
		"problem.yaml:14: objectives[0].direction must be one of": edited("minimize", "down"),
		"problem.yaml:13: objectives[0].direction is missing":     edited("    direction: minimize\n", ""),
		"problem.yaml:15: objectives[0].tolerance must be at":     edited("minimize\n", "minimize\n    tolerance: -1\n"),
		"problem.yaml:15: objectives[0].weight counts only":       edited("minimize\n", "minimize\n    weight: 2\n"),
		`problem.yaml:15: "error" is an objective twice`:          edited("minimize\n", "minimize\n  - {observation: error, direction: max}\n"),
		`problem.yaml:5: artifact.path "a/../../x.json" leaves`:   edited("out.json", "a/../../x.json"),
		`problem.yaml:5: artifact.path "/tmp/x.json" leaves`:      edited("out.json", "/tmp/x.json"),
		`problem.yaml:5: artifact.path "a.txt" collides`:          edited("out.json\n  schema: {type: object}", "a.txt"),
		"problem.yaml:4: artifact.format is missing":              edited("out.json", "out.bin"),
		"problem.yaml:4: artifact.columns is missing":             edited("out.json", "out.csv"),
		"problem.yaml:6: artifact.schema is for json and csv":     edited("out.json", "out.txt"),
		"problem.yaml:8: artifact.schema is not a usable":         edited("{type: object}", "\n    items:\n      type: thing"),
		"problem.yaml:6: artifact.schema must be a JSON Schema":   edited("{type: object}", "../schema.json"),
		"problem.yaml:8: limits.cpu_seconds must be a finite":     edited("cpu_seconds: 2", "cpu_seconds: .nan"),
		"problem.yaml:11: gates[1] can't be met":                  edited("max: 3", "max: 3, min: 4"),
		"problem.yaml:9: name is set twice, first on line 1":      edited("gates:", "name: x\ngates:"),
		"problem.yaml:8: not valid YAML: YAML is indented with":   edited("  cpu_seconds", "\tcpu_seconds"),
		"problem.yaml:14: not valid YAML":                         edited("    direction", "   direction"),
		"problem.yaml:11: not valid YAML":                         edited("max: 3}", "max: 3"),
		"problem.yaml:1: prompt is missing":                       edited("prompt: |\n  Fit it.\n", ""),
		"problem.yaml:10: verifier.address must be HOST:PORT":     edited("gates:", "verifier:\n  address: unix:///x.sock\ngates:"),
		"problem.yaml:1: the file is empty":                       {"problem.yaml": "# nothing\n"},
		"problem.yaml:1: the file must be a mapping":              {"problem.yaml": "- a\n"},
		"problem.yaml: the problem has no such file":              {"problem.yaml": "absent"},
		"problem.yaml:1: the folder has no verifier.py":           {"verifier.py": "absent"},
		"public/../private/b.txt: the path leaves":                {"public/../private/b.txt": "x"},
		"public/a.txt: it is given both":                          {"public/a.txt/c": "x"},
		"schema.json:2: not valid JSON":                           {"schema.json": "{\n,}", "problem.yaml": edited("{type: object}", "schema.json")["problem.yaml"]},
	} {
		_, err := read(changes)
		require.ErrorContains(t, err, want)
	}
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	_, err := read(map[string]string{"problem.yaml": strings.NewReplacer("minimize", "down", "cpu_seconds", "cpu").Replace(manifest)})
	require.Regexp(t, `^problem.yaml:8: .*\nproblem.yaml:14: .*$`, err.Error())
}

func TestAliasesCannotBlowUp(t *testing.T) {
	bomb := "{a0: &a0 [1,1,1,1,1,1,1,1,1]"
	for level := '1'; level <= '9'; level++ {
		bomb += ", a" + string(level) + ": &a" + string(level) + " [" + strings.Repeat("*a"+string(level-1)+", ", 9) + "]"
	}
	_, err := read(edited("{type: object}", bomb+"}"))
	require.ErrorContains(t, err, "problem.yaml:6: artifact.schema")
}

func TestEachPartHasItsOwnFingerprint(t *testing.T) {
	base, err := read(nil)
	require.NoError(t, err)
	parts := func(d *Definition) map[string]string {
		f := d.View.GetFingerprints()
		return map[string]string{"contract": f.GetContract(), "context": f.GetContext(), "private": f.GetPrivateData(), "verifier": f.GetVerifier(), "judge": f.GetJudge()}
	}
	for changed, changes := range map[string]map[string]string{
		"contract": edited("cpu_seconds: 2", "cpu_seconds: 3"),
		"context":  {"public/a.txt": "b"},
		"private":  {"private/b.txt": "other"},
		"verifier": {"verifier.py": "x = 2\n"},
		"judge":    edited("max: 3", "max: 0"),
	} {
		other, err := read(changes)
		require.NoError(t, err)
		require.NotEqual(t, base.View.GetRef(), other.View.GetRef())
		for part, hash := range parts(other) {
			require.Equal(t, part != changed, hash == parts(base)[part], "%s, after a change to %s", part, changed)
		}
	}
	require.NotContains(t, base.View.String(), "secret")
}

func TestLayoutDoesNotChangeAProblem(t *testing.T) {
	base, err := read(nil)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line ending")
		text := rapid.SampledFrom([]string{"", "\ufeff", "---\n"}).Draw(t, "start")
		for line := range strings.Lines(manifest) {
			if !strings.HasPrefix(line, " ") {
				text += rapid.SampledFrom([]string{"", "\n", "# a comment\n"}).Draw(t, "filler")
			}
			text += line
		}
		other, err := read(map[string]string{
			"problem.yaml": strings.ReplaceAll(text, "\n", ending), "verifier.py": "x = 1" + ending,
			"solution.json": "{}", "public/.DS_Store": "x", "private/__pycache__/a.pyc": "x",
		})
		require.NoError(t, err)
		require.Equal(t, base.View.GetRef(), other.View.GetRef())
	})
}

func TestReportReplacesWhatIsJudged(t *testing.T) {
	problem, err := read(nil)
	require.NoError(t, err)
	require.Equal(t, []string{"error", "fits", "size"}, problem.Reported)
	problem, err = read(edited("gates:", "report: []\ngates:"))
	require.NoError(t, err)
	require.Empty(t, problem.Reported)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{manifest, "a: &a [*a]", "gates: [~, {equals: []}]\nobjectives: [~]", "verifier: {measured: {a: }}", "--- \n...\n---\na"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		problem, err := read(map[string]string{"problem.yaml": text})
		if err == nil {
			require.NotEmpty(t, problem.View.GetJudge().GetObjectives())
			return
		}
		_, named := errors.AsType[*userfile.Error](err)
		require.True(t, named, err)
	})
}
