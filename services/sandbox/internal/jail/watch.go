package jail

import (
	"context"
	"fmt"
	"io"
	"math"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

const (
	// mostWatchedBytes bounds the report of a watched cell, none of which is kept.
	mostWatchedBytes = math.MaxInt32
	mostUnsentBytes  = 1 << 20
)

// A Watcher follows a cell that runs alone, and may stop it.
type Watcher struct {
	// Send is given the cell's progress.
	Send func(*sandboxv1.WatchResponse) error
	// Stop is done once the cell is to be stopped.
	Stop context.Context

	unsent  []byte
	hasSent bool
}

func (w *Watcher) take(report []byte) error {
	if w.unsent = append(w.unsent, report...); len(w.unsent) < mostUnsentBytes {
		return nil
	}
	return w.send(&sandboxv1.WatchResponse{})
}

func (w *Watcher) progress(data []byte) error {
	if w == nil || len(data) != progressBytes {
		return fmt.Errorf("progress of %d bytes that was not asked for", len(data))
	}
	return w.send(&sandboxv1.WatchResponse{
		CpuSeconds: math.Float64frombits(order.Uint64(data)), WallSeconds: math.Float64frombits(order.Uint64(data[8:])),
	})
}

func (w *Watcher) send(response *sandboxv1.WatchResponse) error {
	response.Report, w.unsent, w.hasSent = w.unsent, nil, true
	return w.Send(response)
}

// End sends the last response.
func (w *Watcher) End(run *sandboxv1.RunResponse) error {
	return w.send(&sandboxv1.WatchResponse{Result: run.GetMain(), Isolation: run.GetIsolation()})
}

// passOnStop tells the parent once the cell is to be stopped. After release it says nothing more.
func (w *Watcher) passOnStop(parent io.Writer) (release func()) {
	said := make(chan struct{})
	cancel := context.AfterFunc(w.Stop, func() {
		defer close(said)
		// If the parent has gone, reading its answer tells why.
		_, _ = parent.Write([]byte{sayStop})
	})
	return func() {
		if !cancel() {
			<-said
		}
	}
}
