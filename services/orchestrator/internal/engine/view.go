package engine

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// Get returns a run as the caller may see it.
func (e *Engine) Get(ctx context.Context, id string) (*orchestratorv1.Run, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.view(ctx, entry)
}

// Wait returns a run once it has completed. A run that stops short is an error that gives the cause.
func (e *Engine) Wait(ctx context.Context, id string) (*orchestratorv1.Run, error) {
	follow := &evidencev1.ReadEventsRequest{RunId: id, Follow: true, Types: []string{typeName(&orchestratorv1.RunStopped{})}}
	var run *orchestratorv1.Run
	for run == nil || isActive(run.GetState()) {
		if err := e.retry(ctx, func() (err error) {
			if err := e.ReadEvents(ctx, follow, func(*evidencev1.Event) error { return nil }); err != nil {
				return err
			}
			run, err = e.Get(ctx, id)
			return err
		}); err != nil {
			return nil, err
		}
	}
	switch run.GetState() {
	case corev1.RunState_RUN_STATE_COMPLETED:
		return run, nil
	case corev1.RunState_RUN_STATE_CANCELLED:
		return nil, status.Errorf(codes.Aborted, "run %s was cancelled", id)
	case corev1.RunState_RUN_STATE_PAUSED:
		return nil, status.Errorf(codes.ResourceExhausted, "run %s paused: %s", id, run.GetMessage())
	default:
		return nil, status.Errorf(codes.Unavailable, "run %s met a system failure: %s", id, run.GetMessage())
	}
}

// Events calls each for the events that request selects, as the caller may see them. While it
// follows a run, it outlasts a restart of Evidence.
func (e *Engine) Events(ctx context.Context, request *evidencev1.ReadEventsRequest, each func(*orchestratorv1.RunEvent) error) error {
	entry, err := e.entry(ctx, request.GetRunId())
	if err != nil {
		return err
	}
	request.RunId = entry.GetId()
	trusted, err := e.MaySeePrivate(ctx, entry.GetId())
	if err != nil {
		return err
	}
	read := func() error {
		return e.ReadEvents(ctx, request, func(event *evidencev1.Event) error {
			payload, err := Decode(event)
			if err != nil {
				return err
			}
			if !trusted {
				Redact(payload)
			}
			packed, err := anypb.New(payload)
			if err != nil {
				return err
			}
			request.AfterSeq = event.GetSeq()
			return each(&orchestratorv1.RunEvent{
				Seq: event.GetSeq(), Key: event.GetKey(), Time: event.GetTime(), Hash: event.GetHash(), Status: event.GetStatus(), Payload: packed,
			})
		})
	}
	if request.GetFollow() {
		return e.retry(ctx, read)
	}
	return read()
}

// Summary returns the part of a run that lists show.
func Summary(entry *evidencev1.Run) *orchestratorv1.Run {
	return &orchestratorv1.Run{
		Id:          entry.GetId(),
		Number:      entry.GetNumber(),
		Kind:        entry.GetKind(),
		Subject:     entry.GetSubject(),
		ParentId:    entry.GetParentId(),
		State:       entry.GetStatus().GetState(),
		Verdict:     entry.GetStatus().GetVerdict(),
		FailureKind: entry.GetStatus().GetFailureKind(),
		Message:     entry.GetStatus().GetMessage(),
		CreatedAt:   entry.GetCreatedAt(),
		UpdatedAt:   entry.GetUpdatedAt(),
		EventCount:  entry.GetEventCount(),
		Resumable:   whyNotResumable(entry) == nil,
	}
}

func (e *Engine) entry(ctx context.Context, id string) (*evidencev1.Run, error) {
	response, err := e.Evidence.GetRun(ctx, &evidencev1.GetRunRequest{RunId: id})
	return response.GetRun(), err
}

func (e *Engine) view(ctx context.Context, entry *evidencev1.Run) (*orchestratorv1.Run, error) {
	run, created, err := e.describe(ctx, entry)
	if err == nil && !maySeePrivate(ctx, created) {
		Redact(run)
		run.Withheld = true
	}
	return run, err
}

// describe returns a run whole, as it stood at entry.
func (e *Engine) describe(ctx context.Context, entry *evidencev1.Run) (*orchestratorv1.Run, *orchestratorv1.RunCreated, error) {
	run := Summary(entry)
	var created *orchestratorv1.RunCreated
	request := &evidencev1.ReadEventsRequest{RunId: entry.GetId(), Types: []string{
		typeName(created), typeName(&orchestratorv1.RunResumed{}), typeName(&orchestratorv1.RunStopped{}),
	}}
	err := e.ReadEvents(ctx, request, func(event *evidencev1.Event) error {
		if event.GetSeq() > entry.GetEventCount() {
			return nil
		}
		payload, err := Decode(event)
		switch payload := payload.(type) {
		case *orchestratorv1.RunCreated:
			created = payload
			run.Spec, run.Budget, run.Version = payload.GetSpec(), payload.GetBudget(), payload.GetVersion()
		case *orchestratorv1.RunResumed:
			if payload.GetBudget() != nil {
				run.Budget = payload.GetBudget()
			}
		case *orchestratorv1.RunStopped:
			run.Result, run.Usage, run.Seconds = payload.GetResult(), payload.GetUsage(), payload.GetSeconds()
			run.Assurance, run.Caveats, run.CostUnknown = payload.GetAssurance(), payload.GetCaveats(), payload.GetCostUnknown()
		}
		return err
	})
	return run, created, err
}
