package engine

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rules"
)

// Run is a run while a flow works it. Its methods may be called side by side.
type Run struct {
	Clients
	engine  *Engine
	id      string
	created *orchestratorv1.RunCreated
	meter   *meter
	models  *modelWatch
	// leaseOwner fences the writes of a worker that has lost the run. It is empty where no lease is needed.
	leaseOwner string
	// attempts counts the times that the run was taken up before this one.
	attempts int
	// earlier is the record as it stood then. It does not change afterwards.
	earlier []*evidencev1.Event
	byKey   map[string]*evidencev1.Event
	// replay is set while an audit works the flow again over its record.
	replay *replay

	mu       sync.Mutex
	buffered []*evidencev1.NewEvent
	// charged holds the children whose recorded use is already on this run's meter.
	charged map[string]bool
}

// ID returns the run's id.
func (r *Run) ID() string { return r.id }

// Rules returns the version of the rules by which the run is worked.
func (r *Run) Rules() rules.Version {
	return cmp.Or(rules.Version(r.created.GetRulesVersion()), rules.First)
}

// Budget returns the run's own budget, which may be nil.
func (r *Run) Budget() *orchestratorv1.Budget { return r.meter.budget }

// Usage returns what the run and its children have used so far.
func (r *Run) Usage() *corev1.Usage { return r.meter.usage() }

// Seconds returns how long the run has been running, over all its attempts.
func (r *Run) Seconds() float64 { return r.meter.seconds() }

func (e *Engine) newRun(id string, created *orchestratorv1.RunCreated) *Run {
	return &Run{
		Clients: e.Clients,
		engine:  e,
		id:      id,
		created: created,
		meter:   &meter{budget: created.GetBudget(), since: time.Now()},
		models:  &modelWatch{},
		byKey:   map[string]*evidencev1.Event{},
		charged: map[string]bool{},
	}
}

// load derives a run's state from its record.
func (e *Engine) load(ctx context.Context, id string) (*Run, error) {
	var run *Run
	err := e.retry(ctx, func() error {
		run = e.newRun(id, nil)
		return e.ReadEvents(ctx, &evidencev1.ReadEventsRequest{RunId: id}, run.absorb)
	})
	run.meter.before = runningTime(run.earlier)
	return run, err
}

func (r *Run) absorb(event *evidencev1.Event) error {
	r.earlier = append(r.earlier, event)
	r.byKey[event.GetKey()] = event
	switch event.GetType() {
	case typeName(&orchestratorv1.RunCreated{}), typeName(&orchestratorv1.RunResumed{}), typeName(&orchestratorv1.RunBegan{}),
		typeName(&orchestratorv1.ModelCall{}), typeName(&orchestratorv1.ChildCompleted{}):
	default:
		return nil
	}
	payload, err := Decode(event)
	switch payload := payload.(type) {
	case *orchestratorv1.RunCreated:
		r.created, r.meter.budget = payload, payload.GetBudget()
	case *orchestratorv1.RunResumed:
		if payload.GetBudget() != nil {
			r.meter.budget = payload.GetBudget()
		}
	case *orchestratorv1.RunBegan:
		r.attempts++
	case *orchestratorv1.ModelCall:
		r.meter.charge(payload.GetResponse().GetUsage())
		if !isSetAside(event.GetKey()) {
			r.models.learn(map[string]string{modelSlot(payload): payload.GetResponse().GetAnsweringModel()})
		}
	case *orchestratorv1.ChildCompleted:
		r.meter.charge(payload.GetUsage())
		r.charged[payload.GetRunId()] = true
		r.models.learn(payload.GetAnsweringModels())
	}
	return err
}

// runningTime sums the spans in which a worker had the run. A span that a kill cut short ends
// with its last event.
func runningTime(events []*evidencev1.Event) time.Duration {
	var total time.Duration
	running := false
	for i, event := range events {
		state := event.GetStatus().GetState()
		if running && state != corev1.RunState_RUN_STATE_RUNNING && state != corev1.RunState_RUN_STATE_QUEUED {
			total += event.GetTime().AsTime().Sub(events[i-1].GetTime().AsTime())
		}
		if state != corev1.RunState_RUN_STATE_UNSPECIFIED {
			running = state == corev1.RunState_RUN_STATE_RUNNING
		}
	}
	return total
}

// append writes one event, after any that are buffered. The write outlives ctx's cancellation, so that
// work which has been paid for reaches the record.
func (r *Run) append(ctx context.Context, key string, payload proto.Message, status *corev1.RunStatus) (*evidencev1.AppendResponse, error) {
	event, err := newEvent(key, payload, status)
	if err != nil {
		return nil, err
	}
	return r.write(ctx, event)
}

func (r *Run) write(ctx context.Context, events ...*evidencev1.NewEvent) (*evidencev1.AppendResponse, error) {
	r.mu.Lock()
	request := &evidencev1.AppendRequest{RunId: r.id, LeaseOwner: r.leaseOwner, Events: append(r.buffered, events...)}
	r.buffered = nil
	r.mu.Unlock()

	var response *evidencev1.AppendResponse
	err := r.engine.retry(ctx, func() (err error) {
		response, err = r.Evidence.Append(context.WithoutCancel(ctx), request)
		return err
	})
	return response, err
}
