package problems_test

import (
	"context"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	externalv1 "github.com/assay/assay/gen/go/assay/external/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

type outside struct {
	externalv1.UnimplementedExternalVerifierServiceServer
	calls   atomic.Int32
	address string
	stop    func()
}

func (o *outside) Describe(context.Context, *externalv1.DescribeRequest) (*externalv1.DescribeResponse, error) {
	o.calls.Add(1)
	return &externalv1.DescribeResponse{Version: "7.1"}, nil
}

func (o *outside) Verify(_ context.Context, request *externalv1.VerifyRequest) (*externalv1.VerifyResponse, error) {
	o.calls.Add(1)
	n := float64(len(request.GetArtifact()) + len(request.GetFiles()["private/key"]) + int(request.GetSeed()))
	switch request.GetArtifact() {
	case `"nan"`:
		n = math.NaN()
	case `"error"`:
		return nil, status.Error(codes.InvalidArgument, "no")
	}
	return &externalv1.VerifyResponse{Observations: []*externalv1.Observation{{Name: "n", Value: &externalv1.Observation_Number{Number: n}}}}, nil
}

func startOutside(t *testing.T) (*outside, *verifierv1.ProblemSource) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	o := &outside{address: listener.Addr().String(), stop: server.Stop}
	externalv1.RegisterExternalVerifierServiceServer(server, o)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	text := strings.Replace(manifest, "limits: {cpu_seconds: 0.5}", "address: "+o.address, 1)
	return o, upload(files{"problem.yaml": text, "verifier.py": "", "private/key": "12345"})
}

func TestAnExternalVerifier(t *testing.T) {
	o, problem := startOutside(t)
	s := start(t, nil)
	loaded, err := s.LoadProblem(t.Context(), &verifierv1.LoadProblemRequest{Source: problem})
	require.NoError(t, err)
	require.Equal(t, "7.1", loaded.GetProblem().GetVerifierVersion())

	response, err := s.verify(t, problem, " [ 1 ] ", 100)
	require.NoError(t, err)
	require.EqualValues(t, len("[1]")+5+100, observed(t, response, "n").GetNumber())
	for _, content := range []string{`"nan"`, `"error"`} {
		_, err = s.verify(t, problem, content, 0)
		require.Equal(t, "VERIFIER_FAILED", rpc.Reason(err))
		require.Equal(t, codes.Internal, status.Code(err))
	}

	o.stop()
	_, err = s.verify(t, problem, "1", 0)
	require.Equal(t, codes.Unavailable, status.Code(err))
}

func TestAServerDialsOnlyWhatItsOperatorAllows(t *testing.T) {
	allowed, allowedProblem := startOutside(t)
	other, otherProblem := startOutside(t)
	system := meshtest.Listen(t, config.Values{"ASSAY_EXTERNAL_VERIFIERS": allowed.address}, mesh.Verifier)
	s := service{verifierv1.NewProblemServiceClient(system.Conn(mesh.Verifier))}

	_, err := s.verify(t, allowedProblem, "1", 0)
	require.NoError(t, err)
	_, err = s.verify(t, otherProblem, "1", 0)
	require.ErrorContains(t, err, "problem.yaml:7: this server may not dial")
	_, err = s.LoadProblem(t.Context(), &verifierv1.LoadProblemRequest{Source: otherProblem})
	require.ErrorContains(t, err, "ASSAY_EXTERNAL_VERIFIERS")
	require.Zero(t, other.calls.Load())
}
