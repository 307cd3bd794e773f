package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"

	"github.com/spf13/cobra"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

func newRunsCommand(a *app) *cobra.Command {
	request := &orchestratorv1.ListRunsRequest{}
	var state corev1.RunState
	cmd := &cobra.Command{Use: "runs", Short: "List runs, newest first", Args: cobra.NoArgs}
	flags := cmd.Flags()
	flags.StringSliceVar(&request.Kinds, "kind", nil, "only these `kinds`, such as verified,eval")
	choiceFlag(flags, &state, "state", "only runs in this `state`",
		corev1.RunState_RUN_STATE_QUEUED, corev1.RunState_RUN_STATE_RUNNING, corev1.RunState_RUN_STATE_PAUSED,
		corev1.RunState_RUN_STATE_COMPLETED, corev1.RunState_RUN_STATE_FAILED, corev1.RunState_RUN_STATE_CANCELLED)
	choiceFlag(flags, &request.Verdict, "verdict", "only runs with this `verdict`",
		corev1.Verdict_VERDICT_ACCEPTED, corev1.Verdict_VERDICT_REJECTED, corev1.Verdict_VERDICT_UNVERIFIED)
	flags.StringVar(&request.Subject, "subject", "", "only runs whose task, question or problem contains this `text`")
	flags.StringVar(&request.ParentId, "parent", "", "list the children of this `run`, such as an experiment's trials")
	flags.BoolVar(&request.IncludeChildren, "all", false, "list child runs too")
	flags.Int32Var(&request.PageSize, "limit", 20, "how many runs to list")
	flags.StringVar(&request.PageToken, "page", "", "the `token` of a further page")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if state != corev1.RunState_RUN_STATE_UNSPECIFIED {
			request.States = []corev1.RunState{state}
		}
		page, err := orchestratorv1.NewRunServiceClient(a.api(nil)).ListRuns(cmd.Context(), request)
		if err != nil {
			return err
		}
		return a.emit(page, func(w io.Writer) { writeRuns(w, page) })
	}
	return cmd
}

func writeRuns(w io.Writer, page *orchestratorv1.ListRunsResponse) {
	if len(page.GetRuns()) == 0 {
		fmt.Fprintln(w, "No runs.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tID\tSTARTED\tKIND\tSTATE\tVERDICT\tSUBJECT")
	for _, run := range page.GetRuns() {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", run.GetNumber(), run.GetId(), run.GetCreatedAt().AsTime().Local().Format(time.DateTime),
			run.GetKind(), word(run.GetState()), word(run.GetVerdict()), safeLine(run.GetSubject(), 50))
	}
	_ = table.Flush() // w is in memory.
	if page.GetNextPageToken() != "" {
		fmt.Fprintf(w, "For older runs, add --page %s\n", page.GetNextPageToken())
	}
}

func newCancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN",
		Short: "End a run and its unfinished children for good",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			response, err := orchestratorv1.NewRunServiceClient(a.api(nil)).CancelRun(cmd.Context(), &orchestratorv1.CancelRunRequest{RunId: args[0]})
			if err != nil {
				return err
			}
			run := response.GetRun()
			return a.emit(run, func(w io.Writer) { fmt.Fprintf(w, "Run %d is %s.\n", run.GetNumber(), word(run.GetState())) })
		},
	}
}

func newPauseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "pause RUN",
		Short: "Stop a run until it is resumed",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			response, err := orchestratorv1.NewRunServiceClient(a.api(nil)).PauseRun(cmd.Context(), &orchestratorv1.PauseRunRequest{RunId: args[0]})
			if err != nil {
				return err
			}
			run := response.GetRun()
			return a.emit(run, func(w io.Writer) { fmt.Fprintf(w, "Run %d is %s.\n", run.GetNumber(), word(run.GetState())) })
		},
	}
}

func withoutLostFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("finish-without-lost", false, "complete an experiment without the trials that system failures cost; every report then says so")
}

func newResumeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Continue a run that paused, failed or lost its process",
		Long: `Continue a run from its last recorded step. No finished model call is repeated.
Budget flags replace the run's whole budget, and what was spent still counts.`,
		Args: cobra.ExactArgs(1),
	}
	budget, withoutLost := budgetFlags(cmd.Flags()), withoutLostFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		conn := a.api(nil)
		resumed, err := orchestratorv1.NewRunServiceClient(conn).ResumeRun(cmd.Context(), &orchestratorv1.ResumeRunRequest{
			RunId: args[0], Budget: budget(), FinishWithoutLost: *withoutLost,
		})
		if err != nil {
			return err
		}
		return a.finish(cmd.Context(), conn, resumed.GetRun())
	}
	return cmd
}
