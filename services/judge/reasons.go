package judge

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
)

// describe states an observation, which may be nil.
func describe(name string, observation *corev1.Observation) string {
	switch v := observation.GetValue().(type) {
	case *corev1.Observation_Number:
		return name + " is " + decimal(v.Number)
	case *corev1.Observation_Flag:
		return fmt.Sprintf("%s is %t", name, v.Flag)
	case *corev1.Observation_Text:
		return fmt.Sprintf("%s is %.80q", name, v.Text)
	case *corev1.Observation_Tests:
		if v.Tests.GetTotal() == 0 {
			return name + ": no test ran"
		}
		return fmt.Sprintf("%s: passed %d of %d", name, v.Tests.GetPassed(), v.Tests.GetTotal())
	}
	return name + " was not observed"
}

// lacking says why an observation is no evidence where a value of the wanted kind is needed.
func lacking(name string, observation *corev1.Observation, wanted string) string {
	fact := describe(name, observation)
	switch tests := observation.GetTests(); {
	case observation.GetValue() == nil, tests != nil && tests.GetTotal() == 0:
		return fact
	case tests.GetVerdict() == unverified:
		return fact + ", and the rest could not be verified"
	}
	return fact + ", where " + wanted + " is needed"
}

// differences gives the reasons for the relation of a to b.
func (p *preferences) differences(a, b order.Point, relation order.Relation) []string {
	if len(p.axes) == 0 {
		return []string{"the spec has no objective to tell them apart"}
	}
	axes := p.axes
	if lexicographic, ok := p.order.(order.Lexicographic); ok && relation != order.Equal {
		axes = axes[:lexicographic.Deciding(a, b)+1]
	}
	reasons := make([]string, len(axes))
	for i, axis := range axes {
		x, y := a.Values[i], b.Values[i]
		shownX, shownY := contrast(axis.sign, x, y)
		switch {
		case p.tolerances.Beats(i, x, y):
			reasons[i] = fmt.Sprintf("better on %s (%s against %s)", axis.name, shownX, shownY)
		case p.tolerances.Beats(i, y, x):
			reasons[i] = fmt.Sprintf("worse on %s (%s against %s)", axis.name, shownX, shownY)
		case x == y:
			reasons[i] = fmt.Sprintf("equal on %s (%s)", axis.name, shownX)
		default:
			reasons[i] = fmt.Sprintf("equal on %s (%s against %s, within %s)", axis.name, shownX, shownY, decimal(p.tolerances[i]))
		}
	}
	return reasons
}

// contrast shows two coordinates in six digits, or in full where six would hide their difference.
func contrast(sign, x, y float64) (string, string) {
	show := func(value float64, short bool) string {
		if missing(value) {
			return "no value"
		}
		if short && value != math.Trunc(value) {
			return strconv.FormatFloat(sign*value, 'g', 6, 64)
		}
		return decimal(sign * value)
	}
	short := x == y || show(x, true) != show(y, true)
	return show(x, short), show(y, short)
}

// decimal shows a number in full, with an exponent only where it is very large or very small.
func decimal(x float64) string {
	if size := math.Abs(x); size == 0 || size >= 1e-4 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func ruleName(spec *judgev1.Spec) string {
	return strings.ToLower(strings.TrimPrefix(spec.GetRule().String(), "RULE_"))
}
