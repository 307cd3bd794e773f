package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
)

func newRunCommand(a *app) *cobra.Command {
	request := &orchestratorv1.StartSolveRequest{Options: &orchestratorv1.RunOptions{}}
	cmd := &cobra.Command{
		Use:   "run TASK_ID",
		Short: "Have a model solve one task, and verify its answer",
		Example: `  assay run HumanEval/0
  assay run slugify --dataset builtin --mode baseline`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	var dataset datasetFlags
	flags.StringVar(&dataset.name, "dataset", "humaneval", "a data set's name, file or folder")
	dataset.register(flags)
	choiceFlag(flags, &request.Mode, "mode", "the `flow` (default verified)", allModes()...)
	request.Settings = solveFlags(flags)
	oneRunFlags(flags, request.Settings.Model, request.Options)
	flags.BoolVar(&request.Settings.Sealed, "sealed", false, "keep hidden results from repair, as eval does")
	roles, budget := coderFlags(flags), budgetFlags(flags)
	roles.reviewFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.TaskId, request.Options.Budget = args[0], budget()
		reviewed, overrides, err := a.applyRoles(roles, request.GetSettings())
		if err != nil {
			return err
		}
		conn := a.api(overrides)
		if request.Dataset, err = dataset.source(cmd.Context(), a, conn); err != nil {
			return err
		}
		var started interface{ GetRun() *orchestratorv1.Run }
		if request.GetMode() == orchestratorv1.Mode_MODE_REVIEWED {
			started, err = orchestratorv1.NewReviewServiceClient(conn).StartReviewed(cmd.Context(), &orchestratorv1.StartReviewedRequest{
				Dataset: request.GetDataset(), TaskId: request.GetTaskId(), Settings: reviewed, Options: request.GetOptions(),
			})
		} else {
			started, err = orchestratorv1.NewSolveServiceClient(conn).StartSolve(cmd.Context(), request)
		}
		if err != nil {
			return err
		}
		return a.finish(cmd.Context(), conn, started.GetRun())
	}
	return cmd
}

// finish follows a run to its end, and prints it as `show` does.
func (a *app) finish(ctx context.Context, conn grpc.ClientConnInterface, run *orchestratorv1.Run) error {
	run, err := a.runToEnd(ctx, conn, run)
	if err != nil {
		return err
	}
	if err := a.emit(run, func(w io.Writer) { writeRun(w, run) }); err != nil || run.GetVerdict() == corev1.Verdict_VERDICT_UNSPECIFIED {
		return err
	}
	return verdictError(run.GetVerdict())
}

// runToEnd shows a run's progress, and returns it once it has completed.
func (a *app) runToEnd(ctx context.Context, conn grpc.ClientConnInterface, run *orchestratorv1.Run) (*orchestratorv1.Run, error) {
	progress := a.startProgress(run.GetKind() + " " + run.GetSubject())
	defer progress.stop()
	return a.follow(ctx, conn, run.GetId(), func(key string, _ proto.Message) { progress.update(0, 0, key) })
}

// writeAttempts prints how each attempt did, and why the Judge selected as it did.
func writeAttempts(w io.Writer, result *orchestratorv1.SolveResult) {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "  attempt\tvisible\thidden\t")
	for _, attempt := range result.GetAttempts() {
		var notes []string
		if attempt.GetId() == result.GetSelectedId() {
			notes = append(notes, "the answer")
		} else if attempt.GetId() == result.GetFirstSelectedId() {
			notes = append(notes, "selected first")
		}
		if attempt.GetSupported() {
			notes = append(notes, "its probe supports it")
		}
		if note := attempt.GetFailure().GetMessage() + attempt.GetHypothesis(); note != "" {
			notes = append(notes, safeLine(note, 80))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", attempt.GetId(), tally(attempt, observe.Examples), tally(attempt, observe.Hidden), strings.Join(notes, "; "))
	}
	_ = table.Flush() // w is in memory.
	if len(result.GetAttempts()) > 1 {
		for _, reason := range result.GetReasons() {
			fmt.Fprintf(w, "  Judge: %s\n", reason)
		}
	}
}

func tally(attempt *orchestratorv1.Attempt, suite string) string {
	for _, execution := range attempt.GetExecutions() {
		if execution.GetSuite().GetName() == suite {
			return countPassed(execution)
		}
	}
	return "-"
}

func countPassed(execution *corev1.Execution) string {
	text := fmt.Sprintf("%d/%d", execution.GetTests().GetPassed(), execution.GetTests().GetTotal())
	if cause := execution.GetCause(); cause != corev1.Cause_CAUSE_UNSPECIFIED {
		text += " " + word(cause)
	}
	return text
}
