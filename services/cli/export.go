package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
)

func newExportCommand(a *app) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export RUN [FOLDER]",
		Short: "Write a run or an experiment as a folder that stands alone",
		Long: `Writes a run's record, prompts, replies, code, tasks and tests to a new folder, along with its
children. "assay audit FOLDER" checks it anywhere, with no database.

The folder holds the hidden tests, unless a server withholds them from your key.`,
		Example: "  assay export 12\n  assay export 12 --out results/run-12",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && out != "" {
				return usageErrorf("name the folder once: as an argument or with --out")
			}
			return a.export(cmd.Context(), args[0], cmp.Or(out, strings.Join(args[1:], "")))
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `folder` to write, which must be new or empty (default assay-run-NUMBER)")
	return cmd
}

func (a *app) export(ctx context.Context, id, folder string) error {
	conn := a.api(nil)
	found, err := orchestratorv1.NewRunServiceClient(conn).GetRun(ctx, &orchestratorv1.GetRunRequest{RunId: id})
	if err != nil {
		return err
	}
	run := found.GetRun()
	folder = filepath.Clean(cmp.Or(folder, fmt.Sprintf("assay-run-%d", run.GetNumber())))
	if entries, err := os.ReadDir(folder); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usageErrorf("%s is in the way: give a new or empty folder with --out", folder)
	}
	stream, err := orchestratorv1.NewAuditServiceClient(conn).ExportRun(ctx, &orchestratorv1.ExportRunRequest{RunId: run.GetId()})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	written := map[string]bool{}
	if err := rpc.Each(stream, func(reply *orchestratorv1.ExportRunResponse) error { return appendFile(reply, folder, written) }); err != nil {
		// The folder was empty, and half an export would only be in the way of the next try.
		for name := range written {
			top, _, _ := strings.Cut(name, "/")
			_ = os.RemoveAll(filepath.Join(folder, top))
		}
		return err
	}
	result := struct {
		RunID  string `json:"run_id"`
		Folder string `json:"folder"`
		Files  int    `json:"files"`
	}{run.GetId(), folder, len(written)}
	return a.emit(result, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote run %d to %s, in %d files. Check it with: assay audit %[2]s\n", run.GetNumber(), folder, len(written))
		if run.GetWithheld() {
			fmt.Fprintln(w, "The server withheld private tests from it, so the audit needs its own copy of the data set: see --dataset.")
		}
	})
}

func appendFile(reply *orchestratorv1.ExportRunResponse, folder string, written map[string]bool) error {
	local, err := filepath.Localize(reply.GetFile().GetPath())
	if err != nil || local == "." {
		return fmt.Errorf("the server sent the path %q, which is not within the folder", reply.GetFile().GetPath())
	}
	written[reply.GetFile().GetPath()] = true
	name := filepath.Join(folder, local)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(reply.GetFile().GetContent())
	return cmp.Or(err, file.Close())
}
