package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

// Work takes up a queued run and works it until it stops. It may be called for any run at any
// time: one that has stopped, or that a live worker has, is left alone.
func (e *Engine) Work(ctx context.Context, id string) {
	log := e.log.With(zap.String("run_id", id))
	ctx = rpc.WithRunID(ctx, id)
	lease := e.newLease(id)
	acquired, err := lease.await(ctx)
	if err != nil {
		log.Warn("could not take up a run", zap.Error(err))
	}
	if !acquired {
		return
	}
	ctx, release := lease.keep(ctx)
	defer release()

	run, err := e.load(ctx, id)
	if err != nil {
		log.Warn("could not read a run", zap.Error(err))
		return
	}
	if !isActive(run.state()) {
		return
	}
	run.leaseOwner = lease.owner
	if entry, err := e.attempt(ctx, run, id); err != nil {
		log.Info("run stopped short", zap.Error(err))
	} else {
		log.Info("run completed", zap.Stringer("verdict", entry.GetStatus().GetVerdict()))
	}
}

// attempt calls a run's flow and records how it stopped.
func (e *Engine) attempt(ctx context.Context, run *Run, rootID string) (*evidencev1.Run, error) {
	running := &corev1.RunStatus{State: corev1.RunState_RUN_STATE_RUNNING}
	if _, err := run.append(ctx, fmt.Sprintf("began/%d", run.attempts), &orchestratorv1.RunBegan{Version: e.config.Version}, running); err != nil {
		return nil, err
	}
	outcome, err := e.runFlow(ctx, run)
	if err == nil {
		entry, _, err := run.stop(ctx, outcome.status(), outcome)
		return entry, err
	}
	if ctx.Err() != nil {
		cause := context.Cause(ctx)
		switch {
		case errors.Is(cause, errPaused):
			// A child, or a run that was paused just as it began, still stands as running.
			if entry, _ := e.entry(context.WithoutCancel(ctx), run.id); entry.GetStatus().GetState() != corev1.RunState_RUN_STATE_RUNNING {
				return nil, cause
			}
			err = errPaused
		case !e.config.OneOff || errors.Is(cause, errCancelled) || errors.Is(cause, errLeaseLost):
			return nil, cause // The run has its status already, or its next worker gives it one.
		default:
			err = Pause("interrupted")
		}
	}
	_, _, recordErr := run.stop(ctx, stoppedBy(err, rootID), Outcome{})
	if recordErr != nil {
		e.log.Warn("a run's failure is not on record", zap.String("run_id", run.id), zap.Error(recordErr))
	}
	return nil, err
}

// runFlow calls the flow that a run's spec picks.
func (e *Engine) runFlow(ctx context.Context, run *Run) (Outcome, error) {
	if _, err := rules.Parse(run.created.GetRulesVersion(), rules.First); err != nil {
		return Outcome{}, err
	}
	spec, err := run.created.GetSpec().UnmarshalNew()
	flow := e.flows[proto.MessageName(spec)]
	if err != nil || flow == nil {
		return Outcome{}, fmt.Errorf("this version of Assay has no flow for %s", run.created.GetSpec().GetTypeUrl())
	}
	return guard(func() (Outcome, error) { return flow(ctx, run, spec) })
}

// guard turns a flow's panic into a system failure of that run alone.
func guard(flow func() (Outcome, error)) (outcome Outcome, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v\n%s", r, debug.Stack())
		}
	}()
	return flow()
}

func (o Outcome) status() *corev1.RunStatus {
	return &corev1.RunStatus{State: corev1.RunState_RUN_STATE_COMPLETED, Verdict: o.Verdict, FailureKind: o.FailureKind, Message: o.Message}
}

func (r *Run) stop(ctx context.Context, status *corev1.RunStatus, outcome Outcome) (*evidencev1.Run, *orchestratorv1.RunStopped, error) {
	stopped := r.meter.reading()
	stopped.Assurance, stopped.Caveats = outcome.Assurance, outcome.Caveats
	if outcome.Result != nil {
		var err error
		if stopped.Result, err = anypb.New(outcome.Result); err != nil {
			return nil, nil, err
		}
	}
	key := "completed"
	if status.GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		key = fmt.Sprintf("stopped/%d", r.attempts)
	}
	response, err := r.append(ctx, key, stopped, status)
	return response.GetRun(), stopped, err
}

// stopIdle records a status for a run that this process is not working.
func (r *Run) stopIdle(ctx context.Context, key string, status *corev1.RunStatus) error {
	_, err := r.append(ctx, key, r.meter.reading(), status)
	return err
}

// state returns the run's state when it was loaded.
func (r *Run) state() (state corev1.RunState) {
	for _, event := range r.earlier {
		if event.GetStatus() != nil {
			state = event.GetStatus().GetState()
		}
	}
	return state
}

func isActive(state corev1.RunState) bool {
	return state == corev1.RunState_RUN_STATE_QUEUED || state == corev1.RunState_RUN_STATE_RUNNING
}

func isFinal(state corev1.RunState) bool {
	return state == corev1.RunState_RUN_STATE_COMPLETED || state == corev1.RunState_RUN_STATE_CANCELLED
}
