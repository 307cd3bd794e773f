package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	_ "google.golang.org/grpc/health" // Client-side health checks work only when this is linked.
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
)

const (
	resolveEvery = 3 * time.Second
	// How long to hope for a ready replica when there is one that is up but not ready.
	unreadyWait = time.Second

	healthyReplicas = `{"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}`
	anyReplica      = `{"loadBalancingConfig": [{"round_robin": {}}]}`
)

// Replicas is a connection to a role in other processes. Calls take turns among the ready replicas,
// and wait when there is none, so that a restart goes unnoticed.
type Replicas struct {
	// Conn carries the calls.
	Conn *grpc.ClientConn
	// A replica that is up but not ready can say why, such as that its database is down.
	unready *grpc.ClientConn
	name    string
	wait    time.Duration
}

// DialReplicas prepares a connection to every address behind each host:port.
func DialReplicas(role string, addresses []string, wait time.Duration, extra ...grpc.DialOption) (*Replicas, error) {
	return dialReplicas(role, &replicaResolver{addresses, resolveEvery, net.DefaultResolver.LookupHost}, wait, extra)
}

func dialReplicas(role string, names *replicaResolver, wait time.Duration, extra []grpc.DialOption) (*Replicas, error) {
	r := &Replicas{name: fmt.Sprintf("the %s service at %s", role, strings.Join(names.entries, ", ")), wait: wait}
	dial := func(options ...grpc.DialOption) (*grpc.ClientConn, error) {
		return Dial("replicas:///"+role, slices.Concat(extra, options, []grpc.DialOption{
			grpc.WithResolvers(names),
			// HTTPS_PROXY is set for the model's endpoint and for downloads.
			grpc.WithNoProxy(),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 20 * time.Second}),
		})...)
	}
	var err error
	if r.unready, err = dial(grpc.WithDefaultServiceConfig(anyReplica)); err != nil {
		return nil, err
	}
	r.Conn, err = dial(grpc.WithDefaultServiceConfig(healthyReplicas), grpc.WithChainUnaryInterceptor(r.unary), grpc.WithChainStreamInterceptor(r.stream))
	if err != nil {
		return nil, errors.Join(err, r.unready.Close())
	}
	return r, nil
}

// Close ends the connections.
func (r *Replicas) Close() error { return errors.Join(r.Conn.Close(), r.unready.Close()) }

func (r *Replicas) unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if !r.awaitReady(ctx) {
		conn = r.unready
	}
	return r.explain(invoke(ctx, method, request, reply, conn, options...), conn)
}

func (r *Replicas) stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if !r.awaitReady(ctx) {
		conn = r.unready
	}
	stream, err := open(ctx, desc, conn, method, options...)
	return stream, r.explain(err, conn)
}

func (r *Replicas) awaitReady(ctx context.Context) bool {
	for start := time.Now(); ; {
		state := r.Conn.GetState()
		if state == connectivity.Ready || state == connectivity.Shutdown {
			return true
		}
		r.Conn.Connect()
		if state == connectivity.TransientFailure {
			r.unready.Connect()
		}
		waited := time.Since(start)
		if ctx.Err() != nil || waited >= r.wait || waited >= unreadyWait && r.unready.GetState() == connectivity.Ready {
			return false
		}
		step, cancel := context.WithTimeout(ctx, min(unreadyWait, r.wait-waited))
		r.Conn.WaitForStateChange(step, state)
		cancel()
	}
}

func (r *Replicas) explain(err error, conn *grpc.ClientConn) error {
	if status.Code(err) == codes.Unavailable && conn.GetState() != connectivity.Ready {
		return fmt.Errorf("can't reach %s: %w", r.name, err)
	}
	return err
}
