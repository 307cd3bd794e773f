// Package figure words the Judge's metrics for people, the same in a terminal and in a report.
package figure

import (
	"fmt"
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

// Value returns a metric's value in its unit.
func Value(metric *judgev1.Metric) string {
	if metric == nil || metric.Value == nil {
		return Absent
	}
	return Format(metric.GetName(), metric.GetValue())
}

// Interval returns a metric's interval in its unit, or "".
func Interval(metric *judgev1.Metric) string {
	if metric.GetInterval() == nil {
		return ""
	}
	return Format(metric.GetName(), metric.GetInterval().GetLow()) + " to " + Format(metric.GetName(), metric.GetInterval().GetHigh())
}

// Format returns x in the unit of the named metric.
func Format(name string, x float64) string {
	switch {
	case name == "success_difference":
		return fmt.Sprintf("%+.1f pp", 100*x)
	case strings.HasSuffix(name, "_overhead"):
		return fmt.Sprintf("%.2f×", x)
	case name == "cost_usd_per_trial":
		return fmt.Sprintf("$%.4f", x)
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
