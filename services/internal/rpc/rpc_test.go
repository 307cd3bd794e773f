package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// probe is a service whose one call does what a test says.
type probe struct {
	verifierv1.UnimplementedVerifierServiceServer
	handle  func(context.Context) error
	address string
	health  *health.Server
	stop    func()
}

func (p *probe) Inspect(ctx context.Context, _ *verifierv1.InspectRequest) (*verifierv1.InspectResponse, error) {
	return &verifierv1.InspectResponse{}, p.handle(ctx)
}

func startProbe(t testing.TB, address string, log *zap.Logger, handle func(context.Context) error) *probe {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := NewServer(log)
	p := &probe{handle: handle, address: listener.Addr().String(), health: health.NewServer(), stop: server.Stop}
	verifierv1.RegisterVerifierServiceServer(server, p)
	healthv1.RegisterHealthServer(server, p.health)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return p
}

func (p *probe) dial(t testing.TB) *grpc.ClientConn {
	conn, err := Dial(p.address)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}

func call(ctx context.Context, conn *grpc.ClientConn) error {
	_, err := verifierv1.NewVerifierServiceClient(conn).Inspect(ctx, &verifierv1.InspectRequest{})
	return err
}

func TestErrorsBecomeStatuses(t *testing.T) {
	marked := WithReason(status.Error(codes.NotFound, "no task"), "GONE")
	for _, c := range []struct {
		err           error
		code          codes.Code
		message, mark string
	}{
		{fmt.Errorf("step 2: %w", marked), codes.NotFound, "step 2: no task", "GONE"},
		{fmt.Errorf("waiting: %w", context.DeadlineExceeded), codes.DeadlineExceeded, "waiting: context deadline exceeded", ""},
		{errors.New("bad \xff byte"), codes.Internal, "bad \ufffd byte", ""},
	} {
		err := call(t.Context(), startProbe(t, "127.0.0.1:0", zap.NewNop(), func(context.Context) error { return c.err }).dial(t))
		assert.Equal(t, c.code, status.Code(err))
		assert.Equal(t, c.message, Message(err))
		assert.Equal(t, c.mark, Reason(err))
	}
}

func TestPanicIsLoggedWithItsRunAndSurvived(t *testing.T) {
	core, logs := observer.New(zap.ErrorLevel)
	conn := startProbe(t, "127.0.0.1:0", zap.New(core), func(context.Context) error { panic("private") }).dial(t)
	for range 2 {
		err := call(WithRunID(t.Context(), "r7"), conn)
		assert.Equal(t, codes.Internal, status.Code(err))
		assert.NotContains(t, err.Error(), "private")
	}
	assert.Equal(t, 2, logs.FilterField(zap.String("run_id", "r7")).Len())
}

func TestRunIDAndDeadlineReachTheSecondHop(t *testing.T) {
	second := startProbe(t, "127.0.0.1:0", zap.NewNop(), func(ctx context.Context) error {
		_, bounded := ctx.Deadline()
		return status.Errorf(codes.NotFound, "%s %t", RunID(ctx), bounded)
	}).dial(t)
	first := startProbe(t, "127.0.0.1:0", zap.NewNop(), func(ctx context.Context) error { return call(ctx, second) }).dial(t)
	assert.Equal(t, "r7 true", Message(call(WithRunID(t.Context(), "r7"), first)))
	assert.Equal(t, " true", Message(call(WithRunID(t.Context(), "not\na run's id"), first)))
}

func TestRequestsAreValidated(t *testing.T) {
	client := verifierv1.NewVerifierServiceClient(startProbe(t, "127.0.0.1:0", zap.NewNop(), nil).dial(t))
	_, err := client.Inspect(t.Context(), &verifierv1.InspectRequest{Sources: make([]string, 10001)})
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.Equal(t, "sources: must contain no more than 10000 item(s)", Message(err))

	stream, err := client.Verify(t.Context(), &verifierv1.VerifyRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.Contains(t, Message(err), "candidates")
}

func TestRetryLaterSaysWhen(t *testing.T) {
	err := fmt.Errorf("start: %w", RetryLater(5*time.Second, "%d queued", 3))
	delay, ok := RetryDelay(err)
	assert.True(t, ok)
	assert.Equal(t, 5*time.Second, delay)
	assert.Equal(t, "start: 3 queued; retry in 5s", Message(err))
}
