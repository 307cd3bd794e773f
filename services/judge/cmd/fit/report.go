package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/assay/assay/services/judge/internal/selection"
)

const calibrationBins = 10

// setting is one line of the report.
type setting struct {
	source, asked string
	size          int
}

type totals struct {
	pools, selected, samples, squaredError float64
	// excess sums, for each tenth of probability, what was predicted less what happened.
	excess [calibrationBins]float64
}

// report prints cross-fitted figures: each case is scored by the model that was fitted without its task.
func report(out io.Writer, weights selection.Weights, cases []drawn) error {
	all := map[setting]*totals{}
	for _, c := range cases {
		key := setting{c.source, c.asked, len(c.correct)}
		if all[key] == nil {
			all[key] = &totals{}
		}
		all[key].add(weights[c.fold].Probabilities(c.features), c.correct, c.features.Suites != "none")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "samples\tevidence\tpool\tselected correct\tBrier score\tcalibration error")
	for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b setting) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.asked, b.asked), a.size-b.size)
	}) {
		if t := all[key]; t.samples > 0 {
			var miss float64
			for _, excess := range t.excess {
				miss += math.Abs(excess)
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%.1f%%\t%.4f\t%.3f\n",
				key.source, key.asked, key.size, 100*t.selected/t.pools, t.squaredError/t.samples, miss/t.samples)
		}
	}
	return table.Flush()
}

// add counts one pool. With no evidence the rule takes the first sample, and gives no probability.
func (t *totals) add(probabilities []float64, correct []bool, hasEvidence bool) {
	t.pools++
	t.selected += indicator(correct[slices.Index(probabilities, slices.Max(probabilities))])
	if !hasEvidence {
		return
	}
	for i, p := range probabilities {
		miss := p - indicator(correct[i])
		t.samples++
		t.squaredError += miss * miss
		t.excess[min(calibrationBins-1, int(p*calibrationBins))] += miss
	}
}
