package engine

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
)

// Cancel ends a run and its unfinished children. A worker in another process notices at its next
// step or heartbeat.
func (e *Engine) Cancel(ctx context.Context, id string) (*orchestratorv1.Run, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := e.cancel(ctx, entry); err != nil {
		return nil, err
	}
	return e.Get(ctx, entry.GetId())
}

func (e *Engine) cancel(ctx context.Context, entry *evidencev1.Run) error {
	if !isFinal(entry.GetStatus().GetState()) {
		run, err := e.load(ctx, entry.GetId())
		if err != nil {
			return err
		}
		cancelled := &corev1.RunStatus{State: corev1.RunState_RUN_STATE_CANCELLED, Message: "cancelled on request"}
		// FailedPrecondition means that the run ended first.
		if err := run.stopIdle(ctx, "cancelled", cancelled); err != nil && status.Code(err) != codes.FailedPrecondition {
			return err
		}
		e.interrupt(entry.GetId(), errCancelled)
	} else if entry.GetStatus().GetState() == corev1.RunState_RUN_STATE_COMPLETED {
		return nil
	}
	unfinished := &evidencev1.RunFilter{ParentId: entry.GetId(), States: []corev1.RunState{
		corev1.RunState_RUN_STATE_QUEUED, corev1.RunState_RUN_STATE_RUNNING, corev1.RunState_RUN_STATE_PAUSED, corev1.RunState_RUN_STATE_FAILED,
	}}
	return e.EachRun(ctx, unfinished, func(child *evidencev1.Run) error { return e.cancel(ctx, child) })
}

func (e *Engine) interrupt(id string, cause error) {
	if interrupt, ok := e.active.Load(id); ok {
		interrupt.(context.CancelCauseFunc)(cause)
	}
}

// Pause stops a queued or running run until it is resumed. A worker in another process notices at its next heartbeat.
func (e *Engine) Pause(ctx context.Context, id string) (*orchestratorv1.Run, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	if !isActive(entry.GetStatus().GetState()) {
		return e.view(ctx, entry)
	}
	if err := whyNotResumable(entry); err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "it can't be paused, since it could not be resumed: %s", rpc.Message(err))
	}
	run, err := e.load(ctx, entry.GetId())
	if err != nil {
		return nil, err
	}
	// FailedPrecondition means that the run ended first.
	key := fmt.Sprintf("paused/%d", entry.GetEventCount())
	if err := run.stopIdle(ctx, key, stoppedBy(errPaused, entry.GetId())); err != nil && status.Code(err) != codes.FailedPrecondition {
		return nil, err
	}
	e.interrupt(entry.GetId(), errPaused)
	return e.Get(ctx, entry.GetId())
}

// whyNotResumable returns nil for a run that Resume can take up.
func whyNotResumable(entry *evidencev1.Run) error {
	switch state := entry.GetStatus().GetState(); {
	case state == corev1.RunState_RUN_STATE_COMPLETED:
		return status.Errorf(codes.FailedPrecondition, "run %s has completed", entry.GetId())
	case state == corev1.RunState_RUN_STATE_CANCELLED:
		return status.Errorf(codes.FailedPrecondition, "run %s was cancelled, and can't be resumed", entry.GetId())
	case entry.GetParentId() != "":
		return status.Errorf(codes.FailedPrecondition, "run %s is part of run %s: resume that one", entry.GetId(), entry.GetParentId())
	case entry.GetQueue() == "":
		return status.Errorf(codes.FailedPrecondition, "a %s run ends with its caller: run the command again", entry.GetKind())
	}
	return nil
}

// Resume queues a run again on this engine's queue, with the choices in resumed.
func (e *Engine) Resume(ctx context.Context, id string, resumed *orchestratorv1.RunResumed) (*orchestratorv1.Run, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	state := entry.GetStatus().GetState()
	if state == corev1.RunState_RUN_STATE_COMPLETED {
		return e.view(ctx, entry)
	}
	if err := whyNotResumable(entry); err != nil {
		return nil, err
	}
	if err := e.queue.Admit(ctx); err != nil {
		return nil, err
	}
	if !isActive(state) || proto.Size(resumed) > 0 {
		var queued *corev1.RunStatus
		if !isActive(state) {
			queued = &corev1.RunStatus{State: corev1.RunState_RUN_STATE_QUEUED}
		}
		key := fmt.Sprintf("resumed/%d", entry.GetEventCount())
		response, err := e.newRun(entry.GetId(), nil).append(ctx, key, resumed, queued)
		if err != nil {
			return nil, err
		}
		entry = response.GetRun()
	}
	// No sweep would retry this: the run may be on record under another queue's name.
	if err := e.queue.Enqueue(ctx, entry.GetId(), entry.GetEventCount()); err != nil {
		return nil, err
	}
	return e.view(ctx, entry)
}

// EachRun calls each for every run that matches filter, newest first.
func (e *Engine) EachRun(ctx context.Context, filter *evidencev1.RunFilter, each func(*evidencev1.Run) error) error {
	request := &evidencev1.ListRunsRequest{Filter: filter, PageSize: 1000}
	for {
		page, err := e.Evidence.ListRuns(ctx, request)
		if err != nil {
			return err
		}
		for _, entry := range page.GetRuns() {
			if err := each(entry); err != nil {
				return err
			}
		}
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			return nil
		}
	}
}
