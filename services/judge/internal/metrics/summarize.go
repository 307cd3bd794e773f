package metrics

import (
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/judge/internal/stats"
)

// Summarize computes every metric of an experiment.
func Summarize(request *judgev1.SummarizeRequest) (*judgev1.SummarizeResponse, error) {
	trials, err := sorted(request.GetTrials())
	if err != nil {
		return nil, err
	}
	e := newEstimator(request.GetResampling())
	if e.rules, err = rules.Parse(request.GetRulesVersion(), rules.First); err != nil {
		return nil, err
	}
	response := &judgev1.SummarizeResponse{Resampling: withDefaults(request.GetResampling())}
	if e.rules >= rules.Second {
		trials, response.Notices = screen(trials)
	}
	groups := tables(trials)
	for i, all := range groups {
		response.Groups = append(response.Groups, e.overall(all, request.GetK()))
		for _, row := range all {
			response.Tasks = append(response.Tasks, e.onTask(row))
		}
		response.Policies = append(response.Policies, e.underPolicies(all)...)
		for _, reference := range groups[:i] {
			switch {
			case reference.model() == all.model():
				response.Comparisons = append(response.Comparisons, e.compare(all, reference))
			case reference.mode() == all.mode() && e.rules >= rules.Second:
				response.ModelComparisons = append(response.ModelComparisons, e.compare(all, reference))
			}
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
	metrics := slices.Concat(e.estimateAll(flowMetrics(), valid), e.passAtK(counts, ks), e.estimateAll(failureMetrics(), all))
	if e.rules >= rules.Second {
		metrics = append(metrics, e.estimateAll([]definition{guardedPasses()}, valid)...)
	}
	return e.group(all, metrics)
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
	g := e.group(all, metrics)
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
		g := e.group(valid, e.estimateAll(p.metrics(), valid))
		g.Policy = p.name
		groups = append(groups, g)
	}
	return groups
}

func (e estimator) group(t table, metrics []*judgev1.Metric) *judgev1.MetricGroup {
	e.label(metrics, t)
	return &judgev1.MetricGroup{Model: t.model(), Mode: t.mode(), Metrics: metrics}
}
