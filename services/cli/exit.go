package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	exitDone        = 0
	exitNotAccepted = 1
	exitBadInput    = 2
	exitSystem      = 3
	exitInterrupted = 130
)

// errNotAccepted ends a command that has printed a rejection, an unverified result or a mismatch.
var errNotAccepted = errors.New("not accepted")

// verdictError is what a command with one verdict returns once it has printed it.
func verdictError(verdict corev1.Verdict) error {
	if verdict == corev1.Verdict_VERDICT_ACCEPTED {
		return nil
	}
	return errNotAccepted
}

func usageErrorf(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// exit reports how the command ended, and returns its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errNotAccepted):
		return exitNotAccepted
	}
	result, exit := rpc.Status(err), exitSystem
	var path *fs.PathError
	switch {
	case ctx.Err() != nil:
		exit = exitInterrupted
		if result.Code() == codes.Canceled {
			result = status.New(codes.Canceled, "interrupted")
		}
	case rpc.IsBadInput(err), a.server != "" && isRefusal(result):
		exit = exitBadInput
	case errors.As(err, &path) && path.Op != "write":
		// A path that a command can't open is one that the user named.
		result, exit = status.New(codes.InvalidArgument, result.Message()), exitBadInput
	}
	a.notef("assay: %s", result.Message())
	if a.json && !a.printed {
		// Stderr has the message already, should stdout be closed.
		_ = a.printJSON(map[string]any{"error": map[string]string{"code": code.Code(result.Code()).String(), "message": result.Message()}})
	}
	return exit
}

// isRefusal tells what a server will never take from this user: a wrong key, or too large a request.
func isRefusal(result *status.Status) bool {
	return result.Code() == codes.Unauthenticated && strings.Contains(result.Message(), "ASSAY_API_KEY") ||
		result.Code() == codes.ResourceExhausted && strings.Contains(result.Message(), "larger than max")
}
