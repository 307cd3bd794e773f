package cli

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/assay/assay/examples"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
)

func newProblemsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "problems",
		Short: "List the built-in problems",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, err := orchestratorv1.NewArtifactServiceClient(a.api(nil)).ListProblems(cmd.Context(), &orchestratorv1.ListProblemsRequest{})
			if err != nil {
				return err
			}
			return a.emit(listed, func(w io.Writer) {
				table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
				fmt.Fprintln(table, "NAME\tARTIFACT\tGOAL\tSUMMARY")
				for _, problem := range listed.GetProblems() {
					var goals []string
					for _, objective := range problem.GetJudge().GetObjectives() {
						goals = append(goals, problemtext.Objective(objective))
					}
					fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", problem.GetName(), problem.GetContract().GetPath(), strings.Join(goals, ", "), problem.GetSummary())
				}
				_ = table.Flush() // The writer is in memory.
			})
		},
	}
}

func newNewProblemCommand(a *app) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:     "new-problem FOLDER",
		Short:   "Write a small working problem to start from",
		Example: "  assay new-problem my-problem\n  assay new-problem my-timing --from speedup",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&from, "from", "", "copy this built-in `PROBLEM` instead")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		folder := args[0]
		template, err := problemTemplate(from)
		if err != nil {
			return err
		}
		if entries, err := os.ReadDir(folder); len(entries) > 0 {
			return usageErrorf("%s is not empty; name a new folder", folder)
		} else if err != nil && !os.IsNotExist(err) {
			return err
		}
		written, err := scaffold(folder, template)
		if err != nil {
			return err
		}
		return a.emit(map[string]any{"folder": folder, "files": written}, func(w io.Writer) {
			fmt.Fprintf(w, "Wrote %s. It works as it is:\n", strings.Join(written, ", "))
			for _, name := range written {
				if !problemfile.Belongs(name) {
					fmt.Fprintf(w, "  assay verify %s --problem %s\n", filepath.Join(folder, name), folder)
				}
			}
			fmt.Fprintf(w, "  assay search %s\n", folder)
		})
	}
	return cmd
}

func problemTemplate(builtin string) (fs.FS, error) {
	if builtin == "" {
		return fs.Sub(examples.Starter, "starter")
	}
	if _, err := fs.Stat(examples.Problems, builtin+"/"+problemfile.Manifest); err != nil {
		return nil, usageErrorf("no built-in problem %q; `assay problems` lists them", builtin)
	}
	return fs.Sub(examples.Problems, builtin)
}

// scaffold copies a problem, and names it after its new folder.
func scaffold(folder string, template fs.FS) (written []string, err error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(template, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(template, name)
		if err != nil {
			return err
		}
		if name == problemfile.Manifest {
			_, rest, _ := strings.Cut(string(content), "\n") // Every template's first line is its name.
			content = []byte("name: " + strconv.Quote(filepath.Base(absolute)) + "\n" + rest)
		}
		written = append(written, name)
		return problemfile.Write(filepath.Join(folder, name), content)
	})
	return written, err
}
