package rpc

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const errorDomain = "assay"

// ReasonBadRow marks the refusal of a data set's row that can't be used.
const ReasonBadRow = "BAD_ROW"

// Status is the one place where an error becomes a status. A status that was wrapped with %w keeps
// its code and details and gains the wrapper's words. An error with no status is Internal.
func Status(err error) *status.Status {
	if err == nil {
		return nil
	}
	text := strings.ToValidUTF8(err.Error(), "\uFFFD")
	var carrier interface{ GRPCStatus() *status.Status }
	switch {
	case errors.As(err, &carrier) && carrier.GRPCStatus() != nil:
		inner := carrier.GRPCStatus()
		out := inner.Proto()
		out.Message = strings.ReplaceAll(text, "rpc error: code = "+inner.Code().String()+" desc = ", "")
		return status.FromProto(out)
	case errors.Is(err, context.Canceled):
		return status.New(codes.Canceled, text)
	case errors.Is(err, context.DeadlineExceeded):
		return status.New(codes.DeadlineExceeded, text)
	}
	return status.New(codes.Internal, text)
}

// Message returns an error's text for a person, without gRPC's framing.
func Message(err error) string { return Status(err).Message() }

// IsBadInput tells the caller's mistakes from system failures.
func IsBadInput(err error) bool {
	switch Status(err).Code() {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.AlreadyExists, codes.OutOfRange:
		return true
	}
	return false
}

// WithReason marks an error so that callers can tell it from others of its code.
func WithReason(err error, reason string) error {
	marked, failure := Status(err).WithDetails(&errdetails.ErrorInfo{Domain: errorDomain, Reason: reason})
	if failure != nil {
		return err
	}
	return marked.Err()
}

// Reason returns the mark that WithReason left, if any.
func Reason(err error) string {
	for _, detail := range Status(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetDomain() == errorDomain {
			return info.GetReason()
		}
	}
	return ""
}
