package engine

import (
	"cmp"
	"context"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/internal/specdiff"
)

const maxSubjectRunes = 200

// Start creates a run and queues it.
func (e *Engine) Start(ctx context.Context, submission Submission) (*orchestratorv1.Run, error) {
	caller := rpc.CallerOf(ctx).ID
	request, err := e.creation(submission, caller, rules.Current, corev1.RunState_RUN_STATE_QUEUED)
	if err != nil {
		return nil, err
	}
	request.Queue = e.queue.Name()
	if key := submission.Options.GetIdempotencyKey(); key != "" {
		request.IdempotencyKey = "caller/" + caller + "/" + key
	}
	if err := e.queue.Admit(ctx); err != nil {
		return nil, err
	}
	created, err := e.Evidence.CreateRun(ctx, request)
	if err != nil {
		return nil, err
	}
	entry := created.GetRun()
	// A command has no sweep, so it also takes up a run whose earlier process may have been killed.
	if state := entry.GetStatus().GetState(); state == corev1.RunState_RUN_STATE_QUEUED || e.config.OneOff && isActive(state) {
		if err := e.enqueue(ctx, entry); err != nil {
			return nil, err
		}
	}
	run, err := e.view(ctx, entry)
	if err != nil || !created.GetExisted() {
		return run, err
	}
	first, err := run.GetSpec().UnmarshalNew()
	if err != nil {
		return nil, err
	}
	if changes := specdiff.Changes(first, submission.Spec); len(changes) > 0 {
		return nil, status.Errorf(codes.AlreadyExists, "run %d has the same idempotency key and other settings: %s", run.GetNumber(), strings.Join(changes, "; "))
	}
	return run, nil
}

// enqueue queues a run that is on record. A server that fails to leaves the run to its sweep.
func (e *Engine) enqueue(ctx context.Context, entry *evidencev1.Run) error {
	err := e.queue.Enqueue(context.WithoutCancel(ctx), entry.GetId(), entry.GetEventCount())
	if err != nil && !e.config.OneOff {
		e.log.Warn("the run is recorded but not queued", zap.String("run_id", entry.GetId()), zap.Error(err))
		return nil
	}
	return err
}

// Do creates a run and works it at once, without the queue. The run ends with its caller and can't
// be resumed. If flow fails, that is recorded and its error is returned. The result is not redacted.
func (e *Engine) Do(ctx context.Context, submission Submission, flow func(context.Context, *Run) (Outcome, error)) (*orchestratorv1.Run, error) {
	request, err := e.creation(submission, rpc.CallerOf(ctx).ID, rules.Current, corev1.RunState_RUN_STATE_RUNNING)
	if err != nil {
		return nil, err
	}
	created, err := e.Evidence.CreateRun(ctx, request)
	if err != nil {
		return nil, err
	}
	id := created.GetRun().GetId()
	run := e.newRun(id, &orchestratorv1.RunCreated{Caller: rpc.CallerOf(ctx).ID, Budget: submission.Options.GetBudget(), RulesVersion: int32(rules.Current)})
	ctx, release := e.newLease(id).keep(rpc.WithRunID(ctx, id))
	defer release()

	outcome, err := guard(func() (Outcome, error) { return flow(ctx, run) })
	if err != nil {
		stopped := failedBy(err)
		if ctx.Err() != nil {
			stopped = &corev1.RunStatus{State: corev1.RunState_RUN_STATE_CANCELLED, Message: "its caller went away"}
		}
		if _, _, recordErr := run.stop(ctx, stopped, Outcome{}); recordErr != nil {
			e.log.Info("a run's failure is not on record", zap.String("run_id", id), zap.Error(recordErr))
		}
		return nil, err
	}
	entry, stopped, err := run.stop(ctx, outcome.status(), outcome)
	if err != nil {
		return nil, err
	}
	view := Summary(entry)
	view.Result, view.Usage, view.Seconds, view.Version = stopped.GetResult(), stopped.GetUsage(), stopped.GetSeconds(), e.config.Version
	view.Assurance, view.Caveats = outcome.Assurance, outcome.Caveats
	view.Spec, err = anypb.New(submission.Spec)
	return view, err
}

func (e *Engine) creation(submission Submission, caller string, version rules.Version, state corev1.RunState) (*evidencev1.CreateRunRequest, error) {
	spec, err := anypb.New(submission.Spec)
	if err != nil {
		return nil, err
	}
	first, err := newEvent("created", &orchestratorv1.RunCreated{
		Spec:         spec,
		Budget:       submission.Options.GetBudget(),
		Version:      e.config.Version,
		Caller:       caller,
		OwnTests:     submission.OwnTests,
		RulesVersion: int32(version),

		FinishWithoutLost: submission.Options.GetFinishWithoutLost(),
	}, &corev1.RunStatus{State: state})
	return &evidencev1.CreateRunRequest{
		Kind:    submission.Kind,
		Subject: oneLine(cmp.Or(submission.Subject, submission.Kind)),
		Events:  []*evidencev1.NewEvent{first},
	}, err
}

func oneLine(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxSubjectRunes {
		return string(line[:maxSubjectRunes-1]) + "…"
	}
	return string(line)
}
