package sandbox

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// shares hands out the slots. A free one goes to the caller who holds the fewest, and among that
// caller's runs to the one that holds the fewest. Equals take turns.
//
// One spare slot goes only to a caller who holds none while others hold them all. A check is several
// cells, one after another, and would otherwise wait for a slow sample before each.
type shares struct {
	// mostWaiting is for each caller, so that a flood fills no one else's queue.
	mostWaiting int

	mu         sync.Mutex
	free       int
	spareTaken bool
	callers    party
	turns      uint64
}

// party is a caller, or one of a caller's runs.
type party struct {
	held, waiting int
	// lastTurn is when it was last given a slot.
	lastTurn uint64
	// A caller has members, and a run has a queue.
	members map[string]*party
	queue   []*claim
}

// claim is a slot that is held or waited for.
type claim struct {
	caller, run string
	granted     chan struct{}
	isSpare     bool
}

func newShares(slots, mostWaiting int) *shares { return &shares{free: slots, mostWaiting: mostWaiting} }

func (p *party) member(name string) *party {
	if p.members == nil {
		p.members = map[string]*party{}
	}
	if p.members[name] == nil {
		p.members[name] = &party{}
	}
	return p.members[name]
}

// neediest returns the waiting member that holds the fewest slots, or nil.
func (p *party) neediest() (best *party) {
	for _, m := range p.members {
		if m.waiting > 0 && (best == nil || m.held < best.held || m.held == best.held && m.lastTurn < best.lastTurn) {
			best = m
		}
	}
	return best
}

// count changes what a claim's caller and run hold and wait for, and forgets them once that is nothing.
func (s *shares) count(c *claim, held, waiting int) {
	parent := &s.callers
	for _, name := range []string{c.caller, c.run} {
		p := parent.member(name)
		if p.held+p.waiting == 0 || held > 0 {
			s.turns++
			p.lastTurn = s.turns
		}
		if p.held, p.waiting = p.held+held, p.waiting+waiting; p.held+p.waiting == 0 {
			delete(parent.members, name)
		}
		parent = p
	}
}

func (s *shares) acquire(ctx context.Context, caller, run string) (*claim, error) {
	c := &claim{caller: caller, run: run, granted: make(chan struct{})}
	s.mu.Lock()
	if s.callers.member(caller).waiting >= s.mostWaiting {
		s.mu.Unlock()
		return nil, status.Errorf(codes.ResourceExhausted, "the sandbox has %d runs waiting; try again in a few seconds", s.mostWaiting)
	}
	s.count(c, 0, 1)
	own := s.callers.member(caller).member(run)
	own.queue = append(own.queue, c)
	s.grant()
	s.mu.Unlock()

	select {
	case <-c.granted:
		return c, nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	at := slices.Index(own.queue, c)
	if at >= 0 {
		own.queue = slices.Delete(own.queue, at, at+1)
		s.count(c, 0, -1)
	}
	s.mu.Unlock()
	if at < 0 {
		s.release(c)
	}
	return nil, ctx.Err()
}

func (s *shares) release(c *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count(c, -1, 0); c.isSpare {
		s.spareTaken = false
	} else {
		s.free++
	}
	s.grant()
}

// grant gives out every slot that can be given.
func (s *shares) grant() {
	for caller := s.callers.neediest(); caller != nil && (s.free > 0 || !s.spareTaken && caller.held == 0); caller = s.callers.neediest() {
		run := caller.neediest()
		c := run.queue[0]
		run.queue = run.queue[1:]
		if c.isSpare = s.free == 0; c.isSpare {
			s.spareTaken = true
		} else {
			s.free--
		}
		s.count(c, 1, -1)
		close(c.granted)
	}
}
