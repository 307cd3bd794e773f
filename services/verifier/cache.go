package verifier

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const planCacheBytes = 64 << 20

// planCache keeps the plans last used, up to a total size, and makes each only once at a time.
type planCache struct {
	mu     sync.Mutex
	plans  *simplelru.LRU[string, *plan]
	making map[string]chan struct{}
	size   int
	limit  int
}

func newPlanCache(limit int) *planCache {
	c := &planCache{making: map[string]chan struct{}{}, limit: limit}
	// The only error is for a size that is not positive.
	c.plans, _ = simplelru.NewLRU(math.MaxInt, func(_ string, p *plan) { c.size -= p.size })
	return c
}

// get returns the plan under a key, unless it is stale, or else the one that build makes. If the
// caller that is building gives up, the next one takes over.
func (c *planCache) get(ctx context.Context, key string, stale *plan, build func() (*plan, error)) (*plan, error) {
	for {
		c.mu.Lock()
		if p, ok := c.plans.Get(key); ok && p != stale {
			c.mu.Unlock()
			return p, nil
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
			return nil, ctx.Err()
		}
	}
}

func (c *planCache) build(key string, build func() (*plan, error)) (p *plan, err error) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.making[key])
		delete(c.making, key)
		if p == nil {
			return
		}
		c.plans.Remove(key)
		c.plans.Add(key, p)
		for c.size += p.size; c.size > c.limit && c.plans.Len() > 1; {
			c.plans.RemoveOldest()
		}
	}()
	return build()
}
