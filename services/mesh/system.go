// Package mesh wires the services together, and is the only package that imports them. A System runs
// any set of roles in one process. Its roles reach one another through gRPC in memory, and the rest
// through the addresses in the settings.
package mesh

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh/internal/telemetry"
)

// System is the roles that run in this process.
type System struct {
	settings *config.Settings
	mesh     config.Mesh
	log      *zap.Logger
	// local holds the roles in this process, callers first.
	local  []*localRole
	conns  map[Role]*grpc.ClientConn
	health *health.Server
	failed chan error

	// Only a serving system has these.
	access  config.Access
	metrics *telemetry.Metrics
	unready atomic.Pointer[Role]
	// Every server and every connection gets these.
	serverOptions []grpc.ServerOption
	dialOptions   []grpc.DialOption

	// stops are the steps of Close, which runs them last first.
	stops []func() error
	close func() error
}

// Start builds and starts roles. For `serve`, a service that can't be built is an error. For other
// commands it fails only the calls that need it, so a bad model setting does not stop a check.
func Start(settings *config.Settings, log *zap.Logger, roles []Role) (*System, error) {
	meshConfig, err := settings.Mesh()
	if err != nil {
		return nil, err
	}
	s := &System{
		settings: settings, mesh: meshConfig, log: log,
		conns: map[Role]*grpc.ClientConn{}, health: health.NewServer(), failed: make(chan error, 1),
	}
	s.close = sync.OnceValue(func() error { return runBackward(s.stops) })
	if err := s.start(roles); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *System) start(roles []Role) error {
	if s.settings.Serving() {
		if err := s.prepareToServe(roles); err != nil {
			return err
		}
	}
	pipes := map[Role]*bufconn.Listener{}
	for _, role := range Services() {
		var err error
		if slices.Contains(roles, role) {
			pipes[role] = bufconn.Listen(memoryPipeBytes)
			s.conns[role], err = s.dialMemory(pipes[role])
		} else {
			s.conns[role], err = s.dialReplicas(roles, role)
		}
		if err != nil {
			return err
		}
	}
	for _, role := range slices.Backward(Roles()) {
		if !slices.Contains(roles, role) {
			continue
		}
		r := s.build(role)
		s.local = slices.Insert(s.local, 0, r)
		if r.close != nil {
			s.onClose(r.close)
		}
		if r.failure != nil && s.settings.Serving() {
			return r.failure
		}
		if role != Gateway {
			s.serve(s.newServer([]*localRole{r}, rpc.AllCallsFrom(rpc.Caller{Operator: !s.settings.Serving()})...), pipes[role], 0)
		}
		if r.background != nil {
			s.inBackground(r.background)
		}
	}
	return nil
}

func (s *System) prepareToServe(roles []Role) (err error) {
	if s.access, err = s.settings.Access(); err != nil {
		return err
	}
	s.metrics = telemetry.NewMetrics()
	s.serverOptions = append(s.metrics.ServerOptions(), grpc.ChainUnaryInterceptor(access.NewTurns().Take))

	tracing, err := s.settings.Tracing()
	if err != nil || tracing.Endpoint == "" {
		return err
	}
	name := "assay"
	if len(roles) == 1 {
		name += "-" + string(roles[0])
	}
	traces, err := telemetry.NewTraces(tracing, name)
	if err != nil {
		return err
	}
	s.onClose(traces.Close)
	s.serverOptions = append(s.serverOptions, traces.ServerOption())
	s.dialOptions = append(s.dialOptions, traces.DialOption())
	return nil
}

// inBackground runs work until Close, which waits for it.
func (s *System) inBackground(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	s.onClose(func() error {
		cancel()
		running.Wait()
		return nil
	})
}

// newServer returns a server that offers the services of these roles.
func (s *System) newServer(roles []*localRole, options ...grpc.ServerOption) *grpc.Server {
	missing := grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		for _, r := range roles {
			if r.failure != nil && string(r.role) == rpc.RoleOf(method) {
				return r.failure
			}
		}
		return status.Errorf(codes.Unimplemented, "this process does not serve %.200s", method)
	})
	server := rpc.NewServer(s.log, slices.Concat(s.serverOptions, options, []grpc.ServerOption{missing})...)
	healthv1.RegisterHealthServer(server, s.health)
	for _, r := range roles {
		for desc, impl := range r.services {
			server.RegisterService(desc, impl)
		}
	}
	return server
}

// serve runs server until Close, which gives calls in flight this much grace.
func (s *System) serve(server *grpc.Server, listener net.Listener, grace time.Duration) {
	go func() {
		if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			s.fail(err)
		}
	}()
	s.onClose(func() error {
		// GracefulStop also waits for handlers that Stop has cancelled, so none outlives its role.
		defer time.AfterFunc(grace, server.Stop).Stop()
		server.GracefulStop()
		return nil
	})
}

// Conn returns the connection to a role. The Orchestrator's is the public API.
func (s *System) Conn(role Role) *grpc.ClientConn { return s.conns[role] }

// Failed delivers the first failure of a listener.
func (s *System) Failed() <-chan error { return s.failed }

func (s *System) fail(err error) {
	s.log.Error("stopping", zap.Error(err))
	select {
	case s.failed <- err:
	default:
	}
}

// Close stops the listeners, then each role before the roles that it calls.
func (s *System) Close() error { return s.close() }

func (s *System) onClose(step func() error) { s.stops = append(s.stops, step) }

func runBackward(steps []func() error) error {
	var failures []error
	for _, step := range slices.Backward(steps) {
		failures = append(failures, step())
	}
	return errors.Join(failures...)
}
