package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/version"
	"github.com/assay/assay/services/mesh"
)

func newServeCommand(a *app) *cobra.Command {
	var addresses mesh.Addresses
	var open bool
	cmd := &cobra.Command{
		Use:   "serve [ROLE...]",
		Short: "Serve the API and the pages",
		Long: `Serve all roles in one process, or only those named: gateway, orchestrator, generator,
verifier, sandbox, judge and evidence. Roles in other processes are found through
ASSAY_<ROLE>_ADDR, or else on their default ports on this machine.`,
		Example: "  assay serve\n  assay serve sandbox --grpc 127.0.0.1:9103",
		RunE: func(cmd *cobra.Command, args []string) error {
			roles, err := mesh.ParseRoles(args)
			if err != nil {
				return err
			}
			if a.server != "" {
				return usageErrorf("--server names a system to call; to choose where to listen, use --http and --grpc")
			}
			settings, err := a.settings()
			if err != nil {
				return err
			}
			settings = settings.ForServing()
			if open {
				settings = settings.With(config.Values{"ASSAY_ALLOW_UNAUTHENTICATED": "true"})
			}
			log, err := a.logger(settings)
			if err != nil {
				return err
			}
			system, err := mesh.Start(settings, log, roles)
			if err != nil {
				return err
			}
			a.onClose(system.Close)
			bound, err := system.Listen(withDefaultAddresses(addresses, roles))
			if err != nil {
				return err
			}
			log.Info("listening", zap.String("http", bound.HTTP), zap.String("grpc", bound.GRPC),
				zap.Any("roles", roles), zap.String("version", version.String()))
			if slices.Contains(roles, mesh.Gateway) && isTerminal(a.stderr) {
				a.notef("The pages are at %s", system.BaseURL(bound))
			}
			select {
			case <-cmd.Context().Done():
				log.Info("stopping")
				return nil
			case err := <-system.Failed():
				return err
			}
		},
	}
	for _, role := range mesh.Roles() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(role))
	}
	cmd.Flags().StringVar(&addresses.HTTP, "http", "", "`ADDR` for REST, the pages, /healthz and /metrics (default 127.0.0.1:8000 with the gateway)")
	cmd.Flags().StringVar(&addresses.GRPC, "grpc", "", "`ADDR` for gRPC (default 127.0.0.1:9000, or the first role's own port)")
	cmd.Flags().BoolVar(&open, "allow-unauthenticated", false, "listen beyond loopback with no API keys, so that anyone who reaches the ports can run code")
	return cmd
}

func withDefaultAddresses(addresses mesh.Addresses, roles []mesh.Role) mesh.Addresses {
	if addresses.HTTP == "" && slices.Contains(roles, mesh.Gateway) {
		addresses.HTTP = mesh.Gateway.DefaultAddress()
	}
	for _, role := range roles {
		if addresses.GRPC == "" && role != mesh.Gateway {
			addresses.GRPC = role.DefaultAddress()
		}
	}
	return addresses
}
