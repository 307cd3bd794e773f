package verifier

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlanCache(t *testing.T) {
	var built atomic.Int32
	get := func(c *cache[*plan], key string, stale *plan) *plan {
		p, err := c.get(t.Context(), key, stale, func() (*plan, error) {
			built.Add(1)
			return &plan{size: 10}, nil
		})
		assert.NoError(t, err)
		return p
	}

	t.Run("a plan is made once, until it is stale or crowded out", func(t *testing.T) {
		c := newCache[*plan](20)
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() { get(c, "a", nil) })
		}
		callers.Wait()
		require.EqualValues(t, 1, built.Load())

		old := get(c, "a", nil)
		fresh := get(c, "a", old)
		assert.NotSame(t, old, fresh)
		assert.Same(t, fresh, get(c, "a", old))

		get(c, "b", nil)
		get(c, "c", nil)
		assert.Equal(t, 20, c.size)
		assert.NotSame(t, fresh, get(c, "a", nil))
	})

	t.Run("a waiter may give up, and a failure is not kept", func(t *testing.T) {
		c := newCache[*plan](20)
		failure := errors.New("the sandbox is down")
		_, err := c.get(t.Context(), "a", nil, func() (*plan, error) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			_, err := c.get(ctx, "a", nil, nil)
			assert.ErrorIs(t, err, context.Canceled)
			return nil, failure
		})
		assert.ErrorIs(t, err, failure)
		assert.NotNil(t, get(c, "a", nil))
	})
}
