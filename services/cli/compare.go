package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

func newCompareCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "compare RUN REFERENCE_RUN",
		Short: "Compare two experiments or scores on the tasks that both have",
		Long: `Gives the difference in success, RUN less REFERENCE_RUN, with its interval and a paired test.
Each is a run's number or id, or the folder that "assay eval" wrote.`,
		Example: "  assay compare 14 9\n  assay compare results-new results-old",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			compared, err := orchestratorv1.NewEvalServiceClient(a.api(nil)).CompareRuns(cmd.Context(), &orchestratorv1.CompareRunsRequest{
				RunId: runBehind(args[0]), ReferenceRunId: runBehind(args[1]),
			})
			if err != nil {
				return err
			}
			return a.emit(compared, func(w io.Writer) { writeMetrics(w, compared.GetMetrics()) })
		},
	}
}

// runBehind returns the run of a folder of results, or else the argument itself.
func runBehind(argument string) string {
	var saved results
	if content, err := os.ReadFile(filepath.Join(argument, experimentFile)); err == nil && json.Unmarshal(content, &saved) == nil {
		return cmp.Or(saved.RunID, argument)
	}
	return argument
}
