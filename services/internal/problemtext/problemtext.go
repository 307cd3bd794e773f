// Package problemtext words a problem's goals and observations, the same for a model and for a person.
package problemtext

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

// Value spells an observation's value exactly: two values are equal when their spellings are.
func Value(observation *corev1.Observation) string {
	switch value := observation.GetValue().(type) {
	case *corev1.Observation_Number:
		return number(value.Number)
	case *corev1.Observation_Flag:
		return strconv.FormatBool(value.Flag)
	case *corev1.Observation_Text:
		return strconv.Quote(value.Text)
	}
	return "absent"
}

func number(value float64) string {
	switch size := math.Abs(value); {
	case size == 0:
		return "0"
	case size < 1e-6 || size >= 1e15:
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Facts returns "name = value" for each observation that keep accepts.
func Facts(observations []*corev1.Observation, keep func(*corev1.Observation) bool) []string {
	var facts []string
	for _, observation := range observations {
		if keep(observation) {
			facts = append(facts, observation.GetName()+" = "+Value(observation))
		}
	}
	return facts
}

// Score returns the values of a spec's objectives on one line.
func Score(spec *judgev1.Spec, observations []*corev1.Observation) string {
	var facts []string
	for _, objective := range spec.GetObjectives() {
		facts = append(facts, Facts(observations, func(o *corev1.Observation) bool { return o.GetName() == objective.GetObservation() })...)
	}
	return strings.Join(facts, ", ")
}

// Goals returns a line for each gate and objective, and one for how several objectives combine.
func Goals(spec *judgev1.Spec) []string {
	var goals []string
	for _, gate := range spec.GetGates() {
		goals = append(goals, gate.GetObservation()+" must be "+condition(gate))
	}
	for _, objective := range spec.GetObjectives() {
		goal := Objective(objective)
		if spec.GetRule() == judgev1.Rule_RULE_WEIGHTED && objective.GetWeight() != 0 {
			goal += ", with weight " + number(objective.GetWeight())
		}
		goals = append(goals, goal)
	}
	switch {
	case len(spec.GetObjectives()) < 2:
		return goals
	case spec.GetRule() == judgev1.Rule_RULE_WEIGHTED:
		return append(goals, "the weighted sum of the objectives decides")
	case spec.GetRule() == judgev1.Rule_RULE_PARETO:
		return append(goals, "the objectives trade off: any solution that no other beats on all of them is kept")
	}
	return append(goals, "an earlier objective comes before a later one")
}

// Objective returns words such as "maximize value".
func Objective(objective *judgev1.Objective) string {
	return strings.ToLower(strings.TrimPrefix(objective.GetDirection().String(), "DIRECTION_")) + " " + objective.GetObservation()
}

func condition(gate *judgev1.Gate) string {
	switch low, high := number(gate.GetMin()), number(gate.GetMax()); {
	case gate.Text != nil:
		return strconv.Quote(gate.GetText())
	case gate.Min == nil && gate.Max == nil:
		return strconv.FormatBool(!gate.GetMustBeFalse())
	case gate.Min == nil:
		return "at most " + high
	case gate.Max == nil:
		return "at least " + low
	case low == high:
		return low
	default:
		return fmt.Sprintf("from %s to %s", low, high)
	}
}

// Unjudged words the failure of a program on whose artifact the verifier failed. Its own message may be private.
const Unjudged = "the verifier could not judge its result"

// TooLong words, for the model, the failure of a reply that met the token cap.
const TooLong = "it was cut off for its length, so give only the lines that change"

// Repeated words the outcome of a program that was not run, since it is an earlier one.
const Repeated = "it gave a program that had been tried already"

// Measured returns values on one line, each with its 95% interval where it has one.
func Measured(values []*judgev1.MeasuredValue) string {
	var facts []string
	for _, value := range values {
		facts = append(facts, value.GetMean().GetName()+" = "+Interval(value))
	}
	return strings.Join(facts, ", ")
}

// Interval spells a mean with its margin, and no more digits than that leaves meaning.
func Interval(value *judgev1.MeasuredValue) string {
	if value.GetMargin() == 0 || value.GetMean().GetValue() == nil {
		return Value(value.GetMean())
	}
	places := max(1-int(math.Floor(math.Log10(value.GetMargin()))), 0)
	return fmt.Sprintf("%.*f ± %.*f", places, value.GetMean().GetNumber(), places, value.GetMargin())
}

// Infeasible words the failure of a program whose artifact misses a gate.
func Infeasible(reasons []string) string {
	return strings.Join(append([]string{"it ran, but its result misses a requirement"}, reasons...), "\n")
}

// Attempt words what a program tried and how that came out, on one line.
func Attempt(notes, outcome string) string {
	return fmt.Sprintf("%s (%.200s)", cmp.Or(strings.Join(strings.Fields(notes), " "), "an unexplained attempt"), cmp.Or(outcome, "it was verified"))
}
