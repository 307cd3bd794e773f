package rpc

import (
	"context"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"google.golang.org/grpc"
)

// Caller is who made the call being served. The zero value is an anonymous client.
type Caller struct {
	// Operator is set for a command that runs the services in its own process, whose user owns the
	// database, and for the holder of a service certificate.
	Operator bool
	// ID is a stable name for the caller's API key, from which the key can't be had. Empty without keys.
	ID string
}

type callerKey struct{}

// WithCaller records who is calling. It does not travel with further calls.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns who made the call being served.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// AllCallsFrom is for a server that only one caller can reach.
func AllCallsFrom(caller Caller) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
			return handler(WithCaller(ctx, caller), request)
		}),
		grpc.ChainStreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			return handler(server, &middleware.WrappedServerStream{ServerStream: stream, WrappedContext: WithCaller(stream.Context(), caller)})
		}),
	}
}
