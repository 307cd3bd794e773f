package chat

import (
	"context"
	"slices"
	"sync"
	"time"
)

// limits are those of one pacer. Zero means none.
type limits struct{ requestsPerMinute, tokensPerMinute, concurrent int }

// pacers holds one pacer for each set of limits in use, so that callers with equal limits share an allowance.
type pacers struct {
	mu  sync.Mutex
	all map[limits]*pacer
}

// admit waits for the request's own limits and then the operator's. The caller must call settle
// with the tokens that the call used.
func (c *Client) admit(ctx context.Context, request Request, maxTokens int) (settle func(tokens int), err error) {
	// Providers count the cap as well as the prompt until the call ends.
	tokens := EstimateTokens(PromptBytes(request.Prompt)) + maxTokens
	operator := limits{c.endpoint.RequestsPerMinute, c.endpoint.TokensPerMinute, c.endpoint.ConcurrentCalls}
	own := limits{int(request.Pacing.GetRequestsPerMinute()), int(request.Pacing.GetTokensPerMinute()), int(request.Pacing.GetConcurrentCalls())}
	var settles []func(int)
	settle = func(tokens int) {
		for _, each := range settles {
			each(tokens)
		}
	}
	for _, l := range slices.Compact([]limits{own, operator}) {
		if l == (limits{}) {
			continue
		}
		each, err := c.pacers.admit(ctx, l, tokens)
		if err != nil {
			settle(0)
			return nil, err
		}
		settles = append(settles, each)
	}
	return settle, nil
}

func (ps *pacers) admit(ctx context.Context, l limits, tokens int) (func(int), error) {
	ps.mu.Lock()
	for other, p := range ps.all {
		if p.users == 0 && time.Since(p.lastUsed) > time.Minute {
			delete(ps.all, other)
		}
	}
	if ps.all == nil {
		ps.all = map[limits]*pacer{}
	}
	if ps.all[l] == nil {
		ps.all[l] = &pacer{limits: l, turn: make(chan struct{}, 1), settled: make(chan struct{}, 1)}
	}
	p := ps.all[l]
	p.users++
	ps.mu.Unlock()
	leave := func() {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		p.users, p.lastUsed = p.users-1, time.Now()
	}
	call, err := p.admit(ctx, tokens)
	if err != nil {
		leave()
		return nil, err
	}
	return func(used int) {
		p.settle(call, used)
		leave()
	}, nil
}

// pacer spaces requests evenly, and keeps the tokens of any minute within the limit.
type pacer struct {
	limits
	// users and lastUsed are guarded by the lock of pacers.
	users    int
	lastUsed time.Time
	// turn is held by the caller at the head of the queue, so that a large call is not overtaken for ever.
	turn    chan struct{}
	settled chan struct{}

	mu       sync.Mutex
	inFlight int
	next     time.Time
	window   []*spend
}

type spend struct {
	at     time.Time
	tokens int
}

func (p *pacer) admit(ctx context.Context, tokens int) (*spend, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		call, wait := p.try(tokens)
		if call != nil {
			return call, nil
		}
		select {
		case <-time.After(wait):
		case <-p.settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// try starts a call, or says how long to wait unless another call settles first.
func (p *pacer) try(tokens int) (*spend, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, spent := time.Now(), 0
	p.window = slices.DeleteFunc(p.window, func(s *spend) bool { return now.Sub(s.at) >= time.Minute })
	for _, s := range p.window {
		spent += s.tokens
	}
	switch {
	case p.concurrent > 0 && p.inFlight >= p.concurrent:
		return nil, time.Minute
	case now.Before(p.next):
		return nil, p.next.Sub(now)
	// A call larger than the whole allowance goes alone, and the endpoint decides.
	case spent > 0 && spent+tokens > p.tokensPerMinute:
		return nil, p.window[0].at.Add(time.Minute).Sub(now)
	}
	call := &spend{now, tokens}
	if p.inFlight++; p.requestsPerMinute > 0 {
		p.next = now.Add(time.Minute / time.Duration(p.requestsPerMinute))
	}
	if p.tokensPerMinute > 0 {
		p.window = append(p.window, call)
	}
	return call, 0
}

func (p *pacer) settle(call *spend, tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight, call.tokens = p.inFlight-1, tokens
	select {
	case p.settled <- struct{}{}:
	default:
	}
}
