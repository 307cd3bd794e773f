package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// BenchmarkThousandCandidates reports the time of the last hundred over that of the first. Every
// candidate beats all before it, or under Pareto joins the frontier, which is the most work for the Judge.
func BenchmarkThousandCandidates(b *testing.B) {
	for name, c := range map[string]struct {
		judge  string
		policy judgev1.AnchorPolicy
	}{
		"greedy":  {maximizeA, judgev1.AnchorPolicy_ANCHOR_POLICY_GREEDY},
		"top-k":   {maximizeA, judgev1.AnchorPolicy_ANCHOR_POLICY_TOP_K},
		"islands": {maximizeA + "archive: [b]\n", judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS},
		"pareto":  {twoGoals, judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO},
	} {
		b.Run(name, func(b *testing.B) {
			l := newLab(b, func(request scripted.Request) scripted.Reply {
				return writes(`{"a": %d, "b": %[1]d}`, request.Index)
			})
			for b.Loop() {
				elapsed := l.search(problem(c.judge), &orchestratorv1.SearchSettings{Candidates: 1000, Policy: c.policy}).GetElapsedSeconds()
				require.Len(b, elapsed, 1000)
				first, last := elapsed[100]-elapsed[0], elapsed[999]-elapsed[899]
				b.ReportMetric(first, "s/first-100")
				b.ReportMetric(last/first, "last/first")
			}
		})
	}
}
