package verifier

import (
	"context"
	"slices"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/verifier/internal/onecell"
)

// answers are what a candidate has said to a suite in one cell.
type answers struct {
	sheet *onecell.Sheet
	run   *sandboxv1.RunResponse
}

// runApart runs the tests out of the code's reach: in one cell as far as they are data, and otherwise in two.
func (s *Server) runApart(ctx context.Context, t trial) (*attempt, error) {
	given := t.answers
	if given.sheet == nil {
		if given.sheet = s.sheetFor(t); given.sheet == nil {
			return s.run(ctx, t, way{})
		}
		var err error
		if t.plan.suite.GetLanguage() != "" {
			given.run, err = s.others.Answer(ctx, s.otherTrial(t), t.plan.traits.Stdio.GetCases(), newBudget(t.plan, t.options).each, given.sheet)
		} else {
			given.run, err = t.code().Run(ctx, s.sandbox, given.sheet)
		}
		if err != nil {
			return nil, err
		}
	}
	result, open := &attempt{}, given.sheet.Open()
	if len(open) > 0 {
		if !given.sheet.Splits {
			return s.run(ctx, t, way{})
		}
		var err error
		if result, err = s.run(ctx, t, way{only: open}); err != nil {
			return nil, err
		}
		given.sheet.Take(result.report.Report, open)
	}
	result.report, result.runs = report{given.sheet.Report()}, append(result.runs, given.run)
	result.wasData = func(index int32) bool { return !slices.Contains(open, index) }
	return result, nil
}

// sheetFor returns an empty sheet, or nil where one cell is of no use.
func (s *Server) sheetFor(t trial) *onecell.Sheet {
	p, b := t.plan, newBudget(t.plan, t.options)
	options := onecell.Options{Job: t.job(b), Splits: t.options.GetForSelection() && p.traits.StandAlone, Rule: s.ruler(t)}
	switch {
	case p.traits.Stdio != nil:
		return onecell.NewSheet(onecell.Programs(p.traits.Stdio, b.each), options)
	case p.Table == nil || t.sameCell():
		return nil
	case !options.Splits && slices.ContainsFunc(p.Table.Rows, func(row *cellv1.Row) bool { return row.Relation == "" || row.GoesOn }):
		// Code that keeps a state must meet all the tests in one process.
		return nil
	}
	path := ""
	if p.Table.IsScript {
		path = p.traits.Files[0].GetPath()
	}
	return onecell.NewSheet(onecell.Calls(p.Table, path), options)
}

func (t trial) code() onecell.Code {
	code := t.layOut()
	return onecell.Code{
		Layout: code.Layout, Source: t.candidate.GetCode(), Files: code.files, Entry: t.plan.suite.GetEntryPoint(),
		Limits: newBudget(t.plan, t.options).code, Seed: t.options.GetSeed(), Environment: t.environment(),
	}
}

// ruler returns the function by which a suite's own oracle or checker rules on answers, in a cell that the code is not in.
func (s *Server) ruler(t trial) func(context.Context, []int32, [][]byte) (*cellv1.Report, error) {
	return func(ctx context.Context, tests []int32, texts [][]byte) (*cellv1.Report, error) {
		b := newBudget(t.plan, t.options)
		appeal := &cellv1.Appeal{Job: t.job(b), Tests: tests}
		appeal.Job.Digests = false
		texts = slices.Insert(texts, 0, t.plan.code)
		for _, text := range texts {
			appeal.Sizes = append(appeal.Sizes, int32(len(text)))
		}
		input, err := pack(appeal, texts...)
		if err != nil {
			return nil, err
		}
		cell := &sandboxv1.Cell{Program: "rule", Input: input, Limits: b.checker(), Seed: t.checkerSeed()}
		ruling, err := s.runChecker(ctx, t, way{}, &sandboxv1.RunRequest{Main: cell, Environment: t.environment()})
		if err != nil {
			return nil, err
		}
		return ruling.report.Report, nil
	}
}
