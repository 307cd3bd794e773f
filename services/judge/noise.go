package judge

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
	"github.com/assay/assay/services/judge/internal/stats"
)

const (
	// searchRisk is the chance that noise wins any challenge in a whole search, however long.
	searchRisk = 0.01
	// minRepeats is the fewest that a win takes. Fewer often agree by chance where an objective has few values.
	minRepeats = 8
	// promising is the t statistic that a gain must be on course for at the last repeat, or the challenge ends early.
	promising = 3.4
)

// estimate summarizes repeats, and decides a challenge by a paired t-test that is looked at each time the repeats double.
func (p *preferences) estimate(request *judgev1.EstimateRequest) (*judgev1.EstimateResponse, error) {
	if p.scorer != nil {
		return nil, fmt.Errorf("an estimate needs the lexicographic, weighted or Pareto rule, not %s", ruleName(p.spec))
	}
	if n := len(request.GetOtherRepeats()); n > 0 && n != len(request.GetRepeats()) {
		return nil, errors.New("give as many other_repeats as repeats, or none")
	}
	own, err := p.assessRepeats(request.GetRepeats())
	if err != nil {
		return nil, err
	}
	other, err := p.assessRepeats(request.GetOtherRepeats())
	if err != nil {
		return nil, err
	}
	var ownValues, otherValues, differences, gains [][]float64
	for i, a := range own {
		if a.standing.GetFeasible() {
			ownValues = append(ownValues, a.objectives.Values)
		}
		if len(other) == 0 || !other[i].standing.GetFeasible() {
			continue
		}
		if otherValues = append(otherValues, other[i].objectives.Values); a.standing.GetFeasible() {
			differences, gains = append(differences, minus(a.objectives, other[i].objectives)), append(gains, minus(a.point, other[i].point))
		}
	}
	all := slices.Concat(request.GetRepeats(), request.GetOtherRepeats())
	response := &judgev1.EstimateResponse{
		Values: p.means(ownValues, all), OtherValues: p.means(otherValues, all), Differences: p.means(differences, all),
		FailedRepeats: int32(len(own) - len(ownValues)),
	}
	if len(other) > 0 && request.GetChallenge() > 0 {
		p.decide(response, gains, request)
	}
	return response, nil
}

func (p *preferences) assessRepeats(repeats []*judgev1.Entrant) (all []*assessment, err error) {
	for _, repeat := range repeats {
		known, err := p.visibleFacts(repeat)
		if err != nil {
			return nil, err
		}
		all = append(all, p.assessOne(repeat.GetId(), known))
	}
	return all, nil
}

func (p *preferences) decide(response *judgev1.EstimateResponse, gains [][]float64, request *judgev1.EstimateRequest) {
	made, most := len(request.GetRepeats()), max(int(request.GetMaxRepeats()), minRepeats)
	challenge, looks := float64(request.GetChallenge()), bits.Len(uint((most-1)/minRepeats))+1
	risk := searchRisk / (challenge * (challenge + 1) * float64(looks*max(len(p.axes), 1)))
	// A gain on an axis counts as none unless it is beyond the margin.
	wins := func(margin func(stats.Sample) float64) bool {
		point := order.Point{Values: make([]float64, len(p.axes))}
		for axis := range p.axes {
			if s := column(gains, axis); math.Abs(s.Mean) > margin(s) {
				point.Values[axis] = s.Mean
			}
		}
		return p.order.Compare(point, order.Point{Values: make([]float64, len(p.axes))}) == order.Better
	}
	other := request.GetOtherRepeats()[0].GetId()
	hopeful := wins(func(s stats.Sample) float64 { return promising * s.Deviation / math.Sqrt(float64(most)) })
	switch {
	case response.GetFailedRepeats() > 0:
		response.Reason = fmt.Sprintf("not a new best: it failed under %d of %d other seeds", response.GetFailedRepeats(), made)
	case made >= minRepeats && 2*len(gains) < made:
		response.Better, response.Reason = true, fmt.Sprintf("a new best: %s failed under most of %d other seeds, and this under none", other, made)
	case len(gains) >= minRepeats && hopeful && wins(func(s stats.Sample) float64 { return s.Margin(risk) }):
		response.Better, response.Reason = true, fmt.Sprintf("a new best: better than %s beyond noise, over %d repeats", other, made)
	case made < most && (hopeful || 2*len(gains) < made):
		response.RepeatsWanted, response.Reason = int32(min(2*made, most)), fmt.Sprintf("undecided after %d repeats", made)
	default:
		response.Reason = fmt.Sprintf("not a new best: no better than %s beyond noise, over %d repeats", other, made)
	}
}

// means returns an estimate for each objective, from rows that hold a coordinate for each.
// One is public only if every observation behind it is.
func (p *preferences) means(rows [][]float64, from []*judgev1.Entrant) (means []*judgev1.MeasuredValue) {
	if len(rows) == 0 {
		return nil
	}
	for i, objective := range p.spec.GetObjectives() {
		s := column(rows, i)
		mean := &corev1.Observation{
			Name: objective.GetObservation(), Value: &corev1.Observation_Number{Number: sign(objective)*s.Mean + 0}, // Adding zero turns -0 into 0.
			Visibility: corev1.Visibility_VISIBILITY_PUBLIC,
		}
		isPrivate := func(o *corev1.Observation) bool {
			return o.GetName() == mean.GetName() && o.GetVisibility() != corev1.Visibility_VISIBILITY_PUBLIC
		}
		if slices.ContainsFunc(from, func(e *judgev1.Entrant) bool { return slices.ContainsFunc(e.GetObservations(), isPrivate) }) {
			mean.Visibility = corev1.Visibility_VISIBILITY_PRIVATE
		}
		// Four digits say all that a margin can, and come out the same on every processor that audits it.
		margin, _ := strconv.ParseFloat(strconv.FormatFloat(s.Margin(0.025), 'g', 4, 64), 64)
		means = append(means, &judgev1.MeasuredValue{Mean: mean, Margin: margin, Repeats: int32(s.Count)})
	}
	return means
}

func column(rows [][]float64, at int) stats.Sample {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[at]
	}
	return stats.SampleOf(values)
}

func minus(a, b order.Point) []float64 {
	differences := make([]float64, len(a.Values))
	for i, value := range a.Values {
		differences[i] = value - b.Values[i]
	}
	return differences
}
