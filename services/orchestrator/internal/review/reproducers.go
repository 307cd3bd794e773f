package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

const reproducerSuite = "reproducers"

// reproducers is the suite of those that are fit to run, and the finding of each.
type reproducers struct {
	suite    *corev1.SuiteRef
	findings []*orchestratorv1.ReviewedFinding
}

// reproduce runs the findings' reproducers on the solution.
func (f *flow) reproduce(ctx context.Context) error {
	offered := slices.DeleteFunc(slices.Clone(f.result.GetFindings()), func(found *orchestratorv1.ReviewedFinding) bool {
		return found.GetFinding().GetReproducer() == ""
	})
	if len(offered) == 0 {
		return nil
	}
	sources := []string{f.solution.GetCandidate().GetCode()}
	for _, found := range offered {
		sources = append(sources, found.GetFinding().GetReproducer())
	}
	outlines, err := f.Inspect(ctx, "reproducers/inspect", sources...)
	if err != nil {
		return err
	}
	var tests []string
	for i, found := range offered {
		found.Reproduction = orchestratorv1.Reproduction_REPRODUCTION_INVALID
		if found.Detail = f.flaw(sources[i+1], outlines[i+1], outlines[0]); found.GetDetail() == "" {
			tests, f.reproducers.findings = append(tests, sources[i+1]), append(f.reproducers.findings, found)
		}
	}
	if len(tests) == 0 {
		return nil
	}
	if f.reproducers.suite, err = f.PutWritten(ctx, "reproducers/suite", reproducerSuite, tests); err != nil {
		return err
	}
	if err := f.Test(ctx, f.solution, f.reproducers.suite); err != nil {
		return err
	}
	for i, found := range f.reproducers.findings {
		found.Reproduction, found.Detail = f.shown(i)
	}
	return nil
}

// flaw says why a reproducer could show nothing about the code: `assert False` fails on any.
func (f *flow) flaw(source string, reproducer, code *verifierv1.Outline) string {
	switch {
	case f.Task.GetKind() == corev1.TaskKind_TASK_KIND_PROGRAM:
		return "an assert can't run a whole program"
	case reproducer.GetSyntaxError() != "":
		return "it does not parse: " + reproducer.GetSyntaxError()
	case python.IsTemplate(source):
		return "it has `...` in place of values"
	case len(reproducer.GetCalls()) == 0:
		return "it does not call the code"
	}
	for _, call := range reproducer.GetCalls() {
		if !python.Defines(code, call.GetName()) && call.GetName() != f.Task.GetEntryPoint() {
			return fmt.Sprintf("it calls %s, which the code does not define", call.GetName())
		}
	}
	return ""
}

// shown returns what one reproducer showed on the solution.
func (f *flow) shown(test int) (orchestratorv1.Reproduction, string) {
	execution := contest.Execution(f.solution, reproducerSuite)
	detail := execution.GetDetail().GetMessage()
	for _, each := range execution.GetDetail().GetTests() {
		if int(each.GetIndex()) == test {
			detail, _, _ = strings.Cut(cmp.Or(each.GetMessage(), detail), "\n")
			if each.GetActual() != "" && each.GetExpected() != "" {
				detail = fmt.Sprintf("got %s, not %s", each.GetActual(), each.GetExpected())
			}
		}
	}
	switch got := contest.Outcome(f.solution, reproducerSuite, test); {
	case got == outcome.Passed:
		return orchestratorv1.Reproduction_REPRODUCTION_NOT_REPRODUCED, ""
	case execution.GetCause() == corev1.Cause_CAUSE_LOAD_ERROR:
	case got == outcome.NotRun && f.Run.Rules() >= rules.Second:
		detail = "it was not run"
	case got.IsFailure() && (got != outcome.Errored || !python.IsTestsMistake(detail, f.solution.GetCandidate().GetCode())):
		return orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED, detail
	}
	return orchestratorv1.Reproduction_REPRODUCTION_INVALID, detail
}

// reproduceAgain runs the reproducers on the revision. It reports whether every flagging finding that
// reproduced is cured.
func (f *flow) reproduceAgain(ctx context.Context) (bool, error) {
	if f.reproducers.suite == nil {
		return true, nil
	}
	if err := f.Test(ctx, f.revision, f.reproducers.suite); err != nil {
		return false, err
	}
	all := true
	for i, found := range f.reproducers.findings {
		if found.GetReproduction() == orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED {
			found.Cured = proto.Bool(contest.Outcome(f.revision, reproducerSuite, i) == outcome.Passed)
			all = all && (found.GetCured() || !found.GetFlagging())
		}
	}
	return all, nil
}
