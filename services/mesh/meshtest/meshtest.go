// Package meshtest starts a real system for a test: every service, real gRPC and the real sandbox.
package meshtest

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"
	"google.golang.org/grpc"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh"
)

// System is a running system that stops when its test ends.
type System struct {
	*mesh.System
	// URL is the Gateway's, such as http://127.0.0.1:4321. Only Serve sets it.
	URL string
	// Address is the gRPC port's. Only Serve sets it.
	Address string
}

// API returns the connection to the public API.
func (s *System) API() *grpc.ClientConn { return s.Conn(mesh.Orchestrator) }

// Settings returns values over a fresh ASSAY_HOME. Of the environment, only the choice of sandbox
// and interpreter gets through, so a developer's keys and database stay out of tests.
func Settings(t testing.TB, values config.Values) *config.Settings {
	t.Helper()
	return config.Fixed(config.Values{
		"ASSAY_HOME":           t.TempDir(),
		"ASSAY_PYTHON":         os.Getenv("ASSAY_PYTHON"),
		"ASSAY_SANDBOX":        os.Getenv("ASSAY_SANDBOX"),
		"ASSAY_SHUTDOWN_GRACE": "100ms",
	}).With(values)
}

// Start runs the services as a command does: in memory, with no port.
func Start(t testing.TB, values config.Values) *System {
	t.Helper()
	return start(t, Settings(t, values), mesh.Services())
}

// Serve runs roles, or all of them, as `assay serve` does, and returns once they are ready.
func Serve(t testing.TB, values config.Values, roles ...mesh.Role) *System {
	t.Helper()
	s := Listen(t, values, roles...)
	require.Eventually(t, func() bool {
		reply, err := http.Get(s.URL + "/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}, 2*time.Minute, 10*time.Millisecond, "the system never became ready")
	return s
}

// Listen is Serve without the wait, for a system that is not meant to become ready.
func Listen(t testing.TB, values config.Values, roles ...mesh.Role) *System {
	t.Helper()
	if len(roles) == 0 {
		roles = mesh.Roles()
	}
	s := start(t, Settings(t, values).ForServing(), roles)
	bound, err := s.Listen(mesh.Addresses{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0"})
	require.NoError(t, err)
	s.URL, s.Address = s.BaseURL(bound), bound.GRPC
	return s
}

func start(t testing.TB, settings *config.Settings, roles []mesh.Role) *System {
	t.Helper()
	system, err := mesh.Start(settings, zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel)), roles)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, system.Close()) })
	return &System{System: system}
}
