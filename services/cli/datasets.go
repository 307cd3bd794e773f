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
		Short: "List, import, check and remove data sets, and show their tasks",
		Example: `  assay datasets
  assay datasets show mbpp:test
  assay datasets show humaneval HumanEval/0
  assay datasets import hf://datasets/KodCode/KodCode-V1/data --skip-bad-rows
  assay datasets check train.parquet --out clean.parquet`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List the named data sets and the imported ones",
		Args:  cobra.NoArgs,
		RunE:  list,
	}, newDatasetsShowCommand(a), newDatasetsImportCommand(a), newDatasetsCheckCommand(a), &cobra.Command{
		Use:   "remove NAME_OR_REF",
		Short: "Forget an imported data set, so that `assay prune` frees its tests",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.removeDataset(cmd.Context(), args[0]) },
	})
	return cmd
}

func newDatasetsShowCommand(a *app) *cobra.Command {
	var dataset datasetFlags
	cmd := &cobra.Command{
		Use:       "show DATASET [TASK_ID]",
		Short:     "List a data set's tasks, or show what a model sees of one",
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: userfile.DatasetNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			dataset.name = args[0]
			return a.showDataset(cmd.Context(), dataset, args[1:])
		},
	}
	dataset.register(cmd.Flags())
	return cmd
}

func newDatasetsImportCommand(a *app) *cobra.Command {
	var dataset datasetFlags
	cmd := &cobra.Command{
		Use:       "import DATASET",
		Short:     "Download and import a data set now, and print the ref that stands for it",
		Args:      cobra.ExactArgs(1),
		ValidArgs: userfile.DatasetNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			dataset.name = args[0]
			loaded, err := dataset.load(cmd.Context(), a, a.api(nil))
			if err != nil {
				return err
			}
			a.noteSkipped(loaded.LoadDatasetResponse)
			reply := &orchestratorv1.ImportDatasetResponse{Dataset: loaded.GetDataset(), SkippedRows: loaded.GetSkippedRows()}
			return a.emit(reply, func(w io.Writer) {
				fmt.Fprintf(w, "%d tasks in the format %s, imported as %s\n", reply.GetDataset().GetTaskCount(), reply.GetDataset().GetFormat(), reply.GetDataset().GetRef())
			})
		},
	}
	dataset.register(cmd.Flags())
	return cmd
}

func (a *app) removeDataset(ctx context.Context, name string) error {
	// An import of a file has the file's name, without its folder.
	if source, path, err := userfile.LocateDataset(name); err == nil && path == name {
		name = source.GetName()
	}
	reply, err := orchestratorv1.NewDatasetServiceClient(a.api(nil)).RemoveDataset(ctx, &orchestratorv1.RemoveDatasetRequest{Dataset: name})
	if err != nil {
		return err
	}
	return a.emit(reply, func(w io.Writer) {
		for _, dataset := range reply.GetRemoved() {
			fmt.Fprintf(w, "Removed %s, with %d tasks\n", safeLine(dataset.GetName(), 200), dataset.GetTaskCount())
		}
		fmt.Fprintln(w, "`assay prune` frees the tests that no run refers to.")
	})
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

func (a *app) showDataset(ctx context.Context, dataset datasetFlags, taskIDs []string) error {
	conn := a.api(nil)
	imported, err := dataset.load(ctx, a, conn)
	if err != nil {
		return err
	}
	a.noteSkipped(imported.LoadDatasetResponse)
	client := orchestratorv1.NewDatasetServiceClient(conn)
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
		for _, task := range page.GetTasks() {
			if !a.json {
				task.Spec, task.Starter = "", "" // The table has no use for them, and they may add up to gigabytes.
			}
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
