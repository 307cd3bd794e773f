package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/userfile"
)

func newDatasetsCommand(a *app) *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error { return a.listDatasets(cmd.Context()) }
	cmd := &cobra.Command{
		Use:   "datasets",
		Short: "List data sets, show their tasks, and check them",
		Example: `  assay datasets
  assay datasets show mbpp:test
  assay datasets show humaneval HumanEval/0
  assay datasets check ./my-tasks`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List the named data sets and the imported ones",
		Args:  cobra.NoArgs,
		RunE:  list,
	}, &cobra.Command{
		Use:       "show DATASET [TASK_ID]",
		Short:     "List a data set's tasks, or show what a model sees of one",
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: userfile.DatasetNames(),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.showDataset(cmd.Context(), args[0], args[1:]) },
	}, newDatasetsCheckCommand(a))
	return cmd
}

func newDatasetsCheckCommand(a *app) *cobra.Command {
	request := &orchestratorv1.CheckDatasetRequest{}
	cmd := &cobra.Command{
		Use:       "check DATASET [TASK_ID…]",
		Short:     "Run each task's reference solution against its tests",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: userfile.DatasetNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.TaskIds = args[1:]
			return a.checkDataset(cmd.Context(), args[0], request)
		},
	}
	cellFlags(cmd.Flags(), &request.Assurance, &request.Requirements)
	return cmd
}

func (a *app) listDatasets(ctx context.Context) error {
	client := orchestratorv1.NewDatasetServiceClient(a.api(nil))
	reply, err := client.ListDatasets(ctx, &orchestratorv1.ListDatasetsRequest{})
	if err != nil {
		return err
	}
	return a.emit(reply, func(w io.Writer) {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		defer table.Flush()
		fmt.Fprintln(table, "NAME\tTASKS\tSTATE\tSPLITS\tABOUT")
		for _, dataset := range reply.GetDatasets() {
			state := "not downloaded"
			if dataset.GetCached() {
				state = "ready"
			}
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", safeLine(dataset.GetName(), 40), dataset.GetTaskCount(), state,
				safeLine(strings.Join(dataset.GetSplits(), ","), 40), cmp.Or(dataset.GetDescription(), "imported as "+dataset.GetRef()))
		}
	})
}

func (a *app) showDataset(ctx context.Context, name string, taskIDs []string) error {
	source, err := userfile.Dataset(name)
	if err != nil {
		return err
	}
	client := orchestratorv1.NewDatasetServiceClient(a.api(nil))
	imported, err := client.ImportDataset(ctx, &orchestratorv1.ImportDatasetRequest{Source: source})
	if err != nil {
		return err
	}
	ref := imported.GetDataset().GetRef()
	if len(taskIDs) > 0 {
		return a.showTask(ctx, client, ref, taskIDs[0])
	}
	all := &orchestratorv1.ListTasksResponse{Dataset: imported.GetDataset(), Total: imported.GetDataset().GetTaskCount()}
	for token := "0"; token != ""; {
		page, err := client.ListTasks(ctx, &orchestratorv1.ListTasksRequest{Dataset: ref, PageToken: token})
		if err != nil {
			return err
		}
		all.Tasks, token = append(all.Tasks, page.GetTasks()...), page.GetNextPageToken()
	}
	return a.emit(all, func(w io.Writer) {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "TASK\tENTRY POINT\tVISIBLE TESTS")
		for _, task := range all.GetTasks() {
			fmt.Fprintf(table, "%s\t%s\t%d\n", task.GetId(), cmp.Or(task.GetEntryPoint(), "-"), len(task.GetVisibleTests()))
		}
		table.Flush()
		fmt.Fprintf(w, "\n%d tasks in the format %s, with the hash %s\n", all.GetTotal(), all.GetDataset().GetFormat(), all.GetDataset().GetHash())
	})
}

func (a *app) showTask(ctx context.Context, client orchestratorv1.DatasetServiceClient, dataset, id string) error {
	reply, err := client.GetTask(ctx, &orchestratorv1.GetTaskRequest{Dataset: dataset, TaskId: id})
	if err != nil {
		return err
	}
	task := reply.GetTask()
	return a.emit(task, func(w io.Writer) {
		fmt.Fprintln(w, task.GetId())
		for _, section := range [][2]string{{"Spec", task.GetSpec()}, {"Starter", task.GetStarter()}, {"Visible tests", strings.Join(task.GetVisibleTests(), "\n")}} {
			if text := strings.Trim(section[1], "\n"); text != "" {
				fmt.Fprintf(w, "\n%s\n  %s\n", section[0], strings.ReplaceAll(text, "\n", "\n  "))
			}
		}
	})
}
