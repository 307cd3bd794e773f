package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/assay/assay/services/internal/version"
)

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this binary",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			return a.emit(map[string]string{"version": version.String(), "go": runtime.Version(), "platform": platform}, func(w io.Writer) {
				fmt.Fprintf(w, "assay %s (%s, %s)\n", version.String(), runtime.Version(), platform)
			})
		},
	}
}
