package mesh

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/services/gateway"
)

// Addresses are a process's ports, as host:port. An empty one is not opened.
type Addresses struct{ HTTP, GRPC string }

// Listen opens the system to other processes, and returns the addresses that it bound.
// Call it once, before Close.
func (s *System) Listen(want Addresses) (Addresses, error) {
	var bound Addresses
	state := &readiness{}
	state.unready.Store(&s.local[0].role)
	s.setHealth(healthv1.HealthCheckResponse_NOT_SERVING)

	if want.GRPC != "" {
		listener, err := listen(want.GRPC, "--grpc")
		if err != nil {
			return bound, err
		}
		bound.GRPC = listener.Addr().String()
		server := s.newServer(s.local)
		reflection.Register(server)
		s.serve(server, listener, s.mesh.ShutdownGrace)
	}
	if want.HTTP != "" {
		handler, err := s.httpHandler(state)
		if err != nil {
			return bound, err
		}
		listener, err := listen(want.HTTP, "--http")
		if err != nil {
			return bound, err
		}
		bound.HTTP = listener.Addr().String()
		s.serveHTTP(handler, listener)
	}

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.watchReadiness(ctx, state)
	}()
	s.onClose(func() error {
		cancel()
		<-done
		s.health.Shutdown()
		return nil
	})
	return bound, nil
}

func listen(address, flag string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%v; choose another host:port with %s", err, flag)
	}
	return listener, nil
}

func (s *System) httpHandler(state *readiness) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", gateway.Health(state.err))
	if !s.runs(Gateway) {
		return mux, nil
	}
	cfg := gateway.Config{Pages: s.pages}
	for _, p := range parts {
		if p.rest != nil {
			cfg.Routes = append(cfg.Routes, p.rest)
		}
	}
	api, err := gateway.New(cfg, s.Conn(Orchestrator))
	if err != nil {
		return nil, err
	}
	mux.Handle("/", api)
	return mux, nil
}

func (s *System) serveHTTP(handler http.Handler, listener net.Listener) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          zap.NewStdLog(s.log.Named("http")),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.fail(err)
		}
	}()
	s.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), s.mesh.ShutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
}
