package report

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/figure"
)

// aggregateCSV has one row for each metric of each mode, comparison and review policy.
func aggregateCSV(x Experiment) ([]byte, error) {
	rows := [][]string{{"model", "mode", "compared_with", "policy", "metric", "value", "ci_low", "ci_high", "numerator", "denominator", "note"}}
	add := func(metrics []*judgev1.Metric, model, mode, reference, policy string) {
		for _, m := range metrics {
			low, high := "", ""
			if m.GetInterval() != nil {
				low, high = number(m.GetInterval().GetLow()), number(m.GetInterval().GetHigh())
			}
			rows = append(rows, []string{
				text(model), mode, reference, policy, m.GetName(), value(m), low, high, number(m.GetNumerator()), number(m.GetDenominator()), text(m.GetNote()),
			})
		}
	}
	for _, group := range slices.Concat(x.Metrics.GetGroups(), x.Metrics.GetPolicies()) {
		add(group.GetMetrics(), group.GetModel(), group.GetMode(), "", group.GetPolicy())
	}
	for _, c := range x.Metrics.GetComparisons() {
		add(c.GetMetrics(), c.GetModel(), c.GetMode(), c.GetReferenceMode(), "")
		if c.GetTest() != nil {
			rows = append(rows, []string{
				text(c.GetModel()), c.GetMode(), c.GetReferenceMode(), "", "paired_p_value", number(c.GetTest().GetPValue()), "", "", "", "", figure.Test(c.GetTest()),
			})
		}
	}
	return encodeCSV(rows)
}

// perTaskCSV has one row for each model, mode and task, and one column for each metric.
func perTaskCSV(x Experiment) ([]byte, error) {
	names := metricNames(x.Metrics.GetTasks())
	rows := [][]string{slices.Concat([]string{"model", "mode", "task_id", "trials", "successes"}, names, []string{"note"})}
	for _, group := range x.Metrics.GetTasks() {
		success := figure.Find(group.GetMetrics(), taskSuccess)
		row := []string{text(group.GetModel()), group.GetMode(), text(group.GetTaskId()), number(success.GetDenominator()), number(success.GetNumerator())}
		for _, name := range names {
			row = append(row, value(figure.Find(group.GetMetrics(), name)))
		}
		rows = append(rows, append(row, text(success.GetNote())))
	}
	return encodeCSV(rows)
}

func encodeCSV(rows [][]string) ([]byte, error) {
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

// text keeps a spreadsheet from taking a name for a formula.
func text(cell string) string {
	if cell != "" && strings.ContainsRune("=+-@\t\r\n", rune(cell[0])) {
		return "'" + cell
	}
	return cell
}

func number(x float64) string { return strconv.FormatFloat(x, 'g', 10, 64) }

func value(m *judgev1.Metric) string {
	if m == nil || m.Value == nil {
		return ""
	}
	return number(m.GetValue())
}
