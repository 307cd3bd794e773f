package metrics

import (
	"slices"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/stats"
)

// Summarize computes every metric of an experiment.
func Summarize(request *judgev1.SummarizeRequest) (*judgev1.SummarizeResponse, error) {
	trials, err := sorted(request.GetTrials())
	if err != nil {
		return nil, err
	}
	e := newEstimator(request.GetResampling())
	response := &judgev1.SummarizeResponse{Resampling: withDefaults(request.GetResampling())}
	for _, ofModel := range split(trials, trial.GetModel) {
		var earlier []table
		for _, ofMode := range split(ofModel, trial.GetMode) {
			all := table(split(ofMode, trial.GetTaskId))
			response.Groups = append(response.Groups, e.overall(all, request.GetK()))
			for _, row := range all {
				response.Tasks = append(response.Tasks, e.onTask(row))
			}
			response.Policies = append(response.Policies, e.underPolicies(all)...)
			for _, reference := range earlier {
				response.Comparisons = append(response.Comparisons, e.compareModes(all, reference))
			}
			earlier = append(earlier, all)
		}
	}
	return response, nil
}

func (e estimator) estimateAll(definitions []definition, t table) []*judgev1.Metric {
	all := make([]*judgev1.Metric, len(definitions))
	for i, d := range definitions {
		all[i] = e.estimate(d.name, d.kind, t.shares(d))
	}
	return all
}

func (e estimator) overall(all table, ks []int32) *judgev1.MetricGroup {
	valid := all.where(scored)
	counts := make([]*judgev1.SampleCount, len(valid))
	for i, row := range valid {
		counts[i] = sampleCount(row)
	}
	return group(all, slices.Concat(e.estimateAll(flowMetrics(), valid), e.passAtK(counts, ks), e.estimateAll(failureMetrics(), all)))
}

func sampleCount(row []trial) *judgev1.SampleCount {
	counts := &judgev1.SampleCount{}
	for _, t := range row {
		counts.Samples++
		if succeeded(t) {
			counts.Passed++
		}
	}
	return counts
}

// onTask gives an interval for success alone: one task's trials are independent, so it is exact.
func (e estimator) onTask(row []trial) *judgev1.MetricGroup {
	all := table{row}
	valid := all.where(scored)
	var metrics []*judgev1.Metric
	for _, d := range flowMetrics() {
		metric := pointEstimate(d.name, stats.Sum(valid.shares(d)))
		if d.name == taskSuccess && metric.Value != nil {
			low, high := stats.ClopperPearson(metric.GetNumerator(), metric.GetDenominator(), e.Level)
			metric.Interval = &judgev1.Interval{Low: low, High: high}
		}
		metrics = append(metrics, metric)
	}
	for _, d := range failureMetrics() {
		metrics = append(metrics, pointEstimate(d.name, stats.Sum(all.shares(d))))
	}
	g := group(all, metrics)
	g.TaskId = row[0].GetTaskId()
	return g
}

func (e estimator) underPolicies(all table) []*judgev1.MetricGroup {
	valid := all.where(func(t trial) bool { return scored(t) && t.GetReview() != nil })
	if len(valid) == 0 {
		return nil
	}
	var groups []*judgev1.MetricGroup
	for _, p := range policies() {
		g := group(valid, e.estimateAll(p.metrics(), valid))
		g.Policy = p.name
		groups = append(groups, g)
	}
	return groups
}

func group(t table, metrics []*judgev1.Metric) *judgev1.MetricGroup {
	label(metrics, t)
	return &judgev1.MetricGroup{Model: t[0][0].GetModel(), Mode: t[0][0].GetMode(), Metrics: metrics}
}

// label adds the caveats that must travel with a figure wherever it is shown.
func label(metrics []*judgev1.Metric, t table) {
	unsealed := t.any(trial.GetUnsealed)
	guessed := t.any(func(t trial) bool { return t.GetSpend().GetUsage().GetTokensEstimated() })
	for _, metric := range metrics {
		add := func(applies bool, note string) {
			if applies && metric.Value != nil {
				metric.Note = strings.TrimPrefix(metric.GetNote()+"; "+note, "; ")
			}
		}
		add(unsealed, "unsealed: repair knew that the hidden tests had failed")
		add(guessed && strings.HasPrefix(metric.GetName(), "token"), "some token counts are estimated from text")
		add(strings.HasPrefix(metric.GetName(), "cost"), "an estimate from the price file")
	}
}

// compareModes weighs every task alike, so that trials lost to system failures tilt nothing.
func (e estimator) compareModes(mode, reference table) *judgev1.ModeComparison {
	ours, theirs := commonTasks(mode.where(scored), reference.where(scored))
	test := &judgev1.PairedTest{}
	differences, shares := make([]stats.Difference, len(ours)), make([]stats.Share, len(ours))
	for i := range ours {
		a, b := sampleCount(ours[i]), sampleCount(theirs[i])
		d := stats.Difference{
			Numerator:   int(a.GetPassed())*len(theirs[i]) - int(b.GetPassed())*len(ours[i]),
			Denominator: len(ours[i]) * len(theirs[i]),
		}
		differences[i], shares[i] = d, stats.Share{Numerator: float64(d.Numerator) / float64(d.Denominator), Denominator: 1}
		switch {
		case d.Numerator > 0:
			test.Wins++
		case d.Numerator < 0:
			test.Losses++
		default:
			test.Ties++
		}
	}
	test.PValue, test.Exact = e.SignFlip(differences)
	metrics := []*judgev1.Metric{e.estimate("success_difference", difference, shares)}
	for _, r := range resources() {
		for i := range ours {
			shares[i] = stats.Share{Numerator: r.mean(ours[i]), Denominator: r.mean(theirs[i])}
		}
		metrics = append(metrics, e.estimate(r.overhead, quantity, shares))
	}
	label(metrics, slices.Concat(ours, theirs))
	return &judgev1.ModeComparison{
		Model: mode[0][0].GetModel(), Mode: mode[0][0].GetMode(), ReferenceMode: reference[0][0].GetMode(),
		Metrics: metrics, Test: test,
	}
}

// commonTasks returns the rows of the tasks that both tables have, in step.
func commonTasks(a, b table) (ours, theirs table) {
	rows := make(map[string][]trial, len(b))
	for _, row := range b {
		rows[row[0].GetTaskId()] = row
	}
	for _, row := range a {
		if other, ok := rows[row[0].GetTaskId()]; ok {
			ours, theirs = append(ours, row), append(theirs, other)
		}
	}
	return ours, theirs
}

func (r resource) mean(row []trial) float64 {
	var sum float64
	for _, t := range row {
		sum += r.of(t.GetSpend())
	}
	return sum / float64(len(row))
}
