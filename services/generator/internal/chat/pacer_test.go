package chat

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These run on synctest's clock, so the times are exact and nothing really waits.
func TestPacing(t *testing.T) {
	for name, c := range map[string]struct {
		limits         limits
		reserved, used int
		want           []time.Duration
	}{
		"requests are spaced":         {limits{requestsPerMinute: 6}, 1, 1, []time.Duration{0, 10, 20, 30}},
		"calls wait for a free slot":  {limits{concurrent: 2}, 1, 1, []time.Duration{0, 0, 5, 5}},
		"tokens fill the minute":      {limits{tokensPerMinute: 100}, 50, 50, []time.Duration{0, 0, 60, 60}},
		"unused tokens come back":     {limits{tokensPerMinute: 100}, 60, 10, []time.Duration{0, 5, 10, 15}},
		"an outsize call goes singly": {limits{tokensPerMinute: 100}, 500, 500, []time.Duration{0, 60, 120, 180}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var all pacers
				begin := time.Now()
				for _, want := range c.want {
					settle, err := all.admit(t.Context(), c.limits, c.reserved)
					require.NoError(t, err)
					assert.Equal(t, want*time.Second, time.Since(begin))
					time.AfterFunc(5*time.Second, func() { settle(c.used) })
				}
			})
		})
	}
}

func TestAWaitingCallCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all pacers
		settle, err := all.admit(t.Context(), limits{concurrent: 1}, 1)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = all.admit(ctx, limits{concurrent: 1}, 1)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		settle(1)
		_, err = all.admit(t.Context(), limits{concurrent: 1}, 1)
		assert.NoError(t, err)
	})
}
