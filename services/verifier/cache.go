package verifier

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const cacheBytes = 64 << 20

// A sized value knows about how many bytes it holds.
type sized interface {
	comparable
	bytes() int
}

// A cache keeps the values last used, up to a total size, and makes each only once at a time.
type cache[T sized] struct {
	mu     sync.Mutex
	values *simplelru.LRU[string, T]
	making map[string]chan struct{}
	size   int
	limit  int
}

func newCache[T sized](limit int) *cache[T] {
	c := &cache[T]{making: map[string]chan struct{}{}, limit: limit}
	// The only error is for a size that is not positive.
	c.values, _ = simplelru.NewLRU(math.MaxInt, func(_ string, value T) { c.size -= value.bytes() })
	return c
}

// get returns the value under a key, unless it is stale, or else the one that build makes. If the
// caller that is building gives up, the next one takes over.
func (c *cache[T]) get(ctx context.Context, key string, stale T, build func() (T, error)) (T, error) {
	for {
		c.mu.Lock()
		if value, ok := c.values.Get(key); ok && value != stale {
			c.mu.Unlock()
			return value, nil
		}
		done, busy := c.making[key]
		if !busy {
			c.making[key] = make(chan struct{})
			c.mu.Unlock()
			return c.build(key, build)
		}
		c.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			var none T
			return none, ctx.Err()
		}
	}
}

func (c *cache[T]) build(key string, build func() (T, error)) (value T, err error) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.making[key])
		delete(c.making, key)
		if err != nil {
			return
		}
		c.values.Remove(key)
		c.values.Add(key, value)
		for c.size += value.bytes(); c.size > c.limit && c.values.Len() > 1; {
			c.values.RemoveOldest()
		}
	}()
	return build()
}
