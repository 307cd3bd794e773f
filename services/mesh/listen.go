package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/assay/assay/services/gateway"
	"github.com/assay/assay/services/gateway/studio"
	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh/internal/telemetry"
)

// Addresses are a process's ports, as host:port. An empty one is not opened.
type Addresses struct{ HTTP, GRPC string }

// Listen opens a serving system to other processes, and returns the addresses that it bound.
// Call it once, before Close.
func (s *System) Listen(want Addresses) (bound Addresses, err error) {
	s.setUnready(&s.local[0].role)
	guard := grpc.InTapHandle(s.metrics.CountRefusals(access.NewGuard(s.access).Admit))
	if want.GRPC != "" {
		if bound.GRPC, err = s.listenGRPC(want.GRPC, guard); err != nil {
			return bound, err
		}
	}
	if want.HTTP != "" {
		if bound.HTTP, err = s.listenHTTP(want.HTTP, guard); err != nil {
			return bound, err
		}
	}
	s.inBackground(s.watchReadiness)
	return bound, nil
}

// BaseURL returns the base of the HTTP port that Listen bound.
func (s *System) BaseURL(bound Addresses) string {
	if s.access.TLSCert != "" {
		return "https://" + bound.HTTP
	}
	return "http://" + bound.HTTP
}

func (s *System) listenGRPC(address string, guard grpc.ServerOption) (string, error) {
	public := s.runs(Orchestrator)
	if !public && s.local[len(s.local)-1].role != Gateway && len(s.access.Keys) > 0 && s.access.ServiceCerts == "" {
		return "", status.Error(codes.FailedPrecondition, "with ASSAY_API_KEYS set, services in separate processes open only to one another's certificates: run `assay certs DIR` once, and set ASSAY_SERVICE_CERTS=DIR for each process")
	}
	var names []string
	for _, r := range s.local {
		names = append(names, string(r.role))
	}
	secure, err := access.GRPCServerTLS(s.access, names)
	if err != nil {
		return "", err
	}
	listener, err := s.bind(address, "--grpc", public, secure)
	if err != nil {
		return "", err
	}
	options := []grpc.ServerOption{guard}
	if secure != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(secure)))
	}
	if public {
		options = append(options, grpc.MaxRecvMsgSize(s.access.MaxRequestBytes))
	}
	server := s.newServer(s.local, options...)
	reflection.Register(server)
	s.serve(server, listener, s.mesh.ShutdownGrace)
	return listener.Addr().String(), nil
}

func (s *System) listenHTTP(address string, guard grpc.ServerOption) (string, error) {
	cfg := gateway.Config{
		Ready: s.ready, Metrics: s.metrics.Handler(),
		Keys: s.access.Keys, AllowedHosts: s.access.AllowedHosts, MaxRequestBytes: s.access.MaxRequestBytes,
	}
	if s.runs(Gateway) {
		cfg.Routes, cfg.Pages = restRoutes, studio.New()
	}
	api, err := s.guardedAPI(guard)
	if err != nil {
		return "", err
	}
	secure, err := access.HTTPServerTLS(s.access)
	if err != nil {
		return "", err
	}
	listener, err := s.bind(address, "--http", s.runs(Gateway), secure)
	if err != nil {
		return "", err
	}
	cfg.Loopback = listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	handler, err := gateway.New(cfg, api)
	if err != nil {
		return "", errors.Join(err, listener.Close())
	}
	s.serveHTTP(telemetry.ContinueTrace(handler), listener, secure)
	return listener.Addr().String(), nil
}

// guardedAPI returns the Gateway's way to the public API, which passes the guard even in one process.
func (s *System) guardedAPI(guard grpc.ServerOption) (*grpc.ClientConn, error) {
	if !s.runs(Gateway) || !s.runs(Orchestrator) {
		return s.Conn(Orchestrator), nil
	}
	pipe := bufconn.Listen(memoryPipeBytes)
	s.serve(s.newServer(s.local, guard), pipe, 0)
	return s.dialMemory(pipe)
}

// bind decides on the address before it opens it, so a refused port is never open.
func (s *System) bind(address, flag string, public bool, secure *tls.Config) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "%s takes host:port, such as 127.0.0.1:8000: %v", flag, err)
	}
	if err := access.CheckExposure(s.access, resolved, public); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%s; choose another host:port with %s", rpc.Message(err), flag)
	}
	if public && secure == nil && !resolved.IP.IsLoopback() {
		s.log.Warn("listening beyond loopback without TLS: set ASSAY_TLS_CERT and ASSAY_TLS_KEY, or end TLS at a proxy", zap.String("address", address))
	}
	return listener, nil
}

func (s *System) serveHTTP(handler http.Handler, listener net.Listener, secure *tls.Config) {
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         secure,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          zap.NewStdLog(s.log.Named("http")),
	}
	serve := server.Serve
	if secure != nil {
		serve = func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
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
