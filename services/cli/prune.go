package cli

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay/services/mesh"
)

func newPruneCommand(a *app) *cobra.Command {
	var olderThan string
	var dryRun bool
	command := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old runs from the record",
		Long: `Remove runs that finished more than AGE ago, and the blobs that nothing needs any more. A run goes
together with its children, once all of them are completed or cancelled. It is safe while Assay is serving.`,
		Example: "  assay prune --older-than 90d --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			age, err := parseAge(olderThan)
			if err != nil {
				return err
			}
			record, err := a.openRecord()
			if err != nil {
				return err
			}
			result := pruneResult{Database: record.Location(), Before: time.Now().Add(-age).UTC(), DryRun: dryRun}
			if result.Pruned, err = record.Prune(cmd.Context(), result.Before, dryRun); err != nil {
				return err
			}
			return a.emit(result, result.print)
		},
	}
	command.Flags().StringVar(&olderThan, "older-than", "", "remove what finished more than `AGE` ago, such as 12h, 90d or 4w")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "count what would go, and remove nothing")
	return command
}

type pruneResult struct {
	Database string    `json:"database"`
	Before   time.Time `json:"before"`
	DryRun   bool      `json:"dry_run"`
	mesh.Pruned
}

func (r pruneResult) print(w io.Writer) {
	verb := "Removed"
	if r.DryRun {
		verb = "Would remove"
	}
	fmt.Fprintf(w, "%s from %s what finished before %s (runs: %d, events: %d, blobs: %d).\n",
		verb, r.Database, r.Before.Format(time.RFC3339), r.Runs, r.Events, r.Blobs)
	if r.Unfinished > 0 {
		fmt.Fprintf(w, "Old runs kept because they are unfinished: %d. `assay cancel RUN` lets one go.\n", r.Unfinished)
	}
}

// parseAge wants a unit: a bare 30 that was meant as days must not remove all but the last 30 seconds.
func parseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if last := len(text) - 1; last > 0 {
		if unit := map[byte]time.Duration{'d': day, 'w': 7 * day}[text[last]]; unit != 0 {
			if count, err := strconv.ParseFloat(text[:last], 64); err == nil && count >= 0 && count <= float64(200*365*day/unit) {
				return time.Duration(count * float64(unit)), nil
			}
		} else if age, err := time.ParseDuration(text); err == nil && age >= 0 {
			return age, nil
		}
	}
	return 0, usageErrorf("--older-than needs an age with its unit, such as 12h, 90d or 4w; got %q", text)
}
