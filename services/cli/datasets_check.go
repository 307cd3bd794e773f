package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

// datasetReport sums up a data set's check.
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
	// Trivial tasks accept an empty or constant answer, and the references of Varying ones pass only sometimes.
	Trivial []taskFault `json:"trivial"`
	Varying []taskFault `json:"varying"`
	// BadRows are not among the tasks. Those that have no tests say so. SkippedRows counts them all.
	BadRows     []taskFault `json:"bad_rows"`
	SkippedRows int         `json:"skipped_rows"`
	// Clean counts the tasks in which nothing was found.
	Clean int `json:"clean"`
}

type taskFault struct {
	TaskID string `json:"task_id"`
	Detail string `json:"detail"`
}

func newDatasetsCheckCommand(a *app) *cobra.Command {
	var (
		dataset = datasetFlags{skipUntested: true}
		request = &orchestratorv1.CheckDatasetRequest{}
		out     string
		quick   bool
	)
	cmd := &cobra.Command{
		Use:   "check DATASET [TASK_ID…]",
		Short: "Find the tasks that would poison a training run",
		Long: `Finds the tasks whose reference fails, that have no tests, that an empty or constant answer
passes, or whose verdicts vary between runs. It exits 1 if there are any.`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: userfile.DatasetNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			dataset.name, request.TaskIds, request.Probe = args[0], args[1:], !quick
			return a.checkDataset(cmd.Context(), dataset, request, out)
		},
	}
	dataset.register(cmd.Flags())
	cmd.Flags().StringVar(&out, "out", "", "write the clean rows to `FILE`, in the format that they came in")
	cmd.Flags().BoolVar(&quick, "references-only", false, "run each reference once, and try no other answer")
	cellFlags(cmd.Flags(), &request.Assurance, &request.Requirements)
	return cmd
}

func (a *app) checkDataset(ctx context.Context, dataset datasetFlags, request *orchestratorv1.CheckDatasetRequest, outName string) error {
	conn := a.api(nil)
	loaded, err := dataset.load(ctx, a, conn)
	if err != nil {
		return err
	}
	if outName != "" && (len(loaded.files) == 0 || loaded.GetDataset().GetFormat() == "folders") {
		return usageErrorf("--out needs the data set's files of rows on this machine, and %s has none", dataset.name)
	}
	out, err := createResultsFile(outName)
	if err != nil {
		return err
	}
	request.Source = loaded.source
	checks, err := a.runChecks(ctx, conn, request)
	if err == nil && out != nil {
		err = writeClean(out, loaded.files, checks)
	}
	if err != nil {
		out.abandon()
		return err
	}
	report := newDatasetReport(loaded, checks)
	if err := errors.Join(out.finish(), a.emit(report, report.print)); err != nil {
		return err
	}
	// Rows that the user chose to skip, or did not ask about, are no finding.
	hasBadRows := report.SkippedRows > 0 && !dataset.skipBad && len(request.GetTaskIds()) == 0
	// A task with one test is unfit for training, but is how people start to write their own.
	hasFaults := slices.ContainsFunc(checks, func(check *verifierv1.TaskCheck) bool {
		return check.GetTrivialAnswer() != "" && !check.GetHasOneTest()
	})
	if hasFaults || len(report.Failures)+len(report.Varying) > 0 || hasBadRows || report.Passed == 0 {
		return errNotAccepted
	}
	return nil
}

func (a *app) runChecks(ctx context.Context, conn grpc.ClientConnInterface, request *orchestratorv1.CheckDatasetRequest) (checks []*verifierv1.TaskCheck, err error) {
	stream, err := orchestratorv1.NewDatasetServiceClient(conn).CheckDataset(ctx, request)
	if err != nil {
		return nil, err
	}
	progress := a.startProgress("checking tasks")
	defer progress.stop()
	err = rpc.Each(stream, func(reply *orchestratorv1.CheckDatasetResponse) error {
		checks = append(checks, reply.GetCheck())
		progress.update(len(checks), int(reply.GetTotal()), "")
		return nil
	})
	return checks, err
}

// isClean takes a task with no reference as clean, since many training sets have none.
func isClean(check *verifierv1.TaskCheck) bool {
	verdict := check.GetVerdict()
	return (verdict == corev1.Verdict_VERDICT_ACCEPTED || verdict == corev1.Verdict_VERDICT_UNSPECIFIED) && check.GetTrivialAnswer() == "" && !check.GetVaries()
}

func writeClean(out io.Writer, files []userfile.Entry, checks []*verifierv1.TaskCheck) error {
	clean := map[int]bool{}
	for _, check := range checks {
		clean[int(check.GetRow())] = isClean(check)
	}
	return userfile.CopyRows(out, files, func(position int) bool { return clean[position] })
}

func newDatasetReport(loaded *loadedDataset, checks []*verifierv1.TaskCheck) datasetReport {
	slices.SortFunc(checks, func(a, b *verifierv1.TaskCheck) int {
		return cmp.Or(len(a.GetTaskId())-len(b.GetTaskId()), cmp.Compare(a.GetTaskId(), b.GetTaskId()))
	})
	r := datasetReport{Tasks: len(checks), Failures: []taskFault{}, WrongExamples: []taskFault{}, Trivial: []taskFault{}, Varying: []taskFault{}, BadRows: []taskFault{}}
	r.SkippedRows = int(loaded.GetDataset().GetSkippedRowCount())
	for _, row := range loaded.GetSkippedRows() {
		r.BadRows = append(r.BadRows, taskFault{row.GetTaskId(), row.GetPlace() + ": " + row.GetReason()})
	}
	for _, check := range checks {
		if isClean(check) {
			r.Clean++
		}
		if answer := check.GetTrivialAnswer(); check.GetHasOneTest() {
			r.Trivial = append(r.Trivial, taskFault{check.GetTaskId(), answer + " passes its only hidden test"})
		} else if answer != "" {
			r.Trivial = append(r.Trivial, taskFault{check.GetTaskId(), answer + " passes the hidden tests"})
		}
		if check.GetVaries() {
			r.Varying = append(r.Varying, taskFault{check.GetTaskId(), "the reference's verdict varies between runs"})
		}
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
	for _, fault := range slices.Concat(r.Trivial, r.Varying, r.BadRows) {
		fmt.Fprintf(w, "%s: %s\n", safeLine(cmp.Or(fault.TaskID, "a row"), 200), safeLine(fault.Detail, 400))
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
	if r.SkippedRows > 0 {
		fmt.Fprintf(w, "Rows that can't be used, for which other commands need --skip-bad-rows: %d\n", r.SkippedRows)
	}
	fmt.Fprintf(w, "Clean tasks: %d of %d\n", r.Clean, r.Tasks+r.SkippedRows)
}
