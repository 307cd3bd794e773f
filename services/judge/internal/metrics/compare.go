package metrics

import (
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/judge/internal/stats"
)

// CompareTrials compares the trials of two runs.
func CompareTrials(request *judgev1.CompareTrialsRequest) (*judgev1.SummarizeResponse, error) {
	trials, err := sorted(slices.Concat(request.GetTrials(), request.GetReferenceTrials()))
	if err != nil {
		return nil, err
	}
	isReference := map[string]bool{}
	for _, t := range request.GetReferenceTrials() {
		isReference[t.GetModel()] = true
	}
	e := newEstimator(request.GetResampling())
	response := &judgev1.SummarizeResponse{Resampling: withDefaults(request.GetResampling())}
	trials, response.Notices = screen(trials)

	var ours, theirs []table
	for _, t := range tables(trials) {
		response.Groups = append(response.Groups, e.group(t, e.estimateAll(flowMetrics()[:1], t.where(scored))))
		if isReference[t.model()] {
			theirs = append(theirs, t)
		} else {
			ours = append(ours, t)
		}
	}
	shareMode := slices.ContainsFunc(ours, func(a table) bool {
		return slices.ContainsFunc(theirs, func(b table) bool { return a.mode() == b.mode() })
	})
	for _, a := range ours {
		for _, b := range theirs {
			if !shareMode || a.mode() == b.mode() {
				response.ModelComparisons = append(response.ModelComparisons, e.compare(a, b))
			}
		}
	}
	return response, nil
}

// compare weighs every task alike, however many trials it has.
func (e estimator) compare(t, reference table) *judgev1.ModeComparison {
	ours, theirs := commonTasks(t.where(scored), reference.where(scored))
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

	comparison := &judgev1.ModeComparison{
		Model: t.model(), Mode: t.mode(), ReferenceMode: reference.mode(), Test: test,
		Metrics: []*judgev1.Metric{e.estimate(successDifference, difference, shares)},
	}
	if t.model() != reference.model() {
		comparison.ReferenceModel = reference.model()
	}
	for _, r := range resources() {
		for i := range ours {
			shares[i] = stats.Share{Numerator: r.mean(ours[i]), Denominator: r.mean(theirs[i])}
		}
		switch {
		case comparison.GetReferenceModel() == "":
			comparison.Metrics = append(comparison.Metrics, e.estimate(r.overhead, quantity, shares))
		case t.any(hasSpend) && reference.any(hasSpend):
			// There may be hundreds of pairs of models, so only their difference is resampled.
			comparison.Metrics = append(comparison.Metrics, pointEstimate(r.overhead, stats.Sum(shares)))
		}
	}
	basis := slices.Concat(ours, theirs)
	if e.rules >= rules.Second {
		basis = slices.Concat(t, reference) // Lost trials are a caveat too.
	}
	e.label(comparison.GetMetrics(), basis)
	return comparison
}

// hasSpend is false of a sample from a file.
func hasSpend(t trial) bool { return t.GetSpend() != nil }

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
