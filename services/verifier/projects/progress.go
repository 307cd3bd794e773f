package projects

import (
	"sync/atomic"
	"time"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// A reporter sends the latest progress a few times a second, so that a test which hangs is the one that is named.
type reporter struct {
	latest     atomic.Pointer[verifierv1.TestProjectResponse]
	quit, done chan struct{}
}

func (r *run) reportProgress() *reporter {
	p := &reporter{quit: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		for tick := time.Tick(progressEvery); ; {
			select {
			case <-p.quit:
				return
			case <-tick:
				if latest := p.latest.Swap(nil); latest != nil {
					r.progress(latest)
				}
			}
		}
	}()
	return p
}

func (p *reporter) update(r *results) {
	p.latest.Store(&verifierv1.TestProjectResponse{Activity: r.latest, Done: int32(r.done), Total: int32(r.listed)})
}

func (p *reporter) stop() {
	close(p.quit)
	<-p.done
}
