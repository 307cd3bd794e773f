package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/stats"
)

// referenceMode sorts first, and so is what the other modes are compared with.
const referenceMode = "baseline"

// table holds the trials of one model in one mode, with a row for each task. No row is empty.
type table [][]trial

func compareTrials(a, b trial) int {
	return cmp.Or(
		compareNames(a.GetModel(), b.GetModel()),
		cmp.Compare(count(a.GetMode() != referenceMode), count(b.GetMode() != referenceMode)),
		compareNames(a.GetMode(), b.GetMode()),
		compareNames(a.GetTaskId(), b.GetTaskId()),
		cmp.Compare(a.GetIndex(), b.GetIndex()),
	)
}

// compareNames puts HumanEval/2 before HumanEval/10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(
		strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)),
		cmp.Compare(len(a), len(b)),
		strings.Compare(a, b),
	)
}

// sorted returns the trials in the one order that makes seeded results independent of the order given.
func sorted(trials []trial) ([]trial, error) {
	trials = slices.SortedFunc(slices.Values(trials), compareTrials)
	for i, t := range trials {
		name := func() string {
			return fmt.Sprintf("trial %d of task %q, mode %q, model %q", t.GetIndex(), t.GetTaskId(), t.GetMode(), t.GetModel())
		}
		if i > 0 && compareTrials(trials[i-1], t) == 0 {
			return nil, fmt.Errorf("%s is listed twice", name())
		}
		spends := []*judgev1.Spend{t.GetSpend(), t.GetReview().GetCoding(), t.GetReview().GetReview(), t.GetReview().GetRevision()}
		if slices.ContainsFunc(spends, impossible) {
			return nil, fmt.Errorf("%s has a time, cost or count that is negative or not finite", name())
		}
	}
	return trials, nil
}

func impossible(spend *judgev1.Spend) bool {
	return slices.ContainsFunc(resources(), func(r resource) bool {
		amount := r.of(spend)
		return amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0)
	})
}

// split cuts sorted trials into runs with one key.
func split(trials []trial, key func(trial) string) [][]trial {
	var runs [][]trial
	for start, end := 0, 1; start < len(trials); end++ {
		if end == len(trials) || key(trials[end]) != key(trials[start]) {
			runs, start = append(runs, trials[start:end]), end
		}
	}
	return runs
}

// tables cuts sorted trials into a table for each model and mode.
func tables(trials []trial) (all []table) {
	for _, ofModel := range split(trials, trial.GetModel) {
		for _, ofMode := range split(ofModel, trial.GetMode) {
			all = append(all, split(ofMode, trial.GetTaskId))
		}
	}
	return all
}

func (t table) model() string { return t[0][0].GetModel() }
func (t table) mode() string  { return t[0][0].GetMode() }

// where returns the table of the wanted trials.
func (t table) where(wanted func(trial) bool) table {
	var kept table
	for _, row := range t {
		if row = slices.DeleteFunc(slices.Clone(row), func(t trial) bool { return !wanted(t) }); len(row) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

// shares returns each task's share of a metric.
func (t table) shares(d definition) []stats.Share {
	shares := make([]stats.Share, len(t))
	for i, row := range t {
		for _, one := range row {
			share := d.share(one)
			shares[i].Numerator += share.Numerator
			shares[i].Denominator += share.Denominator
		}
	}
	return shares
}

func (t table) any(is func(trial) bool) bool {
	return slices.ContainsFunc(t, func(row []trial) bool { return slices.ContainsFunc(row, is) })
}
