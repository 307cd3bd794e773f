// Package metrics computes an experiment's figures from its trials. docs/evaluation.md defines them.
package metrics

import (
	"cmp"
	"fmt"
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/judge/internal/stats"
)

const (
	defaultResamples = 10_000
	defaultLevel     = 0.95
)

// kind says what range a metric has, which decides its interval where the bootstrap has none to give.
type kind int

const (
	proportion kind = iota // from 0 to 1
	difference             // of two proportions
	quantity               // any other ratio
)

// estimator turns tasks' shares into metrics.
type estimator struct {
	stats.Resampling
	// rules is the version that made the experiment, whose recorded figures an audit derives again.
	rules rules.Version
}

func withDefaults(given *judgev1.Resampling) *judgev1.Resampling {
	return &judgev1.Resampling{
		Seed:      given.GetSeed(),
		Resamples: cmp.Or(given.GetResamples(), defaultResamples),
		Level:     cmp.Or(given.GetLevel(), defaultLevel),
	}
}

func newEstimator(given *judgev1.Resampling) estimator {
	settings := withDefaults(given)
	return estimator{rules: rules.Current, Resampling: stats.Resampling{
		Seed: uint64(settings.GetSeed()), Resamples: int(settings.GetResamples()), Level: settings.GetLevel(),
	}}
}

// pointEstimate returns a metric with no interval.
func pointEstimate(name string, sum stats.Share) *judgev1.Metric {
	metric := &judgev1.Metric{Name: name, Numerator: sum.Numerator, Denominator: sum.Denominator}
	if sum.Denominator == 0 {
		metric.Note = "undefined: its denominator is zero"
	} else {
		metric.Value = new(sum.Numerator / sum.Denominator)
	}
	return metric
}

// estimate returns a metric and its interval, from one share for each task.
func (e estimator) estimate(name string, k kind, tasks []stats.Share) *judgev1.Metric {
	metric := pointEstimate(name, stats.Sum(tasks))
	if metric.Value == nil {
		return metric
	}
	value := metric.GetValue()
	informative, varies := 0.0, false
	for _, task := range tasks {
		if task.Denominator != 0 {
			informative++
		}
		varies = varies || task.Numerator != value*task.Denominator
	}
	// Where every task is at the edge, every resample is too, and the bootstrap would claim certainty.
	const exactNote = "no task differs, so the interval is Clopper-Pearson's over tasks"
	switch {
	case informative < 2:
		metric.Note = "no interval: it rests on one task"
	case k == proportion && (value == 0 || value == 1):
		low, high := stats.ClopperPearson(value*informative, informative, e.Level)
		metric.Interval, metric.Note = &judgev1.Interval{Low: low, High: high}, exactNote
	case k == difference && !varies && (value == 0 || value == 1 || value == -1):
		// At most this share of all tasks can differ from those seen, each by as much as the range allows.
		_, unseen := stats.ClopperPearson(0, informative, e.Level)
		metric.Interval = &judgev1.Interval{Low: value - unseen*(1+value), High: value + unseen*(1-value)}
		metric.Note = exactNote
	default:
		if low, high, ok := e.Bootstrap(tasks); ok {
			metric.Interval = &judgev1.Interval{Low: low, High: high}
		}
	}
	return metric
}

// PassAtK estimates pass@k for each k.
func PassAtK(request *judgev1.PassAtKRequest) (*judgev1.PassAtKResponse, error) {
	tasks := slices.Clone(request.GetTasks())
	slices.SortFunc(tasks, func(a, b *judgev1.SampleCount) int { return compareNames(a.GetTaskId(), b.GetTaskId()) })
	for i, task := range tasks {
		if task.GetPassed() > task.GetSamples() {
			return nil, fmt.Errorf("task %q has %d passes in %d samples", task.GetTaskId(), task.GetPassed(), task.GetSamples())
		}
		if i > 0 && task.GetTaskId() == tasks[i-1].GetTaskId() {
			return nil, fmt.Errorf("task %q is listed twice", task.GetTaskId())
		}
	}
	return &judgev1.PassAtKResponse{Metrics: newEstimator(request.GetResampling()).passAtK(tasks, request.GetK())}, nil
}

// passAtK ignores tasks with no sample, since only system failures can leave a task so.
func (e estimator) passAtK(tasks []*judgev1.SampleCount, ks []int32) []*judgev1.Metric {
	if len(ks) == 0 {
		ks = []int32{1}
	}
	var all []*judgev1.Metric
	for _, k := range slices.Compact(slices.Sorted(slices.Values(ks))) {
		name := fmt.Sprintf("pass@%d", k)
		var shares []stats.Share
		short := 0
		for _, task := range tasks {
			if n := task.GetSamples(); n >= k {
				shares = append(shares, stats.Share{Numerator: stats.PassAtK(int(n), int(task.GetPassed()), int(k)), Denominator: 1})
			} else if n > 0 {
				short++
			}
		}
		if short > 0 {
			note := fmt.Sprintf("left out: fewer than %d samples for %d of %d tasks", k, short, short+len(shares))
			all = append(all, &judgev1.Metric{Name: name, Note: note})
		} else {
			all = append(all, e.estimate(name, proportion, shares))
		}
	}
	return all
}
