package engine

import (
	"cmp"
	"context"
	"slices"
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
	// withoutLost is the choice made when the run was created or last resumed.
	withoutLost bool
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
func (r *Run) Rules() rules.Version { return RulesOf(r.created) }

// RulesOf returns the version of the rules that a run's first event names.
func RulesOf(created *orchestratorv1.RunCreated) rules.Version {
	return cmp.Or(rules.Version(created.GetRulesVersion()), rules.First)
}

// Budget returns the run's own budget, which may be nil.
func (r *Run) Budget() *orchestratorv1.Budget { return r.meter.budget }

// Usage returns what the run and its children have used so far.
func (r *Run) Usage() *corev1.Usage { return r.meter.usage() }

// Seconds returns the run's working time, over all its attempts.
func (r *Run) Seconds() float64 {
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	return r.meter.seconds()
}

// FinishesWithoutLost reports whether the user chose to have the run complete without what system failures cost.
func (r *Run) FinishesWithoutLost() bool { return r.withoutLost }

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
		typeName(&orchestratorv1.ModelCall{}), typeName(&orchestratorv1.ChildCompleted{}),
		typeName(&orchestratorv1.Verification{}), typeName(&orchestratorv1.ArtifactEvaluation{}), typeName(&orchestratorv1.ProjectTested{}):
	default:
		return nil
	}
	payload, err := Decode(event)
	r.note(event.GetTime().AsTime(), payload)
	switch payload := payload.(type) {
	case *orchestratorv1.RunCreated:
		r.created, r.meter.budget, r.withoutLost = payload, payload.GetBudget(), payload.GetFinishWithoutLost()
		r.meter.byRecord = r.Rules() >= rules.Second
	case *orchestratorv1.RunResumed:
		r.withoutLost = payload.GetFinishWithoutLost()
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

// append writes one event, after any that are buffered. The write outlives ctx's cancellation, so that
// work which has been paid for reaches the record.
func (r *Run) append(ctx context.Context, key string, payload proto.Message, status *corev1.RunStatus) (*evidencev1.AppendResponse, error) {
	event, err := newEvent(key, payload, status)
	if err != nil {
		return nil, err
	}
	response, err := r.write(ctx, event)
	if err == nil && !slices.ContainsFunc(response.GetExisting(), func(e *evidencev1.Event) bool { return e.GetKey() == key }) {
		r.note(response.GetRun().GetUpdatedAt().AsTime(), payload)
	}
	return response, err
}

// note puts a recorded step's time on the meter, and whether its cost is known.
func (r *Run) note(ended time.Time, step proto.Message) {
	costUnknown := false
	switch step := step.(type) {
	case *orchestratorv1.ModelCall:
		costUnknown = r.Rules() >= rules.Second && !step.GetResponse().GetPriced()
	case *orchestratorv1.ChildCompleted:
		costUnknown = step.GetCostUnknown()
	}
	r.meter.note(ended, durationOf(step), costUnknown)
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
