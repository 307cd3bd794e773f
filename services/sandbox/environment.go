package sandbox

import (
	"context"
	"strings"
	"time"

	"go.uber.org/zap"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/pip"
)

const (
	installTimeout = 30 * time.Minute
	installsAtOnce = 2
)

// An installation is a set of requirements, ready for cells.
type installation struct {
	handle   jail.Environment
	packages []string
}

// PrepareEnvironment installs packages outside any cell, once, for cells to read.
func (s *Server) PrepareEnvironment(ctx context.Context, request *sandboxv1.PrepareEnvironmentRequest) (*sandboxv1.PrepareEnvironmentResponse, error) {
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	installed, err := s.prepare(ctx, chosen, request.GetEnvironment())
	if err != nil {
		return nil, err
	}
	return &sandboxv1.PrepareEnvironmentResponse{Packages: installed.packages}, nil
}

func (s *Server) prepare(ctx context.Context, chosen *choice, environment *sandboxv1.Environment) (installation, error) {
	if len(environment.GetRequirements()) == 0 {
		return installation{}, nil
	}
	requirements, err := pip.Clean(environment.GetRequirements())
	if err != nil || len(requirements) == 0 {
		return installation{}, s.toStatus(ctx, err)
	}
	key := strings.Join(requirements, "\n")
	if known, found := s.environments.Load(key); found {
		return known.(installation), nil
	}
	return share(ctx, s, "install "+key, func(ctx context.Context) (installation, error) {
		if err := s.installs.Acquire(ctx, 1); err != nil {
			return installation{}, err
		}
		defer s.installs.Release(1)
		ctx, cancel := context.WithTimeout(ctx, installTimeout)
		defer cancel()
		handle, packages, err := chosen.backend.Install(ctx, requirements)
		if err != nil {
			return installation{}, err
		}
		s.log.Debug("packages are ready for cells", zap.Strings("packages", packages))
		s.environments.Store(key, installation{handle, packages})
		return installation{handle, packages}, nil
	})
}
