package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// datasetReport sums up how a data set's references did.
type datasetReport struct {
	Tasks             int `json:"tasks"`
	Passed            int `json:"passed"`
	WithoutReference  int `json:"without_reference"`
	TasksWithExamples int `json:"tasks_with_examples"`
	Examples          int `json:"examples"`
	ExamplesPassed    int `json:"examples_passed"`
	// Failures are references that don't pass the hidden tests.
	Failures []taskFault `json:"failures"`
	// WrongExamples lower the evidence for a task, but don't fail the check.
	WrongExamples []taskFault `json:"wrong_examples"`
}

type taskFault struct {
	TaskID string `json:"task_id"`
	Detail string `json:"detail"`
}

func (a *app) checkDataset(ctx context.Context, name string, request *orchestratorv1.CheckDatasetRequest) (err error) {
	if request.Source, err = userfile.Dataset(name); err != nil {
		return err
	}
	client := orchestratorv1.NewDatasetServiceClient(a.api(nil))
	stream, err := client.CheckDataset(ctx, request)
	var checks []*verifierv1.TaskCheck
	progress := a.startProgress("running references")
	for err == nil {
		var reply *orchestratorv1.CheckDatasetResponse
		if reply, err = stream.Recv(); err == nil {
			checks = append(checks, reply.GetCheck())
			progress.update(len(checks), int(reply.GetTotal()), "")
		}
	}
	progress.stop()
	if !errors.Is(err, io.EOF) {
		return err
	}
	report := newDatasetReport(checks)
	if err := a.emit(report, report.print); err != nil {
		return err
	}
	if len(report.Failures) > 0 || report.Passed == 0 {
		return errNotAccepted
	}
	return nil
}

func newDatasetReport(checks []*verifierv1.TaskCheck) datasetReport {
	slices.SortFunc(checks, func(a, b *verifierv1.TaskCheck) int {
		return cmp.Or(len(a.GetTaskId())-len(b.GetTaskId()), cmp.Compare(a.GetTaskId(), b.GetTaskId()))
	})
	r := datasetReport{Tasks: len(checks), Failures: []taskFault{}, WrongExamples: []taskFault{}}
	for _, check := range checks {
		switch check.GetVerdict() {
		case corev1.Verdict_VERDICT_ACCEPTED:
			r.Passed++
		case corev1.Verdict_VERDICT_UNSPECIFIED:
			r.WithoutReference++
		default:
			r.Failures = append(r.Failures, taskFault{check.GetTaskId(), cmp.Or(check.GetMessage(), word(check.GetVerdict()))})
		}
		r.TasksWithExamples += min(int(check.GetExamplesTotal()), 1)
		r.Examples += int(check.GetExamplesTotal())
		r.ExamplesPassed += int(check.GetExamplesPassed())
		for _, example := range check.GetFailedExamples() {
			r.WrongExamples = append(r.WrongExamples, taskFault{check.GetTaskId(), example})
		}
	}
	return r
}

func (r datasetReport) print(w io.Writer) {
	for _, fault := range r.Failures {
		fmt.Fprintf(w, "%s: the reference fails the hidden tests: %s\n", fault.TaskID, safeLine(fault.Detail, 200))
	}
	for _, fault := range r.WrongExamples {
		fmt.Fprintf(w, "%s: the reference fails a visible test: %s\n", fault.TaskID, safeLine(fault.Detail, 200))
	}
	if r.WithoutReference > 0 {
		fmt.Fprintf(w, "Not checked, for want of a reference: %d of %d tasks\n", r.WithoutReference, r.Tasks)
	}
	if r.WithoutReference < r.Tasks {
		fmt.Fprintf(w, "References that pass: %d of %d\n", r.Passed, r.Tasks-r.WithoutReference)
		fmt.Fprintf(w, "Visible tests that they pass: %d of %d, in %d tasks\n", r.ExamplesPassed, r.Examples, r.TasksWithExamples)
	}
}
