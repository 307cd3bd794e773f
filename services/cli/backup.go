package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/assay/assay/services/mesh"
)

func newBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the record to a file",
		Long: `Copy the record, as it is at one moment, to a new file. It is safe while Assay is serving.
The file is a SQLite database whichever engine is in use. It holds private suites: guard it.`,
		Example: "  assay backup assay-backup.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" || args[0] == "-" {
				return usageErrorf("a backup goes to a file: name one, such as assay-backup.db")
			}
			record, err := a.openRecord()
			if err != nil {
				return err
			}
			copied, err := record.Backup(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.emitCopy(copied, record.Location(), args[0])
		},
	}
}

func newRestoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty database from a backup",
		Long: `Fill an empty database from a file that "assay backup" wrote, all or nothing. A backup of either
engine restores into either, so this also moves a record from SQLite to PostgreSQL.`,
		Example: "  ASSAY_HOME=restored assay restore assay-backup.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := a.openRecord()
			if err != nil {
				return err
			}
			copied, err := record.Restore(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.emitCopy(copied, args[0], record.Location())
		},
	}
}

// openRecord opens the database until the command ends.
func (a *app) openRecord() (*mesh.Record, error) {
	settings, err := a.databaseSettings()
	if err != nil {
		return nil, err
	}
	record, err := mesh.OpenRecord(settings, zap.NewNop())
	if err == nil {
		a.onClose(record.Close)
	}
	return record, err
}

func (a *app) emitCopy(copied mesh.Copied, from, to string) error {
	result := struct {
		From string `json:"from"`
		To   string `json:"to"`
		mesh.Copied
	}{from, to, copied}
	return a.emit(result, func(w io.Writer) {
		fmt.Fprintf(w, "Copied %s to %s (runs: %d, events: %d, blobs: %d, names: %d).\n", from, to, copied.Runs, copied.Events, copied.Blobs, copied.Names)
	})
}
