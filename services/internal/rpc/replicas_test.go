package rpc

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
)

func startReplica(t *testing.T, address, name string) *probe {
	return startProbe(t, address, zap.NewNop(), func(context.Context) error { return status.Error(codes.NotFound, name) })
}

func dialNames(t *testing.T, wait time.Duration, lookup func(context.Context, string) ([]string, error), entries ...string) *grpc.ClientConn {
	replicas, err := dialReplicas("verifier", &replicaResolver{entries, 5 * time.Millisecond, lookup}, wait, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, replicas.Close()) })
	return replicas.Conn
}

func literal(_ context.Context, host string) ([]string, error) { return []string{host}, nil }

func requireShares(t *testing.T, conn *grpc.ClientConn, want map[string]int) {
	t.Helper()
	require.Eventually(t, func() bool {
		got := map[string]int{}
		for range 10 {
			got[Message(call(t.Context(), conn))]++
		}
		return maps.Equal(got, want)
	}, time.Minute, 5*time.Millisecond, "calls were never shared as %v", want)
}

func TestCallsTakeTurnsAmongReadyReplicas(t *testing.T) {
	a, b := startReplica(t, "127.0.0.1:0", "a"), startReplica(t, "127.0.0.1:0", "b")
	var scaledUp, namesDown atomic.Bool
	conn := dialNames(t, time.Minute, func(_ context.Context, host string) ([]string, error) {
		if namesDown.Load() || host == "later" && !scaledUp.Load() {
			return nil, errors.New("no such host")
		}
		return []string{"127.0.0.1"}, nil
	}, a.address, "later"+b.address[len("127.0.0.1"):])
	requireShares(t, conn, map[string]int{"a": 10})

	scaledUp.Store(true)
	requireShares(t, conn, map[string]int{"a": 5, "b": 5})

	namesDown.Store(true)
	a.health.Shutdown()
	requireShares(t, conn, map[string]int{"b": 10})
}

func TestCallWaitsOutARestart(t *testing.T) {
	before := startReplica(t, "127.0.0.1:0", "before")
	conn := dialNames(t, time.Minute, literal, before.address)
	requireShares(t, conn, map[string]int{"before": 10})
	before.stop()
	conn.WaitForStateChange(t.Context(), connectivity.Ready)

	result := make(chan error)
	go func() { result <- call(t.Context(), conn) }()
	for state := conn.GetState(); state != connectivity.TransientFailure; state = conn.GetState() {
		conn.WaitForStateChange(t.Context(), state)
	}
	startReplica(t, before.address, "after")
	assert.Equal(t, "after", Message(<-result))
}

func TestAnUnreadyReplicaGetsToNameTheCause(t *testing.T) {
	only := startReplica(t, "127.0.0.1:0", "the database is down")
	only.health.Shutdown()
	assert.Equal(t, "the database is down", Message(call(t.Context(), dialNames(t, time.Minute, literal, only.address))))
}

func TestAnAbsentServiceIsNamed(t *testing.T) {
	gone := startReplica(t, "127.0.0.1:0", "")
	gone.stop()
	err := call(t.Context(), dialNames(t, 20*time.Millisecond, literal, gone.address))
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Contains(t, Message(err), "can't reach the verifier service at "+gone.address)
}
