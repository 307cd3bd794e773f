package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
)

func writePlan(w io.Writer, plan *orchestratorv1.PlanEvalResponse) {
	settings := plan.GetSpec().GetSettings()
	fmt.Fprintf(w, "%d trials: %d tasks of %s × %d trials × %d modes × %d models\n", plan.GetTrialCount(), len(settings.GetTaskIds()),
		plan.GetSpec().GetDataset().GetName(), settings.GetTrials(), len(settings.GetModes()), len(settings.GetModels()))
	if plan.GetMinCalls() == plan.GetMaxCalls() {
		fmt.Fprintf(w, "%d model calls\n", plan.GetMinCalls())
	} else {
		fmt.Fprintf(w, "%d to %d model calls, the more as repair and review are needed\n", plan.GetMinCalls(), plan.GetMaxCalls())
	}
}

// writeMetrics prints every metric that has a value, with its interval. Notes are numbered below.
func writeMetrics(w io.Writer, summary *judgev1.SummarizeResponse) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, notice := range summary.GetNotices() {
		fmt.Fprintln(w, safeLine(notice, 600))
	}
	var notes []string
	section := func(title string, metrics []*judgev1.Metric) {
		fmt.Fprintf(table, "\n%s\n", safeLine(title, 300))
		for _, metric := range metrics {
			// The first rules could not tell a cost of nothing from an unknown one.
			noCost := strings.HasPrefix(metric.GetName(), "cost") && metric.GetNumerator() == 0
			if !figure.IsUnknown(metric) && (noCost || metric.Value == nil && !strings.HasPrefix(metric.GetName(), "pass@")) {
				continue
			}
			mark := ""
			if note := metric.GetNote(); note != "" {
				if !slices.Contains(notes, note) {
					notes = append(notes, note)
				}
				mark = fmt.Sprintf("[%d]", slices.Index(notes, note)+1)
			}
			fmt.Fprintf(table, "  %-24s\t%s\t%s\t%s\n", strings.ReplaceAll(metric.GetName(), "_", " "), figure.Value(metric), figure.Interval(metric), mark)
		}
	}
	for _, group := range summary.GetGroups() {
		section(group.GetModel()+", "+group.GetMode(), group.GetMetrics())
	}
	for _, c := range slices.Concat(summary.GetComparisons(), summary.GetModelComparisons()) {
		section(figure.Pair(c), c.GetMetrics())
		if c.GetTest() != nil {
			fmt.Fprintf(table, "  p = %.3g (%s)\n", c.GetTest().GetPValue(), figure.Test(c.GetTest()))
		}
	}
	for _, group := range summary.GetPolicies() {
		section(group.GetModel()+", policy "+group.GetPolicy(), group.GetMetrics())
	}
	_ = table.Flush() // w is in memory.
	fmt.Fprintf(w, "\nIntervals are %.4g%%, from a bootstrap over tasks.\n", 100*summary.GetResampling().GetLevel())
	for i, note := range notes {
		fmt.Fprintf(w, "[%d] %s\n", i+1, note)
	}
}
