package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh"
)

func newMigrateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade the database's tables",
		Long: `Create the database's tables, or bring them up to this version's format. Assay also does this on
first use; run it ahead of a deployment to have the change made once, before any service starts.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.databaseSettings()
			if err != nil {
				return err
			}
			database, err := mesh.Migrate(cmd.Context(), settings, zap.NewNop())
			if err != nil {
				return err
			}
			return a.emit(database, func(w io.Writer) {
				fmt.Fprintf(w, "%s is at format version %d.\n", database.GetLocation(), database.GetSchemaVersion())
			})
		},
	}
}

// databaseSettings returns the settings for a command that opens the database itself.
func (a *app) databaseSettings() (*config.Settings, error) {
	if a.server != "" {
		return nil, usageErrorf("this command opens the database itself: drop --server, and set ASSAY_DATABASE_URL or ASSAY_HOME as the server has it")
	}
	return a.settings()
}
