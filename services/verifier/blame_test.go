package verifier_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/mesh"
)

// solvedBy stores a task that has this reference solution, and returns the options that name it.
func (h harness) solvedBy(t *testing.T, reference string) *verifierv1.VerifyOptions {
	blob, err := proto.Marshal(&verifierv1.StoredTask{Reference: reference})
	require.NoError(t, err)
	stored, err := evidencev1.NewEvidenceServiceClient(h.system.Conn(mesh.Evidence)).PutBlobs(t.Context(), &evidencev1.PutBlobsRequest{Blobs: [][]byte{blob}})
	require.NoError(t, err)
	return &verifierv1.VerifyOptions{TaskRef: stored.GetHashes()[0], Assurance: outcome.Guarded}
}

func TestBlame(t *testing.T) {
	h := start(t, nil)
	const same, zero = "def f(x): return x", "def f(x): return 0"
	const skips = `import os, unittest
class T(unittest.TestCase):
    def test_a(self): self.assertEqual(f(0), 0)
    def test_b(self):
        if not f(len(os.sep)): self.skipTest("not here")
`
	for name, c := range map[string]struct{ tests, reference, code, outcomes, fault string }{
		"a wrong test is the task's fault":       {"assert f(1) == 1\nassert f(2) == 3", same, same + " * 1", "PU", "reference"},
		"it excuses no other failure":            {"assert f(1) == 1\nassert f(2) == 3", same, zero, "FU", ""},
		"nor code that does not load":            {"assert f(1) == 1\nassert f(2) == 3", same, "def f(", "EU", ""},
		"a task that needs a missing package":    {"import os\nassert f(1) == len(os.sep)", "import yaml\n" + same, same, "P", "PyYAML"},
		"a skip that the reference does not get": {skips, same, zero, "PF", ""},
		"a skip that it gets too":                {skips, zero, zero + " * x", "PS", ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := h.verify(t, h.put(t, testFiles(map[string]string{"test_it.py": c.tests})), code(c.code), h.solvedBy(t, c.reference))
			assert.Equal(t, c.outcomes, e.GetTests().GetOutcomes(), "%v", e.GetDetail())
			assert.Contains(t, e.GetTaskFault(), c.fault)
			assert.Equal(t, c.fault == "", e.GetTaskFault() == "")
		})
	}

	t.Run("packages that can't be installed", func(t *testing.T) {
		suite := testFiles(map[string]string{"test_it.py": "assert f(1) == 1"})
		suite.Requirements = []string{"--no-such-option"}
		assert.True(t, outcome.IsTaskFault(h.verify(t, h.put(t, suite), code(same), h.solvedBy(t, same))))
	})

	t.Run("a reference draws from the run's seed", func(t *testing.T) {
		const pick = "import random\ndef f(n): return random.randrange(n)"
		ref := h.put(t, &verifierv1.Suite{EntryPoint: "f", Body: &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{Arguments: []string{"[1000000]"}, Reference: pick}}})
		for _, seed := range []uint32{0, 7, 8} {
			assert.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, h.verify(t, ref, code(pick), &verifierv1.VerifyOptions{Seed: seed}).GetTests().GetVerdict(), seed)
		}
	})
}
