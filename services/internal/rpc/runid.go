package rpc

import (
	"context"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/grpc/metadata"
)

const (
	runIDHeader    = "assay-run-id"
	maxRunIDLength = 128
)

type runIDKey struct{}

// WithRunID names the run that work belongs to. The name follows every call made with the context.
func WithRunID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, runIDKey{}, id)
}

// RunID returns the run that the context, or the call being served, belongs to.
func RunID(ctx context.Context) string {
	if id, ok := ctx.Value(runIDKey{}).(string); ok {
		return id
	}
	if ids := metadata.ValueFromIncomingContext(ctx, runIDHeader); len(ids) > 0 && len(ids[0]) <= maxRunIDLength {
		return ids[0]
	}
	return ""
}

// Log returns log with the context's run id, if it has one.
func Log(ctx context.Context, log *zap.Logger) *zap.Logger {
	if id := RunID(ctx); id != "" {
		return log.WithLazy(zap.String("run_id", id))
	}
	return log
}

func sendRunID(ctx context.Context) context.Context {
	// An id may be a user's mistyped one, and gRPC fails a call whose headers are not plain ASCII.
	if id := RunID(ctx); id != "" && !strings.ContainsFunc(id, func(c rune) bool { return c < ' ' || c > '~' }) {
		return metadata.AppendToOutgoingContext(ctx, runIDHeader, id)
	}
	return ctx
}
