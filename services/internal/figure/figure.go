// Package figure words the Judge's metrics for people, the same in a terminal and in a report.
package figure

import (
	"fmt"
	"math"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

// Absent stands for a metric that has no value.
const Absent = "–"

// Find returns the metric with a name, or nil.
func Find(metrics []*judgev1.Metric, name string) *judgev1.Metric {
	for _, metric := range metrics {
		if metric.GetName() == name {
			return metric
		}
	}
	return nil
}

// Wording is a way to word metrics. Its zero value is the present one.
type Wording struct {
	// FourPlaces rounds dollars to four places, as the stored reports of the first rules do.
	FourPlaces bool
}

// Value returns a metric's value in its unit.
func Value(metric *judgev1.Metric) string { return Wording{}.Value(metric) }

// Interval returns a metric's interval in its unit, or "".
func Interval(metric *judgev1.Metric) string { return Wording{}.Interval(metric) }

// Value returns a metric's value in its unit.
func (w Wording) Value(metric *judgev1.Metric) string {
	switch {
	case IsUnknown(metric):
		return "unknown"
	case metric == nil || metric.Value == nil:
		return Absent
	case metric.GetEstimated():
		return "≈ " + w.format(metric.GetName(), metric.GetValue())
	}
	return w.format(metric.GetName(), metric.GetValue())
}

// IsUnknown tells a metric whose value is not known, such as the cost of a model with no price, from one that is undefined.
func IsUnknown(metric *judgev1.Metric) bool { return strings.HasPrefix(metric.GetNote(), "unknown") }

// Money returns dollars to four places, and to more where those would show fewer than two digits.
func Money(usd float64) string {
	places := 4
	if usd > 0 {
		places = max(places, 1-int(math.Floor(math.Log10(usd))))
	}
	return fmt.Sprintf("$%.*f", places, usd)
}

// Pair names the two sides of a comparison.
func Pair(c *judgev1.ModeComparison) string {
	switch {
	case c.GetReferenceModel() == "":
		return fmt.Sprintf("%s, %s against %s", c.GetModel(), c.GetMode(), c.GetReferenceMode())
	case c.GetMode() == c.GetReferenceMode():
		return fmt.Sprintf("%s against %s, %s", c.GetModel(), c.GetReferenceModel(), c.GetMode())
	}
	return fmt.Sprintf("%s, %s against %s, %s", c.GetModel(), c.GetMode(), c.GetReferenceModel(), c.GetReferenceMode())
}

// Interval returns a metric's interval in its unit, or "".
func (w Wording) Interval(metric *judgev1.Metric) string {
	if metric.GetInterval() == nil {
		return ""
	}
	return w.format(metric.GetName(), metric.GetInterval().GetLow()) + " to " + w.format(metric.GetName(), metric.GetInterval().GetHigh())
}

// format returns x in the unit of the named metric.
func (w Wording) format(name string, x float64) string {
	switch {
	case name == "success_difference":
		return fmt.Sprintf("%+.1f pp", 100*x)
	case strings.HasSuffix(name, "_overhead"):
		return fmt.Sprintf("%.2f×", x)
	case name == "cost_usd_per_trial" && w.FourPlaces:
		return fmt.Sprintf("$%.4f", x)
	case name == "cost_usd_per_trial":
		return Money(x)
	case name == "tokens_per_trial":
		return fmt.Sprintf("%.0f", x)
	case strings.Contains(name, "_per_"):
		return fmt.Sprintf("%.2f", x)
	default:
		return fmt.Sprintf("%.1f%%", 100*x)
	}
}

// Test describes a paired test's counts and method.
func Test(test *judgev1.PairedTest) string {
	method := "sampled"
	if test.GetExact() {
		method = "exact"
	}
	return fmt.Sprintf("%s paired test; tasks better %d, worse %d, tied %d", method, test.GetWins(), test.GetLosses(), test.GetTies())
}
