package verifier

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

func ran(outcomes, ids string) *attempt {
	return &attempt{report: report{&cellv1.Report{Outcomes: outcomes, Ids: strings.Fields(ids)}}}
}

func allowing(assurance string) trial {
	return trial{plan: &plan{}, options: &verifierv1.VerifyOptions{Assurance: assurance}}
}

func TestMergeOfOneTest(t *testing.T) {
	// The keys are the outcomes in two cells and in one. A g marks the assurance `guarded`.
	for both, want := range map[string][2]string{
		"PP": {"P", "P"}, "PF": {"Fg", "Fg"}, "FF": {"F", "F"}, "UE": {"Eg", "Eg"}, "FT": {"T", "T"},
		"FP": {"U", "Pg"}, "UP": {"U", "Pg"}, "-P": {"U", "Pg"}, "FS": {"U", "Sg"}, "SS": {"S", "S"}, "PS": {"P", "P"},
		"PU": {"P", "P"}, "FU": {"F", "F"}, "-U": {"U", "U"},
	} {
		for i, assurance := range []string{outcome.Separate, outcome.Guarded} {
			merged := allowing(assurance).merge(ran(both[:1], "t::a"), ran(both[1:], "t::a"), nil)
			got := merged.report.Outcomes
			if merged.isGuarded {
				got += "g"
			}
			assert.Equal(t, want[i], got, "%s, %s", both, assurance)
			assert.Equal(t, both == "PU" || both == "FU", len(merged.report.Caveats) > 0, both)
		}
	}
}

func TestMergeGoesByID(t *testing.T) {
	separate := allowing(outcome.Separate)
	assert.Equal(t, "UP", separate.merge(ran("PF", "t::a t::b"), ran("PP", "t::b t::a"), nil).report.Outcomes)
	assert.Equal(t, "PU", separate.merge(ran("FP", "t::a[x0] t::a[1]"), ran("PP", "t::a[1] t::a[f]"), nil).report.Outcomes)
	assert.Equal(t, "UU", separate.merge(ran("E", "t.py"), ran("PP", "t::a t::b"), nil).report.Outcomes)
	assert.Equal(t, "PE", allowing(outcome.Guarded).merge(ran("PF", "t::a t::b"), ran("P", "t::a"), nil).report.Outcomes, "a test went missing")
	assert.Equal(t, "FU", separate.merge(ran("FF", ""), ran("-P", ""), []int32{1}).report.Outcomes, "a plain statement is final")
}
