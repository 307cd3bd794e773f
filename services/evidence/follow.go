package evidence

import (
	"cmp"
	"math"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence/internal/store"
)

// Other processes' appends are found by asking, less often the longer a run stays quiet.
const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 250 * time.Millisecond
)

type eventStream = grpc.ServerStreamingServer[evidencev1.ReadEventsResponse]

// ReadEvents implements EvidenceService.
func (s *Server) ReadEvents(req *evidencev1.ReadEventsRequest, stream eventStream) error {
	ctx := stream.Context()
	run, err := s.store.Run(ctx, req.GetRunId())
	if err != nil {
		return err
	}
	woken, leave := s.followers.join(run.GetId())
	defer leave()
	span := store.Span{
		RunID: run.GetId(), After: req.GetAfterSeq(), Types: req.GetTypes(), Keys: req.GetKeys(),
		Limit: int(cmp.Or(req.GetLimit(), math.MaxInt32)),
	}
	for poll := firstPoll; ; poll = min(2*poll, slowestPoll) {
		// The count and the state come from one row, so the event that set the state is sent before
		// the state can end the stream.
		if span.Through = run.GetEventCount(); span.After < span.Through {
			if err := s.send(stream, &span); err != nil {
				return err
			}
			poll = firstPoll
		}
		if !req.GetFollow() || span.Limit == 0 || !active(run) {
			return nil
		}
		select {
		case <-woken:
		case <-time.After(poll):
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
		if run, err = s.store.Run(ctx, run.GetId()); err != nil {
			return err
		}
	}
}

// send sends the events of a span, and moves the span past them.
func (s *Server) send(stream eventStream, span *store.Span) error {
	for span.After < span.Through && span.Limit > 0 {
		page, err := s.store.Events(stream.Context(), *span)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			span.After = span.Through
			return nil
		}
		span.After, span.Limit = page[len(page)-1].GetSeq(), span.Limit-len(page)
		if err := stream.Send(&evidencev1.ReadEventsResponse{Events: page}); err != nil {
			return err
		}
	}
	return nil
}

func active(run *evidencev1.Run) bool {
	state := run.GetStatus().GetState()
	return state == corev1.RunState_RUN_STATE_QUEUED || state == corev1.RunState_RUN_STATE_RUNNING
}

// followers are the streams in this process that wait for a run's next event.
type followers struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
}

// join returns a channel that has a signal after each append to a run. It starts with one, for an
// append that came between the caller's look at the run and this call.
func (f *followers) join(runID string) (woken <-chan struct{}, leave func()) {
	signal := make(chan struct{}, 1)
	signal <- struct{}{}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byRun == nil {
		f.byRun = map[string]map[chan struct{}]bool{}
	}
	if f.byRun[runID] == nil {
		f.byRun[runID] = map[chan struct{}]bool{}
	}
	f.byRun[runID][signal] = true
	return signal, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(f.byRun[runID], signal); len(f.byRun[runID]) == 0 {
			delete(f.byRun, runID)
		}
	}
}

func (f *followers) wake(runID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for signal := range f.byRun[runID] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
