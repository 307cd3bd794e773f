package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/docker"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/native"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// A choice is a backend that has run a cell.
type choice struct {
	backend  workshop.Backend
	pool     *jail.Pool
	greeting jail.Greeting
	reason   string
	// limits says which limits are weaker than they could be, if any is.
	limits string
}

func (c *choice) close() {
	c.pool.Close()
	c.backend.Close()
}

// choose picks the backend on first use. A failure is not remembered, so a cure needs no restart.
func (s *Server) choose(ctx context.Context) (*choice, error) {
	if chosen := s.chosen.Load(); chosen != nil {
		return chosen, nil
	}
	return share(ctx, s, "choose", func(ctx context.Context) (*choice, error) {
		if chosen := s.chosen.Load(); chosen != nil {
			return chosen, nil
		}
		chosen, err := s.firstThatWorks(ctx)
		if err == nil {
			s.log.Debug("sandbox ready", zap.String("backend", chosen.backend.Facts().Name), zap.String("reason", chosen.reason))
			s.chosen.Store(chosen)
		}
		return chosen, err
	})
}

func (s *Server) firstThatWorks(ctx context.Context) (*choice, error) {
	var refusals []string
	for _, backend := range []struct {
		name string
		open func(context.Context) (*choice, error)
	}{{Native, s.openNative}, {Docker, s.openDocker}} {
		if s.config.Backend != Auto && s.config.Backend != backend.name {
			continue
		}
		chosen, err := backend.open(ctx)
		switch {
		case ctx.Err() != nil && err != nil:
			return nil, ctx.Err()
		case err != nil:
			refusals = append(refusals, fmt.Sprintf("The %s sandbox is unavailable: %v.", backend.name, err))
			continue
		case s.config.Backend != Auto:
			chosen.reason = "ASSAY_SANDBOX asks for it."
		case len(refusals) == 0:
			chosen.reason = "Native isolation works here, and is the faster."
		default:
			chosen.reason = refusals[0]
		}
		chosen.reason = strings.TrimSpace(chosen.reason + "\n" + chosen.limits)
		return chosen, nil
	}
	refusal, err := status.New(codes.Unavailable, "Assay runs no code without isolation. "+strings.Join(refusals, " ")).
		WithDetails(&errdetails.ErrorInfo{Domain: "assay", Reason: "NO_ISOLATION"})
	if err != nil {
		return nil, err
	}
	return nil, refusal.Err()
}

func (s *Server) cacheDir() string { return filepath.Join(s.config.Home, "sandbox") }

func (s *Server) openNative(ctx context.Context) (*choice, error) {
	config := native.Config{Dir: s.cacheDir(), Python: s.config.Python, NoCgroups: s.config.NoCgroups}
	var noCgroups error
	for {
		backend, err := native.Open(ctx, config, s.log)
		if err != nil {
			return nil, err
		}
		noCgroups = cmp.Or(noCgroups, backend.Facts().NoCgroups)
		chosen, err := s.prove(ctx, backend)
		switch {
		case err == nil:
			chosen.limits = s.explainLimits(noCgroups)
			return chosen, nil
		case errors.Is(err, jail.ErrInterpreter):
			return nil, fmt.Errorf("%w. Name another with ASSAY_PYTHON, from 3.10 to 3.15", err)
		case config.NoCgroups || noCgroups != nil:
			return nil, fmt.Errorf("%w. %s", err, native.Cure())
		}
		// Being able to make a cgroup does not show that a jail may enter it. Every result names its limiter.
		config.NoCgroups, noCgroups = true, fmt.Errorf("a jail can't start in one: %w", err)
	}
}

// explainLimits says what the native backend can't enforce, and how to get it. It is empty with cgroups.
func (s *Server) explainLimits(noCgroups error) string {
	const gap = "Without cgroups, CPU time and memory are summed every 20 ms, and memory in files and socket buffers is not counted."
	switch {
	case s.config.NoCgroups:
		return gap + "\nTo get cgroups, unset ASSAY_SANDBOX_CGROUPS."
	case noCgroups == nil:
		return ""
	}
	explanation := fmt.Sprintf("%s\nNone is on offer: %v.\nTo get one, log in to a systemd session on cgroup v2 (apt install dbus-user-session), "+
		"give Assay's service Delegate=yes, or set ASSAY_SANDBOX=docker.", gap, noCgroups)
	s.log.Warn("cells are limited by rlimits", zap.String("detail", explanation))
	return explanation
}

func (s *Server) openDocker(ctx context.Context) (*choice, error) {
	backend, err := docker.Open(ctx, docker.Config{Dir: s.cacheDir(), Host: s.config.DockerHost, Base: s.config.DockerBase, Python: s.config.Python}, s.log)
	if err != nil {
		return nil, err
	}
	return s.prove(ctx, backend)
}

// prove runs a cell, since no setting tells whether every wall can be built. The pair that it
// starts stays warm for the first real run.
func (s *Server) prove(ctx context.Context, backend workshop.Backend) (*choice, error) {
	chosen := &choice{backend: backend, pool: jail.NewPool(backend, s.config.Slots)}
	trial, _ := s.settle(&sandboxv1.Cell{Program: "script", Input: []byte(`cell.report(b"ready")`)}, 0)
	response, greeting, err := chosen.pool.Run(ctx, jail.Spec{Main: defaultShape(), Peer: defaultShape()}, jail.Work{Main: trial})
	if result := response.GetMain(); err == nil && string(result.GetReport()) != "ready" {
		err = fmt.Errorf("a trial cell failed with %v: %q", result.GetEnding(), result.GetStderr())
	}
	if err != nil {
		chosen.close()
		return nil, err
	}
	chosen.greeting = greeting
	return chosen, nil
}
