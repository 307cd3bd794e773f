package workshop

import (
	"context"
	"slices"
	"sync"
	"time"
)

// idleFor is how long a workshop waits for another job. It is far shorter than the time for which
// the store keeps a layer that was mounted.
const idleFor = time.Minute

// A Pool keeps wiped workshops between jobs. Its caller bounds how many are in use at once.
type Pool struct {
	mostIdle int

	mutex sync.Mutex
	// idle has the most recently used workshop last.
	idle     []*Workshop
	timers   map[*Workshop]*time.Timer
	retiring sync.WaitGroup
}

// NewPool returns a pool for at most slots jobs at once.
func NewPool(slots int) *Pool {
	// A build and the runs of what it built have different limits, and alternate.
	return &Pool{mostIdle: 3*slots + 2, timers: map[*Workshop]*time.Timer{}}
}

// Take returns an empty workshop, which must be handed to Return.
func (p *Pool) Take(ctx context.Context, equipment *Equipment, spec Spec) (*Workshop, error) {
	for {
		p.mutex.Lock()
		w := p.remove(fits(equipment, spec))
		p.mutex.Unlock()
		if w == nil {
			return start(ctx, equipment, spec)
		}
		// It may have died while it waited.
		if w.wipe() {
			return w, nil
		}
		w.Destroy()
	}
}

// Prepare starts a workshop for a job that is about to come, unless one waits already. Take tells of any failure.
func (p *Pool) Prepare(ctx context.Context, equipment *Equipment, spec Spec) {
	p.mutex.Lock()
	isWaiting := slices.ContainsFunc(p.idle, fits(equipment, spec))
	p.mutex.Unlock()
	if isWaiting {
		return
	}
	if w, err := start(ctx, equipment, spec); err == nil {
		p.Return(w)
	}
}

func fits(equipment *Equipment, spec Spec) func(*Workshop) bool {
	return func(w *Workshop) bool {
		return w.equipment == equipment && w.spec.Shape == spec.Shape && w.spec.Output == spec.Output && slices.Equal(w.spec.Mounts, spec.Mounts)
	}
}

// Return wipes a workshop for the next job, or destroys it.
func (p *Pool) Return(w *Workshop) {
	isClean := w.wipe()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !isClean {
		p.retiring.Go(w.Destroy)
		return
	}
	p.idle = append(p.idle, w)
	p.timers[w] = time.AfterFunc(idleFor, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.retire(w)
	})
	if len(p.idle) > p.mostIdle {
		p.retire(p.idle[0])
	}
}

func (p *Pool) remove(fits func(*Workshop) bool) *Workshop {
	for i, w := range slices.Backward(p.idle) {
		if fits(w) {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.timers[w].Stop()
			delete(p.timers, w)
			return w
		}
	}
	return nil
}

func (p *Pool) retire(w *Workshop) {
	if p.remove(func(other *Workshop) bool { return other == w }) != nil {
		p.retiring.Go(w.Destroy)
	}
}

// Close destroys every workshop. None may be in use.
func (p *Pool) Close() {
	p.mutex.Lock()
	for len(p.idle) > 0 {
		p.retire(p.idle[0])
	}
	p.mutex.Unlock()
	p.retiring.Wait()
}
