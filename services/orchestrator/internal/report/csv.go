package report

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/rules"
)

// aggregateCSV has one row for each notice, and then one for each metric of each mode, comparison and review policy.
func aggregateCSV(x Experiment) ([]byte, error) {
	rows := [][]string{{"model", "mode", "compared_with", "policy", "metric", "value", "ci_low", "ci_high", "numerator", "denominator", "note", "compared_with_model"}}
	for _, notice := range x.Metrics.GetNotices() {
		rows = append(rows, []string{"", "", "", "", "notice", "", "", "", "", "", text(notice), ""})
	}
	add := func(metrics []*judgev1.Metric, model, mode, reference, referenceModel, policy string) {
		for _, m := range metrics {
			low, high := "", ""
			if m.GetInterval() != nil {
				low, high = number(m.GetInterval().GetLow()), number(m.GetInterval().GetHigh())
			}
			numerator, denominator := number(m.GetNumerator()), number(m.GetDenominator())
			if figure.IsUnknown(m) {
				numerator, denominator = "", ""
			}
			rows = append(rows, []string{
				text(model), mode, reference, policy, m.GetName(), value(m), low, high, numerator, denominator, text(m.GetNote()), text(referenceModel),
			})
		}
	}
	for _, group := range slices.Concat(x.Metrics.GetGroups(), x.Metrics.GetPolicies()) {
		add(group.GetMetrics(), group.GetModel(), group.GetMode(), "", "", group.GetPolicy())
	}
	for _, c := range slices.Concat(x.Metrics.GetComparisons(), x.Metrics.GetModelComparisons()) {
		add(c.GetMetrics(), c.GetModel(), c.GetMode(), c.GetReferenceMode(), c.GetReferenceModel(), "")
		if test := c.GetTest(); test != nil {
			rows = append(rows, []string{
				text(c.GetModel()), c.GetMode(), c.GetReferenceMode(), "", "paired_p_value", number(test.GetPValue()), "", "", "", "", figure.Test(test), text(c.GetReferenceModel()),
			})
		}
	}
	if len(x.Metrics.GetModelComparisons()) == 0 {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	return encodeCSV(rows)
}

// perTaskCSV has one row for each model, mode and task, and one column for each metric. A broken task's row has only its fault.
func perTaskCSV(x Experiment) ([]byte, error) {
	names := metricNames(x.Metrics.GetTasks())
	rows := [][]string{slices.Concat([]string{"model", "mode", "task_id", "trials", "successes"}, names, []string{"note"})}
	remark := func(taskID, note string) {
		rows = append(rows, slices.Concat([]string{"", "", text(taskID), "", ""}, make([]string, len(names)), []string{note}))
	}
	if x.Rules >= rules.Second && slices.ContainsFunc(x.Trials, isLost) {
		remark("", x.Run.GetMessage())
	}
	for _, group := range x.Metrics.GetTasks() {
		success := figure.Find(group.GetMetrics(), taskSuccess)
		row := []string{text(group.GetModel()), group.GetMode(), text(group.GetTaskId()), number(success.GetDenominator()), number(success.GetNumerator())}
		for _, name := range names {
			row = append(row, value(figure.Find(group.GetMetrics(), name)))
		}
		note := success.GetNote()
		if figure.Find(group.GetMetrics(), "tokens_per_trial").GetEstimated() {
			note = strings.TrimPrefix(note+"; some token counts are estimated from text", "; ")
		}
		rows = append(rows, append(row, text(note)))
	}
	faults := x.faults()
	for _, id := range x.Spec.GetSettings().GetTaskIds() {
		if faults[id] != "" {
			remark(id, "left out: "+faults[id])
		}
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
