package engine

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const (
	// leaseTTL is how long a killed worker's runs wait for another.
	leaseTTL  = 10 * time.Second
	heartbeat = 2 * time.Second
)

// lease is one worker's claim on one run.
type lease struct {
	engine *Engine
	runID  string
	owner  string
	held   bool
}

func (e *Engine) newLease(runID string) *lease {
	return &lease{engine: e, runID: runID, owner: uuid.NewString()}
}

func (l *lease) acquire(ctx context.Context) (bool, error) {
	response, err := l.engine.Evidence.AcquireLease(ctx, &evidencev1.AcquireLeaseRequest{
		RunId: l.runID, Owner: l.owner, TtlSeconds: leaseTTL.Seconds(),
	})
	l.held = l.held || response.GetAcquired()
	return response.GetAcquired(), err
}

// await takes the lease, waiting out a holder that has died. It gives up on one that keeps
// renewing, unless the engine is a one-off: no sweep would bring that back to the run.
func (l *lease) await(ctx context.Context) (acquired bool, err error) {
	giveUp := time.Now().Add(leaseTTL + heartbeat)
	for {
		err := l.engine.retry(ctx, func() (err error) {
			acquired, err = l.acquire(ctx)
			return err
		})
		if err != nil || acquired || !l.engine.config.OneOff && time.Now().After(giveUp) {
			return acquired, err
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return false, nil
		}
	}
}

// keep renews the lease until release is called. The context that it returns ends when the lease
// is lost or the run is cancelled or paused. A run that ends within a heartbeat need never take its lease.
func (l *lease) keep(ctx context.Context) (_ context.Context, release func()) {
	ctx, interrupt := l.engine.interruptible(ctx, l.runID)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ticks := time.Tick(heartbeat); ; {
			select {
			case <-ticks:
				if err := l.beat(ctx); err != nil {
					interrupt(err)
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() {
		interrupt(nil)
		<-ended
		l.release(ctx)
	}
}

// beat returns why the work must end, if it must. Work goes on while Evidence is out of reach: its
// writes are refused if another worker has taken over by then.
func (l *lease) beat(ctx context.Context) error {
	if acquired, err := l.acquire(ctx); err == nil && !acquired {
		return errLeaseLost
	}
	switch entry, _ := l.engine.entry(ctx, l.runID); entry.GetStatus().GetState() {
	case corev1.RunState_RUN_STATE_CANCELLED:
		return errCancelled
	case corev1.RunState_RUN_STATE_PAUSED:
		return errPaused
	}
	return nil
}

func (l *lease) release(ctx context.Context) {
	if !l.held {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeat)
	defer cancel()
	if _, err := l.engine.Evidence.ReleaseLease(ctx, &evidencev1.ReleaseLeaseRequest{RunId: l.runID, Owner: l.owner}); err != nil {
		l.engine.log.Info("a lease is left to expire", zap.String("run_id", l.runID), zap.Error(err))
	}
}

// interruptible returns a context that Cancel and Pause end at once when called in this process.
func (e *Engine) interruptible(ctx context.Context, runID string) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	e.active.Store(runID, cancel)
	return ctx, func(cause error) {
		e.active.Delete(runID)
		cancel(cause)
	}
}
