package jail

import (
	"context"
	"errors"
	"slices"
	"sync"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// A Pool keeps pairs warm between runs. Its caller bounds how many runs go at once.
type Pool struct {
	backend  Backend
	mostIdle int
	lanes    *lanes

	mutex sync.Mutex
	// idle has the most recently used pair last.
	idle     []*Pair
	retiring sync.WaitGroup
}

// NewPool returns a pool for at most slots runs at once.
func NewPool(backend Backend, slots int) *Pool {
	// Runs of a few kinds often alternate, such as tasks with and without packages, and the cells that plan them.
	return &Pool{backend: backend, mostIdle: 5*slots + 2, lanes: &lanes{busy: make([]bool, slots)}}
}

// Run does some work on a pair that fits the spec. The shape of a jail that the work leaves idle matters only to a new pair.
func (p *Pool) Run(ctx context.Context, spec Spec, work Work) (*sandboxv1.RunResponse, Greeting, error) {
	pair := p.take(spec, work)
	for {
		wasWarm := pair != nil
		if !wasWarm {
			var err error
			if pair, err = startPair(ctx, p.backend, spec); err != nil {
				return nil, Greeting{}, err
			}
		}
		pair.lane = p.lanes.enter(pair.lane)
		response, err := pair.run(ctx, work)
		p.lanes.leave(pair.lane)
		greeting := pair.Greeting
		p.put(pair)
		if err == nil || !wasWarm || ctx.Err() != nil || errors.Is(err, ErrUnknownProgram) || (work.Watcher != nil && work.Watcher.hasSent) {
			return response, greeting, err
		}
		// A warm pair may have died while it waited. A cell changes nothing outside its jail, so
		// running it again is safe.
		pair = nil
	}
}

func (p *Pool) take(spec Spec, work Work) *Pair {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, pair := range slices.Backward(p.idle) {
		if work.Watcher != nil {
			spec.Main = pair.spec.Main
		} else if work.Peer == nil {
			spec.Peer = pair.spec.Peer
		}
		if pair.spec == spec {
			p.idle = slices.Delete(p.idle, i, i+1)
			return pair
		}
	}
	return nil
}

func (p *Pool) put(pair *Pair) {
	if pair.needsRestart {
		pair.destroy()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, pair)
	if len(p.idle) > p.mostIdle {
		p.retiring.Go(p.idle[0].destroy)
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// Close destroys every pair. No run may be in progress.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, pair := range p.idle {
		p.retiring.Go(pair.destroy)
	}
	p.idle = nil
	p.retiring.Wait()
}
