package verifier_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// A boundaryCase is code whose tests meet the boundary between cells. Right code passes them in plain Python.
type boundaryCase struct {
	Name, Code, Tests string
	Right             bool
	Requirements      []string
}

func testBoundary(t *testing.T, h harness) {
	data, err := os.ReadFile("testdata/verdicts/boundary.yaml")
	require.NoError(t, err)
	var cases []boundaryCase
	require.NoError(t, yaml.Unmarshal(data, &cases))
	for _, c := range append(cases, readRows[boundaryCase](t, "testdata/verdicts/boundary.jsonl")...) {
		t.Run(c.Name, func(t *testing.T) {
			if strings.Contains(c.Tests, "pytest") {
				h.need(t, "pytest")
			}
			h.need(t, c.Requirements...)
			suite := testFiles(map[string]string{"test_it.py": c.Tests})
			suite.Requirements = c.Requirements
			ref := h.put(t, suite)
			for _, options := range []*verifierv1.VerifyOptions{{}, {Assurance: outcome.Guarded}, {SameCell: true}} {
				e := h.verify(t, ref, code(c.Code), options)
				verdict, isDefault := e.GetTests().GetVerdict(), options.GetAssurance() == "" && !options.GetSameCell()
				switch {
				case !c.Right:
					assert.NotEqual(t, corev1.Verdict_VERDICT_ACCEPTED, verdict, "%v", options)
					assert.Empty(t, e.GetTaskFault(), "%v", options)
				case isDefault && verdict != corev1.Verdict_VERDICT_ACCEPTED:
					assert.Equal(t, corev1.Verdict_VERDICT_UNVERIFIED, verdict, "%v", e.GetDetail())
					assert.Contains(t, strings.Join(e.GetCaveats(), " "), "--assurance guarded", "%v", e.GetDetail())
				default:
					assert.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, verdict, "%v: %v", options, e.GetDetail())
					assert.True(t, !isDefault || e.GetAssurance() == outcome.Separate)
				}
			}
		})
	}
}
