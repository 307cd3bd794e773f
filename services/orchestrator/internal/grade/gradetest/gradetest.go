// Package gradetest is what the tests of check, score and the reward stream share.
package gradetest

import (
	"bytes"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Tasks is a data set of two tasks, in HumanEval's format.
const Tasks = `{"task_id": "T/0", "entry_point": "add", "prompt": "def add(a, b):\n    \"\"\"Add.\n    >>> add(2, 2)\n    4\n    \"\"\"\n", "test": "def check(candidate):\n    assert candidate(1, 0) == 1\n    assert candidate(4711, 1) == 4712\n"}
{"task_id": "T/1", "entry_point": "neg", "prompt": "def neg(a):\n    \"\"\"Negate.\n    >>> neg(3)\n    -3\n    \"\"\"\n", "test": "def check(candidate):\n    assert candidate(-5) == 5\n"}
`

// Fault is a comment that makes the Verifier of [Serve] fail on the candidate that holds it.
const Fault = "# the Verifier fails here"

// Verifier is the real Verifier, but for [Fault].
type Verifier struct {
	verifierv1.VerifierServiceClient
	// Calls counts the calls of Verify.
	Calls atomic.Int32
}

// Verify implements verifierv1.VerifierServiceClient.
func (v *Verifier) Verify(ctx context.Context, request *verifierv1.VerifyRequest, options ...grpc.CallOption) (grpc.ServerStreamingClient[verifierv1.VerifyResponse], error) {
	v.Calls.Add(1)
	if strings.Contains(request.GetCandidates()[0].GetCode(), Fault) {
		return nil, status.Error(codes.Internal, "a fault that the test put in")
	}
	return v.VerifierServiceClient.Verify(ctx, request, options...)
}

// Serve serves a flow over real services, to a caller who is not the operator, and returns its address.
func Serve(t *testing.T, register func(*grpc.Server, *engine.Engine)) (string, *Verifier) {
	t.Helper()
	system := meshtest.Start(t, nil)
	verifier := &Verifier{VerifierServiceClient: verifierv1.NewVerifierServiceClient(system.Conn(mesh.Verifier))}
	server := rpc.NewServer(zap.NewNop())
	register(server, engine.New(engine.Config{}, engine.Clients{
		Evidence:  evidencev1.NewEvidenceServiceClient(system.Conn(mesh.Evidence)),
		Generator: generatorv1.NewGeneratorServiceClient(system.Conn(mesh.Generator)),
		Judge:     judgev1.NewJudgeServiceClient(system.Conn(mesh.Judge)),
		Tasks:     verifierv1.NewTaskServiceClient(system.Conn(mesh.Verifier)),
		Verifier:  verifier,
	}, nil, zap.NewNop()))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.GracefulStop)
	return listener.Addr().String(), verifier
}

// Folder writes files into a fresh folder, and makes it the working one.
func Folder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

// Assay runs a command line, and returns its exit code, its stdout and its stderr.
func Assay(t *testing.T, settings *config.Settings, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	exit = cli.Run(t.Context(), args, cli.Process{Stdout: &out, Stderr: &errs, Settings: settings})
	return exit, out.String(), errs.String()
}
