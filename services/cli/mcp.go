package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/assay/assay/services/cli/internal/agenttools"
)

func newMCPCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve tools to a coding agent, over stdin and stdout",
		Long: `Speaks the Model Context Protocol. Its tools are check, review and verify. They work in
this process, or through a running system with --server.`,
		Example: `  In an agent's settings: {"mcpServers": {"assay": {"command": "assay", "args": ["mcp"]}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := a.connect(nil)
			if err != nil {
				return err
			}
			err = agenttools.Serve(cmd.Context(), conn, io.NopCloser(a.stdin), a.stdout)
			if cmd.Context().Err() != nil {
				return nil
			}
			return err
		},
	}
}
