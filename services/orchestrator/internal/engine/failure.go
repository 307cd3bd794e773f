package engine

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	reasonNoModel       = "NO_MODEL"
	reasonModelKey      = "MODEL_KEY"
	reasonModelNotFound = "MODEL_NOT_FOUND"
	reasonModelChanged  = "MODEL_CHANGED"
	reasonQuota         = "QUOTA_EXHAUSTED"
)

var (
	errCancelled = status.Error(codes.Canceled, "the run was cancelled")
	errPaused    = Pause("paused on request")
	errLeaseLost = errors.New("another worker has taken the run")
)

// pause stops a run until someone resumes it.
type pause struct {
	cause string
	// spent is the meter whose budget ran out, if that is the cause.
	spent *meter
}

func (p *pause) Error() string { return p.cause }

// Pause returns an error that makes a flow's run pause instead of fail.
func Pause(format string, args ...any) error { return &pause{cause: fmt.Sprintf(format, args...)} }

// OutOfBudget reports whether err says that this run's own budget is spent. A flow may then
// complete with what it has. If it returns the error instead, the run pauses.
func (r *Run) OutOfBudget(err error) bool {
	var p *pause
	return errors.As(err, &p) && p.spent == r.meter
}

// Halts reports whether err would stop any other run of the same parent too: a spent budget or
// quota, or a model setting that is wrong.
func Halts(err error) bool {
	switch rpc.Reason(err) {
	case reasonNoModel, reasonModelKey, reasonModelNotFound:
		return true
	}
	return Pauses(err)
}

// Pauses reports whether err pauses a run instead of failing it: a spent budget or quota, or a request to pause.
func Pauses(err error) bool {
	var p *pause
	return errors.As(err, &p) || rpc.Reason(err) == reasonQuota
}

// stoppedBy returns the status of a run whose flow returned err. rootID names the run to resume.
func stoppedBy(err error, rootID string) *corev1.RunStatus {
	if !Pauses(err) {
		return failedBy(err)
	}
	return &corev1.RunStatus{
		State:   corev1.RunState_RUN_STATE_PAUSED,
		Message: fmt.Sprintf("%s. Nothing is lost: continue with `assay resume %s`", rpc.Message(err), rootID),
	}
}

func failedBy(err error) *corev1.RunStatus {
	return &corev1.RunStatus{
		State:       corev1.RunState_RUN_STATE_FAILED,
		FailureKind: corev1.FailureKind_FAILURE_KIND_SYSTEM,
		Message:     rpc.Message(err),
	}
}
