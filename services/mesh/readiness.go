package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/assay/assay/services/internal/rpc"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 3 * time.Second
	checkTimeout = 30 * time.Second
)

// ready reports the latest round of checks, so a probe costs nothing. It names the role and not the
// cause, since health is open to everyone.
func (s *System) ready() error {
	if role := s.unready.Load(); role != nil {
		return fmt.Errorf("the %s is not ready; see the log, or run `assay doctor`", *role)
	}
	return nil
}

// watchReadiness keeps the health service current until ctx ends.
func (s *System) watchReadiness(ctx context.Context) {
	defer s.health.Shutdown()
	last, pause := "starting", firstPause
	for {
		role, err := s.checkAll(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			pause = longestPause
			s.setUnready(nil)
		} else {
			pause = min(2*pause, longestPause)
			s.setUnready(&role)
		}
		if now := rpc.Message(err); now != last {
			last = now
			if err == nil {
				s.log.Info("ready")
			} else {
				s.log.Warn("not ready", zap.String("role", string(role)), zap.String("cause", now))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (s *System) checkAll(ctx context.Context) (Role, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	for _, r := range slices.Backward(s.local) {
		if r.ready != nil {
			if err := r.ready(ctx); err != nil {
				return r.role, err
			}
		}
	}
	if s.runs(Gateway) && !s.runs(Orchestrator) {
		reply, err := healthv1.NewHealthClient(s.Conn(Orchestrator)).Check(ctx, &healthv1.HealthCheckRequest{})
		if err == nil && reply.GetStatus() != healthv1.HealthCheckResponse_SERVING {
			err = errors.New("no replica is ready")
		}
		return Orchestrator, err
	}
	return "", nil
}

// setUnready names the role that keeps the process from being ready, or nil for none.
func (s *System) setUnready(role *Role) {
	s.unready.Store(role)
	status := healthv1.HealthCheckResponse_NOT_SERVING
	if role == nil {
		status = healthv1.HealthCheckResponse_SERVING
	}
	s.health.SetServingStatus("", status)
	for _, r := range s.local {
		for desc := range r.services {
			s.health.SetServingStatus(desc.ServiceName, status)
		}
	}
}

func (s *System) runs(role Role) bool {
	return slices.ContainsFunc(s.local, func(r *localRole) bool { return r.role == role })
}
