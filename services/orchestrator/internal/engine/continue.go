package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

// DoOrContinue is Do for long work. Its run pauses when the caller goes away. Unless restart is set,
// the same submission of the same caller then goes on with that run, as it does with one that failed or was killed.
func (e *Engine) DoOrContinue(ctx context.Context, submission Submission, restart bool, flow func(context.Context, *Run) (Outcome, error)) (*orchestratorv1.Run, error) {
	run, lease, err := e.takeRun(ctx, submission, restart)
	if err != nil {
		return nil, err
	}
	ctx, release := lease.keep(rpc.WithRunID(ctx, run.id))
	defer release()

	outcome, err := guard(func() (Outcome, error) { return flow(ctx, run) })
	if err != nil {
		stopped := failedBy(err)
		if ctx.Err() != nil {
			stopped = &corev1.RunStatus{State: corev1.RunState_RUN_STATE_PAUSED, Message: "its caller went away. Nothing is lost: the same command goes on with it"}
		}
		if _, _, recordErr := run.stop(ctx, stopped, Outcome{}); recordErr != nil {
			e.log.Info("a run's failure is not on record", zap.String("run_id", run.id), zap.Error(recordErr))
		}
		return nil, err
	}
	entry, stopped, err := run.stop(ctx, outcome.status(), outcome)
	if err != nil {
		return nil, err
	}
	view := Summary(entry)
	view.Result, view.Usage, view.Seconds, view.Version = stopped.GetResult(), stopped.GetUsage(), stopped.GetSeconds(), e.config.Version
	view.Spec, err = anypb.New(submission.Spec)
	return view, err
}

// takeRun returns the run to work, with its lease taken.
func (e *Engine) takeRun(ctx context.Context, submission Submission, restart bool) (*Run, *lease, error) {
	request, err := e.creation(submission, rpc.CallerOf(ctx).ID, rules.Current, corev1.RunState_RUN_STATE_RUNNING)
	if err != nil {
		return nil, nil, err
	}
	if !restart {
		if run, lease, err := e.takeUnfinished(ctx, submission, request.GetSubject()); run != nil || err != nil {
			return run, lease, err
		}
	}
	created, err := e.Evidence.CreateRun(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	run := e.newRun(created.GetRun().GetId(), &orchestratorv1.RunCreated{Caller: rpc.CallerOf(ctx).ID, RulesVersion: int32(rules.Current)})
	lease := e.newLease(run.id)
	if acquired, err := lease.acquire(ctx); err != nil {
		return nil, nil, err
	} else if !acquired {
		// The same submission came in the same instant, and took this run for an unfinished one.
		return e.takeRun(ctx, submission, true)
	}
	run.leaseOwner = lease.owner
	return run, lease, nil
}

// takeUnfinished returns nil if the submission has no run that stopped short.
func (e *Engine) takeUnfinished(ctx context.Context, submission Submission, subject string) (run *Run, held *lease, err error) {
	unfinished := &evidencev1.RunFilter{Kinds: []string{submission.Kind}, Subject: subject, States: []corev1.RunState{
		corev1.RunState_RUN_STATE_RUNNING, corev1.RunState_RUN_STATE_PAUSED, corev1.RunState_RUN_STATE_FAILED,
	}}
	err = e.EachRun(ctx, unfinished, func(entry *evidencev1.Run) error {
		if same, err := e.wasSubmittedAs(ctx, entry, submission); !same {
			return err
		}
		lease := e.newLease(entry.GetId())
		if acquired, err := lease.outwaitDeadHolder(ctx); !acquired {
			return err
		}
		loaded, err := e.load(ctx, entry.GetId())
		if err == nil && !isFinal(loaded.state()) {
			// The first attempt has no such event, and each attempt needs a number of its own.
			loaded.leaseOwner, loaded.attempts = lease.owner, loaded.attempts+1
			running := &corev1.RunStatus{State: corev1.RunState_RUN_STATE_RUNNING}
			if _, err = loaded.append(ctx, fmt.Sprintf("began/%d", loaded.attempts), &orchestratorv1.RunBegan{Version: e.config.Version}, running); err == nil {
				run, held = loaded, lease
				return io.EOF
			}
		}
		lease.release(ctx)
		return err
	})
	if run != nil {
		return run, held, nil
	}
	return nil, nil, err
}

func (e *Engine) wasSubmittedAs(ctx context.Context, entry *evidencev1.Run, submission Submission) (same bool, err error) {
	err = e.ReadEvents(ctx, &evidencev1.ReadEventsRequest{RunId: entry.GetId()}, func(first *evidencev1.Event) error {
		created, err := decodeAs[*orchestratorv1.RunCreated](first)
		if err != nil {
			return err
		}
		spec, err := created.GetSpec().UnmarshalNew()
		same = err == nil && proto.Equal(spec, submission.Spec) && created.GetCaller() == rpc.CallerOf(ctx).ID && created.GetOwnTests() == submission.OwnTests &&
			created.GetVersion() == e.config.Version && created.GetRulesVersion() == int32(rules.Current)
		return io.EOF
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return same, err
}

// outwaitDeadHolder takes the lease once it lapses. It gives up as soon as the holder renews it.
func (l *lease) outwaitDeadHolder(ctx context.Context) (bool, error) {
	for before := leaseTTL.Seconds() + 1; ; {
		response, err := l.engine.Evidence.AcquireLease(ctx, &evidencev1.AcquireLeaseRequest{RunId: l.runID, Owner: l.owner, TtlSeconds: leaseTTL.Seconds()})
		if l.held = response.GetAcquired(); err != nil || l.held || response.GetRemainingSeconds() > before {
			return l.held, err
		}
		before = response.GetRemainingSeconds()
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// Earlier returns what an earlier attempt recorded under key, or nil.
func Earlier[T proto.Message](run *Run, key string) (recorded T, err error) {
	if event, done := run.byKey[key]; done {
		return decodeAs[T](event)
	}
	return recorded, nil
}

// WriteBuffered writes the events that Buffer holds back.
func (r *Run) WriteBuffered(ctx context.Context) (err error) {
	r.mu.Lock()
	hasSome := len(r.buffered) > 0
	r.mu.Unlock()
	if hasSome {
		_, err = r.write(ctx)
	}
	return err
}
