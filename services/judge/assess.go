package judge

import (
	"fmt"
	"math"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
	"github.com/assay/assay/services/judge/internal/selection"
)

const (
	accepted   = corev1.Verdict_VERDICT_ACCEPTED
	rejected   = corev1.Verdict_VERDICT_REJECTED
	unverified = corev1.Verdict_VERDICT_UNVERIFIED
)

// facts holds one entrant's observations by name.
type facts map[string]*corev1.Observation

// assessment is an entrant held against a spec.
type assessment struct {
	standing *judgev1.Standing
	// objectives has a coordinate for each objective, and point one for each axis of the order.
	objectives, point order.Point
}

// assess returns an assessment for each entrant, in order.
func (p *preferences) assess(entrants []*judgev1.Entrant, taskID string) ([]*assessment, error) {
	all := make([]*assessment, len(entrants))
	evidence := make([]selection.Evidence, len(entrants))
	ids := make(map[string]bool, len(entrants))
	for i, entrant := range entrants {
		if ids[entrant.GetId()] {
			return nil, fmt.Errorf("two entrants have the id %q", entrant.GetId())
		}
		ids[entrant.GetId()] = true
		known, err := p.visibleFacts(entrant)
		if err != nil {
			return nil, err
		}
		all[i], evidence[i] = p.assessOne(entrant.GetId(), known), selection.EvidenceIn(known)
	}
	if p.scorer != nil {
		for i, score := range p.scorer(evidence, taskID) {
			all[i].setScore(score.Value)
			all[i].standing.Reasons = append(all[i].standing.Reasons, score.Reason)
		}
	}
	if p.spec.GetRule() == judgev1.Rule_RULE_AGREEMENT {
		for i, votes := range selection.AgreementTieBreaks(evidence) {
			all[i].point.Values = append(all[i].point.Values, votes)
		}
	}
	return all, nil
}

// visibleFacts is the one place where a selection rule is kept from private observations.
func (p *preferences) visibleFacts(entrant *judgev1.Entrant) (facts, error) {
	known := make(facts, len(entrant.GetObservations()))
	for _, observation := range entrant.GetObservations() {
		open := observation.GetVisibility() == corev1.Visibility_VISIBILITY_PUBLIC ||
			observation.GetVisibility() == corev1.Visibility_VISIBILITY_MODEL_WRITTEN
		if p.scorer != nil && !open {
			continue
		}
		if known[observation.GetName()] != nil {
			return nil, fmt.Errorf("entrant %q has two observations named %q", entrant.GetId(), observation.GetName())
		}
		known[observation.GetName()] = observation
	}
	return known, nil
}

func (p *preferences) assessOne(id string, known facts) *assessment {
	a := &assessment{standing: &judgev1.Standing{Id: id, Verdict: accepted}, objectives: order.Point{ID: id}}
	for _, gate := range p.spec.GetGates() {
		a.note(meets(gate, known[gate.GetObservation()]))
	}
	for _, objective := range p.spec.GetObjectives() {
		name := objective.GetObservation()
		value, ok := number(known[name])
		if ok {
			a.objectives.Values = append(a.objectives.Values, sign(objective)*value)
			a.note(accepted, describe(name, known[name]))
		} else {
			a.objectives.Values = append(a.objectives.Values, math.Inf(-1))
			a.note(unverified, lacking(name, known[name], "a finite number"))
		}
	}
	a.standing.Feasible = a.standing.GetVerdict() == accepted
	if len(p.spec.GetGates())+len(p.spec.GetObjectives()) == 0 {
		a.standing.Verdict = unverified
	}
	a.point = a.objectives
	if p.spec.GetRule() == judgev1.Rule_RULE_WEIGHTED {
		a.setScore(p.weigh(a.objectives.Values))
	}
	return a
}

// note folds one finding into the standing. A failed gate rejects whatever else is unknown.
func (a *assessment) note(verdict corev1.Verdict, reason string) {
	if verdict != accepted && a.standing.GetVerdict() != rejected {
		a.standing.Verdict = verdict
	}
	for _, known := range a.standing.GetReasons() {
		if known == reason {
			return
		}
	}
	a.standing.Reasons = append(a.standing.Reasons, reason)
}

func (a *assessment) setScore(score float64) {
	a.point = order.Point{ID: a.standing.GetId(), Values: []float64{score}}
	if !missing(score) {
		a.standing.Score = &score
	}
}

// meets holds an observation, which may be nil, against a gate.
func meets(gate *judgev1.Gate, observation *corev1.Observation) (corev1.Verdict, string) {
	name := gate.GetObservation()
	fact := describe(name, observation)
	switch {
	case gate.Text != nil:
		if _, ok := observation.GetValue().(*corev1.Observation_Text); !ok {
			return unverified, lacking(name, observation, "text")
		}
		if observation.GetText() != gate.GetText() {
			return rejected, fmt.Sprintf("%s, but must be %.80q", fact, gate.GetText())
		}
	case gate.Min != nil || gate.Max != nil:
		switch value, ok := number(observation); {
		case !ok:
			return unverified, lacking(name, observation, "a finite number")
		case gate.Min != nil && value < gate.GetMin():
			return rejected, fmt.Sprintf("%s, below the minimum of %s", fact, decimal(gate.GetMin()))
		case gate.Max != nil && value > gate.GetMax():
			return rejected, fmt.Sprintf("%s, above the maximum of %s", fact, decimal(gate.GetMax()))
		}
	default:
		switch value, ok := flag(observation); {
		case !ok:
			return unverified, lacking(name, observation, "true or false")
		case value == gate.GetMustBeFalse() && observation.GetTests() != nil:
			return rejected, fact
		case value == gate.GetMustBeFalse():
			return rejected, fmt.Sprintf("%s, but must be %t", fact, !value)
		}
	}
	return accepted, fact
}

func number(observation *corev1.Observation) (value float64, ok bool) {
	switch v := observation.GetValue().(type) {
	case *corev1.Observation_Number:
		return v.Number, finite(v.Number)
	case *corev1.Observation_Flag:
		if v.Flag {
			return 1, true
		}
		return 0, true
	case *corev1.Observation_Tests:
		return selection.FractionPassed(v.Tests)
	}
	return 0, false
}

func flag(observation *corev1.Observation) (value, ok bool) {
	switch v := observation.GetValue().(type) {
	case *corev1.Observation_Flag:
		return v.Flag, true
	case *corev1.Observation_Tests:
		verdict := v.Tests.GetVerdict()
		return verdict == accepted, verdict == accepted || verdict == rejected
	}
	return false, false
}
