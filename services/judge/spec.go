package judge

import (
	"errors"
	"fmt"
	"math"
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
	"github.com/assay/assay/services/judge/internal/selection"
)

// preferences is a spec that has been checked, as an order on points.
type preferences struct {
	spec *judgev1.Spec
	// scorer is set under a selection rule.
	scorer selection.Rule
	// axes describes the coordinates of the points that order compares.
	axes       []axis
	tolerances order.Tolerances
	order      order.Order
}

// axis names a coordinate. A point holds the value times sign, so that larger is always better.
type axis struct {
	name string
	sign float64
}

func newPreferences(spec *judgev1.Spec) (*preferences, error) {
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	p := &preferences{spec: spec, scorer: selection.For(spec.GetRule())}
	switch {
	case p.scorer != nil:
		if len(spec.GetObjectives()) > 0 {
			return nil, fmt.Errorf("the %s rule takes no objectives: remove them, or choose another rule", ruleName(spec))
		}
		p.axes, p.tolerances = []axis{{ruleName(spec) + " score", 1}}, order.Tolerances{0}
		if spec.GetRule() == judgev1.Rule_RULE_AGREEMENT {
			p.axes, p.tolerances = append(p.axes, axis{"candidates with its answers", 1}), append(p.tolerances, 0)
		}
	case spec.GetRule() == judgev1.Rule_RULE_WEIGHTED:
		p.axes, p.tolerances = []axis{{"weighted sum", 1}}, order.Tolerances{p.weigh(objectiveTolerances(spec))}
	default:
		for _, objective := range spec.GetObjectives() {
			p.axes = append(p.axes, axis{objective.GetObservation(), sign(objective)})
		}
		p.tolerances = objectiveTolerances(spec)
	}
	p.order = order.Lexicographic{Tolerances: p.tolerances}
	if spec.GetRule() == judgev1.Rule_RULE_PARETO {
		p.order = order.Pareto{Tolerances: p.tolerances}
	}
	return p, nil
}

// weigh returns the weighted sum of one value for each objective.
func (p *preferences) weigh(values []float64) float64 {
	// Terms are capped, so that finite values have a finite sum.
	limit := math.MaxFloat64 / float64(len(values)+1)
	var sum float64
	for i, objective := range p.spec.GetObjectives() {
		if missing(values[i]) {
			return values[i]
		}
		weight := objective.GetWeight()
		if weight == 0 {
			weight = 1
		}
		sum += max(-limit, min(limit, weight*values[i]))
	}
	return sum
}

func objectiveTolerances(spec *judgev1.Spec) order.Tolerances {
	tolerances := make(order.Tolerances, len(spec.GetObjectives()))
	for i, objective := range spec.GetObjectives() {
		tolerances[i] = objective.GetTolerance()
	}
	return tolerances
}

func sign(objective *judgev1.Objective) float64 {
	if objective.GetDirection() == judgev1.Direction_DIRECTION_MINIMIZE {
		return -1
	}
	return 1
}

func checkSpec(spec *judgev1.Spec) error {
	for _, gate := range spec.GetGates() {
		if err := checkGate(gate); err != nil {
			return fmt.Errorf("gate %q: %w", gate.GetObservation(), err)
		}
	}
	for i, objective := range spec.GetObjectives() {
		if err := checkObjective(objective, spec.GetObjectives()[:i]); err != nil {
			return fmt.Errorf("objective %q: %w", objective.GetObservation(), err)
		}
	}
	return nil
}

func checkGate(gate *judgev1.Gate) error {
	bounded, textual := gate.Min != nil || gate.Max != nil, gate.Text != nil
	switch {
	case !finite(gate.GetMin()) || !finite(gate.GetMax()):
		return errors.New("its bounds must be finite numbers")
	case gate.Min != nil && gate.Max != nil && gate.GetMin() > gate.GetMax():
		return fmt.Errorf("nothing can meet it: min %v is above max %v", gate.GetMin(), gate.GetMax())
	case bounded && textual, gate.GetMustBeFalse() && (bounded || textual):
		return errors.New("it takes just one of bounds, text and must_be_false")
	}
	return nil
}

func checkObjective(objective *judgev1.Objective, earlier []*judgev1.Objective) error {
	switch direction := objective.GetDirection(); {
	case direction != judgev1.Direction_DIRECTION_MAXIMIZE && direction != judgev1.Direction_DIRECTION_MINIMIZE:
		return errors.New("it needs a direction: maximize or minimize")
	case !finite(objective.GetTolerance()) || objective.GetTolerance() < 0:
		return errors.New("its tolerance must be a finite number, zero or more")
	case !finite(objective.GetWeight()) || objective.GetWeight() < 0:
		return errors.New("its weight must be a finite number, and not negative: its direction gives the sign")
	case slices.ContainsFunc(earlier, func(o *judgev1.Objective) bool { return o.GetObservation() == objective.GetObservation() }):
		return errors.New("it is listed twice")
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// missing says whether a coordinate stands for no value, which ranks below every value.
func missing(x float64) bool { return math.IsInf(x, -1) }
