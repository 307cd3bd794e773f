package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/assay/assay/services/internal/rpc"
)

// bufferedEvents is how many events Buffer holds back before it writes them.
const bufferedEvents = 256

// Step returns what the record holds under key, or else does the work and records its result.
// The work is retried while a service is out of reach. If two workers race, both get the result
// that was recorded first.
func Step[T proto.Message](ctx context.Context, run *Run, key string, work func(context.Context) (T, error)) (T, error) {
	if run.replay != nil {
		return replayStep(ctx, run, key, work)
	}
	if event, done := run.byKey[key]; done {
		return decodeAs[T](event)
	}
	var result T
	if err := context.Cause(ctx); err != nil {
		return result, err
	}
	err := run.engine.retry(ctx, func() (err error) {
		result, err = work(ctx)
		return err
	})
	if err != nil {
		return result, err
	}
	response, err := run.append(ctx, key, result, nil)
	for _, event := range response.GetExisting() {
		if event.GetKey() == key {
			return decodeAs[T](event)
		}
	}
	return result, err
}

// Record puts a fact on record, unless the key is taken.
func (r *Run) Record(ctx context.Context, key string, payload proto.Message) error {
	if r.replay != nil {
		return r.replay.record(key, payload)
	}
	if r.Done(key) {
		return nil
	}
	_, err := r.append(ctx, key, payload, nil)
	return err
}

// Buffer is Record for facts that are cheap to establish again: they are written in batches, and
// at the latest with the run's next event.
func (r *Run) Buffer(ctx context.Context, key string, payload proto.Message) error {
	if r.replay != nil {
		return r.replay.record(key, payload)
	}
	if r.Done(key) {
		return nil
	}
	event, err := newEvent(key, payload, nil)
	if err != nil {
		return err
	}
	r.note(time.Now(), payload)
	r.mu.Lock()
	r.buffered = append(r.buffered, event)
	full := len(r.buffered) >= bufferedEvents
	r.mu.Unlock()
	if full {
		_, err = r.write(ctx)
	}
	return err
}

// Done reports whether an earlier attempt recorded key.
func (r *Run) Done(key string) bool {
	_, done := r.byKey[key]
	return done
}

// Retry repeats a call that needs no record while a service is out of reach.
func (r *Run) Retry(ctx context.Context, call func() error) error { return r.engine.retry(ctx, call) }

func (e *Engine) retry(ctx context.Context, call func() error) error {
	var giveUp time.Time
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		err := call()
		if err == nil || ctx.Err() != nil || !transient(err) {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(e.config.RetryFor)
			e.log.Info("retrying a step", zap.Error(err))
		}
		if time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-ctx.Done():
			return err
		}
	}
}

// transient reports whether err comes from a service that is restarting or busy.
func transient(err error) bool {
	switch rpc.Reason(err) {
	case reasonNoModel, reasonModelKey, reasonModelNotFound, reasonQuota, reasonModelChanged,
		"MODEL_REFUSED", "MODEL_DOWN", "COMMAND_FAILED":
		return false // The Generator has made all the attempts that are worth making.
	case "LEASE_LOST", "NO_ISOLATION":
		return false // Waiting mends neither.
	}
	switch status.Code(err) {
	case codes.Unavailable, codes.Aborted, codes.Canceled:
		return true
	case codes.ResourceExhausted:
		// Without a time to retry, it says that a message is too large.
		return slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
			_, ok := detail.(*errdetails.RetryInfo)
			return ok
		})
	default:
		return false
	}
}
