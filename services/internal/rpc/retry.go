package rpc

import (
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

// RetryLater refuses work that a limit has no room for, and says when to come back: in the message,
// as RetryInfo, and through the Gateway as Retry-After.
func RetryLater(after time.Duration, format string, args ...any) error {
	refusal := status.Newf(codes.ResourceExhausted, "%s; retry in %s", fmt.Sprintf(format, args...), after)
	if detailed, err := refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(after)}); err == nil {
		refusal = detailed
	}
	return refusal.Err()
}

// RetryDelay returns the wait that an error asks for, if it does.
func RetryDelay(err error) (time.Duration, bool) {
	for _, detail := range Status(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration(), true
		}
	}
	return 0, false
}
