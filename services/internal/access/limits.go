package access

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

// limits bounds the calls of the public API. It never makes one wait.
type limits struct {
	cfg config.Access
	// rates has a bucket for each caller's id, or is empty where there is no limit.
	rates map[string]*rate.Limiter
	calls *semaphore.Weighted
}

func newLimits(cfg config.Access) *limits {
	l := &limits{cfg: cfg, rates: map[string]*rate.Limiter{}, calls: semaphore.NewWeighted(int64(cfg.MaxCalls))}
	if cfg.RateLimit > 0 {
		ids := []string{""}
		for _, key := range cfg.Keys {
			ids = append(ids, KeyID(key))
		}
		for _, id := range ids {
			l.rates[id] = rate.NewLimiter(rate.Limit(cfg.RateLimit), 2*cfg.RateLimit)
		}
	}
	return l
}

// admit counts a call until ctx ends.
func (l *limits) admit(ctx context.Context, callerID string) error {
	if bucket := l.rates[callerID]; bucket != nil && !bucket.Allow() {
		return rpc.RetryLater(time.Second, "too many calls: the limit is %d a second (ASSAY_RATE_LIMIT)", l.cfg.RateLimit)
	}
	if !l.calls.TryAcquire(1) {
		return rpc.RetryLater(time.Second, "the server is busy with %d calls (ASSAY_MAX_CALLS)", l.cfg.MaxCalls)
	}
	context.AfterFunc(ctx, func() { l.calls.Release(1) })
	return nil
}
