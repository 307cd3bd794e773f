package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/assay/assay/services/internal/rpc"
)

const (
	checkWhileReady   = 3 * time.Second
	checkWhileUnready = 250 * time.Millisecond
	checkTimeout      = 30 * time.Second
)

// Check runs the conditions of readiness of a role in this process.
func (s *System) Check(ctx context.Context, role Role) error {
	for _, e := range s.local {
		if e.role != role {
			continue
		}
		if e.failure != nil {
			return e.failure
		}
		for _, check := range e.checks {
			if err := check(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// readiness is the outcome of the latest round of checks. Probes read it, so they cost nothing.
type readiness struct{ unready atomic.Pointer[Role] }

// err names the role and not the cause, since health is open to everyone. The log has the cause.
func (r *readiness) err() error {
	if role := r.unready.Load(); role != nil {
		return fmt.Errorf("the %s is not ready; see the log, or run `assay doctor`", *role)
	}
	return nil
}

// watchReadiness keeps the health service current until ctx ends.
func (s *System) watchReadiness(ctx context.Context, state *readiness) {
	last := "starting"
	for {
		role, err := s.checkAll(ctx)
		if ctx.Err() != nil {
			return
		}
		pause := checkWhileReady
		if err == nil {
			state.unready.Store(nil)
			s.setHealth(healthv1.HealthCheckResponse_SERVING)
		} else {
			pause = checkWhileUnready
			state.unready.Store(&role)
			s.setHealth(healthv1.HealthCheckResponse_NOT_SERVING)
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
	for i := len(s.local) - 1; i >= 0; i-- {
		if err := s.Check(ctx, s.local[i].role); err != nil {
			return s.local[i].role, err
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

func (s *System) setHealth(status healthv1.HealthCheckResponse_ServingStatus) {
	s.health.SetServingStatus("", status)
	for _, e := range s.local {
		for _, service := range e.services {
			s.health.SetServingStatus(service.desc.ServiceName, status)
		}
	}
}

func (s *System) runs(role Role) bool {
	for _, e := range s.local {
		if e.role == role {
			return true
		}
	}
	return false
}
