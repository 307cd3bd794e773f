package engine

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const (
	sweepEvery = 5 * time.Second
	// abandonedAfter is how long another process's run may lie unleased and unchanged.
	abandonedAfter = time.Minute
)

// Sweep looks for runs that have lost their worker, until ctx ends. Those of this engine's queue are
// queued again. Those of a command that was killed are marked as stopped, and left to their owner.
func (e *Engine) Sweep(ctx context.Context) {
	unattended := &evidencev1.RunFilter{
		States:   []corev1.RunState{corev1.RunState_RUN_STATE_QUEUED, corev1.RunState_RUN_STATE_RUNNING},
		TopLevel: true,
		Unleased: true,
	}
	for ticks := time.Tick(sweepEvery); ; {
		err := e.EachRun(ctx, unattended, func(entry *evidencev1.Run) error {
			idle := time.Since(entry.GetUpdatedAt().AsTime())
			switch {
			case entry.GetQueue() == e.queue.Name() && idle > sweepEvery:
				return e.queue.Enqueue(ctx, entry.GetId(), entry.GetEventCount())
			case entry.GetStatus().GetState() == corev1.RunState_RUN_STATE_RUNNING && idle > abandonedAfter:
				return e.markAbandoned(ctx, entry)
			}
			return nil
		})
		if err != nil && ctx.Err() == nil {
			e.log.Warn("the sweep for orphaned runs failed", zap.Error(err))
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Engine) markAbandoned(ctx context.Context, entry *evidencev1.Run) error {
	lease := e.newLease(entry.GetId())
	if acquired, err := lease.acquire(ctx); !acquired {
		return err
	}
	defer lease.release(ctx)
	run, err := e.load(ctx, entry.GetId())
	if err != nil || !isActive(run.state()) {
		return err
	}
	cause := Pause("the process that was working it ended")
	status := stoppedBy(cause, entry.GetId())
	if entry.GetQueue() == "" {
		status = failedBy(cause)
	}
	return run.stopIdle(ctx, fmt.Sprintf("abandoned/%d", run.attempts), status)
}
