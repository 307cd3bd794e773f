package cli_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestVerifySearchAndReplayTakePackagesAndGiveTheirAssurance(t *testing.T) {
	wheels := testenv.OfferWheels(t)
	testenv.WriteWheel(t, wheels, "trinket", "BONUS = 7")
	d := newDesk(t)
	d.useModel(scripted.Sequence(scripted.Code("import trinket\nopen('a.json', 'w').write(str(trinket.BONUS))")))
	d.write("mine/problem.yaml", "name: mine\nprompt: Go.\nartifact: {path: a.json}\nobjectives: [{observation: a, direction: maximize}]\n")
	d.write("mine/verifier.py", "import trinket\ndef verify(artifact, context):\n    return {'a': artifact + trinket.BONUS}")
	d.write("a.json", "1")
	d.write("needs.txt", "trinket\n")
	d.write("pinned.txt", "trinket==1.2\n")

	_, stderr := d.assay(2, "verify a.json --problem mine")
	require.Contains(t, stderr, "No module named 'trinket'")
	for _, line := range []string{"verify a.json --problem mine", "search mine", "replay record.json"} {
		_, stderr := d.assay(2, line+" --assurance total")
		require.Contains(t, stderr, "separate or guarded")
	}

	stdout, stderr := d.assay(0, "verify a.json --problem mine --requirements needs.txt --assurance guarded --out record.json")
	require.Contains(t, stdout, "a = 8")
	require.Contains(t, stderr, "assurance: separate")
	stdout, _ = d.assay(0, "search mine --candidates 1 --requirements needs.txt --assurance separate --out results")
	require.Regexp(t, "(?s)a = 14.*Assurance: separate", stdout)
	for _, line := range []string{"replay record.json --json", "replay results/record.json --json --requirements pinned.txt --assurance guarded", "show 1 --json", "show 2 --json"} {
		stdout, _ := d.assay(0, line)
		require.Regexp(t, `"assurance":\s*"separate"`, stdout, line)
	}
	require.Regexp(t, `"assurance":\s*"separate"`, d.read("results/record.json"))
	d.assay(0, "audit 1")
	d.assay(0, "audit 2")
}
