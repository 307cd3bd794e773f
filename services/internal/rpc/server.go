// Package rpc holds what every gRPC server and client of Assay has in common: validation, recovery,
// deadlines, the run id, logging, and the way errors become statuses.
package rpc

import (
	"context"
	"runtime"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
)

// MaxMessageBytes is the most that one message between services may hold.
const MaxMessageBytes = 256 << 20

// Fixed flow-control windows spare every connection gRPC's bandwidth probes.
const (
	streamWindow     = 1 << 20
	connectionWindow = 16 << 20
)

// NewServer returns a server with Assay's interceptors. Those among outer run before them.
func NewServer(log *zap.Logger, outer ...grpc.ServerOption) *grpc.Server {
	options := []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
			takeLoan(request)
			return handler(ctx, request)
		}),
		grpc.MaxRecvMsgSize(MaxMessageBytes),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		// A worker keeps the stack that it grew; a fresh goroutine grows one for every call.
		grpc.NumStreamWorkers(uint32(4 * runtime.GOMAXPROCS(0))),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	options = append(options, outer...)
	options = append(options, grpc.ChainUnaryInterceptor(serveUnary(log)), grpc.ChainStreamInterceptor(serveStream(log)))
	return grpc.NewServer(options...)
}

func serveUnary(log *zap.Logger) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (_ any, err error) {
		defer finish(ctx, log, info.FullMethod, time.Now(), &err)
		if err := Validate(request); err != nil {
			return nil, err
		}
		if _, ok := ctx.Deadline(); !ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, defaultDeadline(info.FullMethod))
			defer cancel()
		}
		return handler(ctx, request)
	}
}

// Streams get no default deadline: one may follow an experiment or feed a training loop for days.
func serveStream(log *zap.Logger) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) (err error) {
		defer finish(stream.Context(), log, info.FullMethod, time.Now(), &err)
		return handler(server, validatingStream{stream})
	}
}

// defaultDeadline bounds a call whose caller set no deadline. Each is above the longest honest call.
func defaultDeadline(method string) time.Duration {
	switch RoleOf(method) {
	case "evidence", "judge":
		return 15 * time.Minute
	case "orchestrator":
		return 24 * time.Hour
	}
	return 5 * time.Hour
}

// RoleOf returns the role that serves a method such as /assay.judge.v1.JudgeService/Rank, or ""
// for gRPC's own health and reflection.
func RoleOf(method string) string {
	rest, ok := strings.CutPrefix(method, "/assay.")
	if !ok {
		return ""
	}
	role, _, _ := strings.Cut(rest, ".")
	return role
}

// finish is deferred by every call: it recovers a panic, turns the error into a status, and logs.
func finish(ctx context.Context, log *zap.Logger, method string, start time.Time, err *error) {
	if cause := recover(); cause != nil {
		Log(ctx, log).Error("panic", zap.String("method", method), zap.Any("cause", cause), zap.StackSkip("stack", 2))
		*err = status.Errorf(codes.Internal, "Assay has a bug in %s; the log has the stack (set ASSAY_LOG_LEVEL=error to see it)", method)
	}
	result := Status(*err)
	*err = result.Err()

	level := zap.DebugLevel
	switch {
	case *err != nil && !IsBadInput(*err) && result.Code() != codes.Canceled:
		level = zap.WarnLevel
	case RoleOf(method) == "orchestrator":
		level = zap.InfoLevel
	}
	if !log.Core().Enabled(level) {
		return
	}
	fields := []zap.Field{zap.String("method", method), zap.Stringer("code", result.Code()), zap.Duration("took", time.Since(start))}
	if *err != nil {
		fields = append(fields, zap.String("error", result.Message()))
	}
	Log(ctx, log).Log(level, "call", fields...)
}
