package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
)

func TestVerifyRefusesALocalFileAsItWouldACells(t *testing.T) {
	d := newDesk(t)
	d.write("claim.json", `{"selected": [0], "objective": 999999, "value": 999999}`)
	stdout, stderr := d.assay(0, "verify claim.json --problem knapsack")
	require.NotContains(t, stdout, "999999")
	_, record, _ := strings.Cut(stderr, "record: ")
	d.assay(0, "replay "+record)

	require.NoError(t, os.Symlink("claim.json", "symlink"))
	require.NoError(t, os.Mkdir("not_regular", 0o777))
	d.write("too_large", strings.Repeat(" ", 17<<20))
	d.write("invalid_utf8", "\xff")
	for _, reason := range []string{"symlink", "not_regular", "too_large", "invalid_utf8"} {
		stdout, _ := d.assay(1, "verify "+reason+" --problem knapsack --out record.json")
		require.Contains(t, stdout, "REJECTED ("+reason+")")
		d.assay(0, "replay record.json")
	}
	for _, line := range []string{
		"verify absent.json --problem knapsack", "verify claim.json --problem absent", "verify claim.json --problem ./absent",
		"verify claim.json --problem knapsack --out claim.json", "replay claim.json", "replay invalid_utf8",
	} {
		d.assay(2, line)
	}
}

func TestAProblemsLinksAreNotFollowed(t *testing.T) {
	d := newDesk(t)
	d.assay(0, "new-problem p")
	require.NoError(t, os.Symlink("../private/held_back.json", "p/public/more.json"))
	_, stderr := d.assay(2, "verify p/line.json --problem p")
	require.Contains(t, stderr, "more.json: it is a symlink")
}

func TestReplayNamesThePartThatDiffers(t *testing.T) {
	d := newDesk(t)
	d.assay(0, "new-problem work/p --from knapsack")
	d.assay(0, "verify work/p/solution.json --problem work/p --out work/record.json")
	require.NotContains(t, d.read("work/record.json"), "15, 22", "the private optimum's items")

	// Another folder, a fresh home, and a database that would refuse any connection.
	require.NoError(t, os.Rename("work", "moved"))
	home := t.TempDir()
	d.values = config.Values{"ASSAY_HOME": home, "ASSAY_DATABASE_URL": "postgres:///assay?host=" + filepath.Join(home, "absent")}
	stdout, _ := d.assay(0, "replay moved/record.json")
	require.True(t, strings.HasPrefix(stdout, "REPRODUCIBLE\n"), stdout)

	for _, c := range []struct{ file, old, replacement, parts string }{
		{"p/solution.json", "6, ", "", "artifact"},
		{"record.json", "[6, ", "[", "artifact, observation"},
		{"p/private/optimum.json", "882", "883", "private data, observation"},
		{"p/public/items.json", "500", "501", "context"},
		{"p/verifier.py", "    instance =", "    # A remark.\n    instance =", "verifier"},
		{"p/verifier.py", "return {", "return 1 / 0, {", "verifier"},
		{"p/problem.yaml", "limits:", "verifier: {version: 2}\nlimits:", "verifier version"},
		{"p/problem.yaml", "maximize", "minimize", "judge spec"},
		{"record.json", "DIRECTION_MAXIMIZE", "DIRECTION_MINIMIZE", "judge spec"},
		{"p/problem.yaml", "cpu_seconds: 5", "cpu_seconds: 6", "contract"},
		{"record.json", `"ref": "`, `"ref": "0`, "problem"},
		{"record.json", `"number": 867`, `"number": 999999`, "observation, evidence"},
		{"record.json", "VERDICT_ACCEPTED", "VERDICT_REJECTED", "verdict, evidence"},
	} {
		t.Run(c.parts, func(t *testing.T) {
			d := desk{t, d.values}
			d.edit("moved/"+c.file, c.old, c.replacement)
			stdout, _ := d.assay(1, "replay moved/record.json")
			require.True(t, strings.HasPrefix(stdout, "MISMATCH\n"), stdout)
			require.Equal(t, c.parts, mismatchedParts(stdout), stdout)
		})
	}

	require.NoError(t, os.Remove("moved/p/solution.json"))
	require.NoError(t, os.Rename("moved/p", "elsewhere"))
	_, stderr := d.assay(2, "replay moved/record.json")
	require.Contains(t, stderr, "--problem")
	d.assay(0, "replay moved/record.json --problem elsewhere")
}

func mismatchedParts(stdout string) string {
	var parts []string
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z ]+):`).FindAllStringSubmatch(stdout, -1) {
		if match[1] != "note" {
			parts = append(parts, match[1])
		}
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func TestReplayOfWhatVaries(t *testing.T) {
	d := newDesk(t)
	d.write("a.txt", "x")
	// `drawn` follows the seed. `noisy` does not, and stays between 100 and 101.
	d.write("p/verifier.py", "import os\ndef verify(a, c):\n    return {'drawn': c.random.random(), 'noisy': 100 + int.from_bytes(os.urandom(4), 'big') / 2**32}")
	for measured, exit := range map[string]int{"{noisy: {absolute: 1}}": 0, "{noisy: {relative: 0.01}}": 0, "{noisy: {absolute: 1e-12}}": 1, "{}": 1} {
		d.write("p/problem.yaml", "name: p\nprompt: Go.\nartifact: {path: a.txt}\nobjectives: [{observation: drawn, direction: max}]\nverifier: {measured: "+measured+"}")
		d.assay(0, "verify a.txt --problem p --out record.json")
		stdout, _ := d.assay(exit, "replay record.json")
		require.NotContains(t, stdout, "drawn is recorded")
		require.Contains(t, stdout, "noisy is recorded")
	}
}

// The record was written by the first version of its format, so this fails when a change to a
// fingerprint or to the built-in problem would turn users' records into mismatches.
func TestASavedRecordStillReplays(t *testing.T) {
	record, err := filepath.Abs("testdata/knapsack-record.json")
	require.NoError(t, err)
	newDesk(t).assay(0, "replay "+record)
}
