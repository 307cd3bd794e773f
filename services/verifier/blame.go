package verifier

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/outcome"
)

var noModule = regexp.MustCompile(`No module named '(\w{1,60})'`)

// blame says whose fault a result is, where it is not simply the code's.
func (t trial) blame(r report, e *corev1.Execution) {
	e.TaskFault = r.TaskFault
	if slices.Contains(t.plan.Imports, r.MissingModule) {
		name := python.Distribution(r.MissingModule)
		e.TaskFault = "its tests import the package " + name + ", which is not installed"
		e.Caveats = append(e.Caveats, fmt.Sprintf("The tests import %[1]s, which the cell lacks. Name %[1]s in --requirements.", name))
	}
	if name := missingImport(t.candidate, r.Message); name != "" && r.outcomes().HasFailure() {
		e.MissingPackage = name
		e.Caveats = append(e.Caveats, fmt.Sprintf("The code imports %[1]s, which the cell lacks. If it may use that, name %[1]s in --requirements.", name))
	}
}

// missingImport returns the package that a message misses, if the candidate's own text imports it.
func missingImport(candidate *corev1.Candidate, message string) string {
	found := noModule.FindStringSubmatch(message)
	if found == nil || python.IsStandardModule(found[1]) {
		return ""
	}
	imports := func(file *corev1.File) bool { return python.ImportedNames(string(file.GetContent()))[found[1]] }
	if !python.ImportedNames(candidate.GetCode())[found[1]] && !slices.ContainsFunc(candidate.GetFiles(), imports) {
		return ""
	}
	return python.Distribution(found[1])
}

// discountIdleTests takes back a pass from tests that can't fail, and notes any such among real ones.
func (t trial) discountIdleTests(r report) report {
	reasons := slices.DeleteFunc(slices.Clone(t.plan.Vacuity), func(reason string) bool { return reason == "" })
	if len(reasons) == 0 {
		return r
	}
	if len(reasons) < len(t.plan.Vacuity) {
		for _, reason := range reasons {
			r.Caveats = append(r.Caveats, "A test "+reason+".")
		}
		return r
	}
	r.TaskFault = "its tests test nothing"
	if !r.isClear() || r.outcomes().Count(outcome.Passed) == 0 {
		return r
	}
	results := r.split()
	for i, test := range results {
		if test.outcome == outcome.Passed {
			results[i] = test.become(outcome.Unverified, "NO_TESTS", "the tests test nothing: one "+reasons[0])
		}
	}
	return join(results, r.Report)
}

// blameRequirements returns a result in place of an error, if that came of a task's own packages.
// One such task must not end the scoring of the others.
func (s *Server) blameRequirements(ctx context.Context, t trial, err error) *attempt {
	own := t.plan.suite.GetRequirements()
	if status.Code(err) != codes.InvalidArgument || t.options.GetTaskRef() == "" || len(own) == 0 || t.plan.suite.GetLanguage() != "" {
		return nil
	}
	_, err = s.sandbox.PrepareEnvironment(ctx, &sandboxv1.PrepareEnvironmentRequest{Environment: &sandboxv1.Environment{Requirements: own}})
	if status.Code(err) != codes.InvalidArgument {
		return nil
	}
	return faultyTask(t.plan, "its packages can't be installed here", status.Convert(err).Message())
}
