package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/rules"
)

const taskSuccess = "task_success"

//go:embed report.html.tmpl
var pageTemplate string

// table has a column for each group and a row for each metric.
type table struct {
	Title   string
	Columns []string
	Rows    []tableRow
}

type tableRow struct {
	Name  string
	Cells []*judgev1.Metric
	Notes []string
}

func page(x Experiment) ([]byte, error) {
	words := figure.Wording{FourPlaces: x.Rules == rules.First}
	parsed, err := template.New("report").Funcs(template.FuncMap{
		"value":    words.Value,
		"interval": words.Interval,
		"pair":     figure.Pair,
		"find":     figure.Find,
		"test":     figure.Test,
		"words":    func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"join":     strings.Join,
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	name := func(model, part string) string {
		if len(x.Spec.GetSettings().GetModels()) > 1 {
			return model + " · " + part
		}
		return part
	}
	byMode := func(g *judgev1.MetricGroup) string { return name(g.GetModel(), g.GetMode()) }
	var comparisons []*judgev1.MetricGroup
	for _, c := range x.Metrics.GetComparisons() {
		comparisons = append(comparisons, &judgev1.MetricGroup{Model: c.GetModel(), Mode: c.GetMode() + " vs " + c.GetReferenceMode(), Metrics: c.GetMetrics()})
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, map[string]any{
		"X":        x,
		"Settings": x.Spec.GetSettings(),
		"Success":  successPlot(x.Metrics.GetGroups(), byMode),
		"Cost":     costPlot(x.Metrics.GetGroups(), byMode),
		"Tables": []table{
			tabulate("Modes", x.Metrics.GetGroups(), byMode),
			tabulate("Comparisons", comparisons, byMode),
			tabulate("Review policies", x.Metrics.GetPolicies(), func(g *judgev1.MetricGroup) string { return name(g.GetModel(), g.GetPolicy()) }),
		},
		"Tasks": byTask(x, byMode),
	})
	return out.Bytes(), err
}

func metricNames(groups []*judgev1.MetricGroup) []string {
	var names []string
	for _, group := range groups {
		for _, metric := range group.GetMetrics() {
			if !slices.Contains(names, metric.GetName()) {
				names = append(names, metric.GetName())
			}
		}
	}
	return names
}

func tabulate(title string, groups []*judgev1.MetricGroup, label func(*judgev1.MetricGroup) string) table {
	t := table{Title: title}
	for _, group := range groups {
		t.Columns = append(t.Columns, label(group))
	}
	for _, name := range metricNames(groups) {
		row := tableRow{Name: name}
		for _, group := range groups {
			metric := figure.Find(group.GetMetrics(), name)
			row.Cells = append(row.Cells, metric)
			if note := fmt.Sprintf("%s: %s", label(group), metric.GetNote()); metric.GetNote() != "" {
				row.Notes = append(row.Notes, note)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// byTask has a row for each task, holding its success in each mode.
func byTask(x Experiment, label func(*judgev1.MetricGroup) string) table {
	success := map[[3]string]*judgev1.Metric{}
	for _, g := range x.Metrics.GetTasks() {
		success[[3]string{g.GetModel(), g.GetMode(), g.GetTaskId()}] = figure.Find(g.GetMetrics(), taskSuccess)
	}
	var t table
	for _, g := range x.Metrics.GetGroups() {
		t.Columns = append(t.Columns, label(g))
	}
	for _, id := range x.Spec.GetSettings().GetTaskIds() {
		row := tableRow{Name: id}
		for _, g := range x.Metrics.GetGroups() {
			row.Cells = append(row.Cells, success[[3]string{g.GetModel(), g.GetMode(), id}])
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
