package mesh

import (
	"context"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox"
)

func buildSandbox(e *env) error {
	settings, err := e.settings.Sandbox()
	if err != nil {
		return err
	}
	server, err := sandbox.New(sandbox.Config{
		Home:       settings.Home,
		Backend:    settings.Backend,
		Python:     settings.Python,
		Slots:      settings.Slots,
		Queue:      settings.Queue,
		NoCgroups:  !settings.Cgroups,
		DockerHost: settings.DockerHost,
		DockerBase: settings.DockerBase,
	}, e.log)
	if err != nil {
		return err
	}
	sandboxv1.RegisterSandboxServiceServer(e, server)
	e.onClose(server.Close)
	e.readyWhen(func(ctx context.Context) error {
		_, err := server.Describe(ctx, &sandboxv1.DescribeRequest{})
		return err
	})
	return nil
}
