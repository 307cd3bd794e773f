package engine

import (
	"context"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

// Child is the step that works another run to completion, within this run's budget. If the child
// stops short, Child returns the cause beside the child's id, and a later call resumes it.
func (r *Run) Child(ctx context.Context, key string, submission Submission) (*orchestratorv1.Run, error) {
	e := r.engine
	submission.OwnTests = r.created.GetOwnTests()
	request, err := e.creation(submission, r.created.GetCaller(), r.Rules(), corev1.RunState_RUN_STATE_QUEUED)
	if err != nil {
		return nil, err
	}
	request.ParentId, request.IdempotencyKey = r.id, "child/"+r.id+"/"+key
	created, err := r.createChild(ctx, request)
	if err != nil {
		return nil, err
	}
	entry := created
	if !r.Done(key) {
		if entry, err = r.workChild(ctx, key, entry); err != nil {
			return &orchestratorv1.Run{Id: created.GetId()}, err
		}
	}
	var child *orchestratorv1.Run
	err = e.retry(ctx, func() (err error) {
		child, _, err = e.describe(ctx, entry)
		return err
	})
	return child, err
}

// createChild creates a child, or finds it. One that was cancelled on its own is replaced, so that its parent can still complete.
func (r *Run) createChild(ctx context.Context, request *evidencev1.CreateRunRequest) (*evidencev1.Run, error) {
	for {
		var created *evidencev1.CreateRunResponse
		err := r.Retry(ctx, func() (err error) {
			created, err = r.Evidence.CreateRun(ctx, request)
			return err
		})
		if err != nil || created.GetRun().GetStatus().GetState() != corev1.RunState_RUN_STATE_CANCELLED {
			return created.GetRun(), err
		}
		request.IdempotencyKey = "child/" + r.id + "/in-place-of/" + created.GetRun().GetId()
	}
}

func (r *Run) workChild(ctx context.Context, key string, entry *evidencev1.Run) (*evidencev1.Run, error) {
	child, err := r.engine.load(ctx, entry.GetId())
	if err != nil {
		return nil, err
	}
	r.adopt(child)
	if entry.GetStatus().GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		ctx, done := r.engine.interruptible(rpc.WithRunID(ctx, child.id), child.id)
		defer done(nil)
		if entry, err = r.engine.attempt(ctx, child, r.id); err != nil {
			return nil, err
		}
	}
	used := child.meter.reading()
	completed := &orchestratorv1.ChildCompleted{
		RunId: child.id, Head: entry.GetHead(), Usage: used.GetUsage(), AnsweringModels: r.models.known(), CostUnknown: used.GetCostUnknown(),
	}
	if r.Rules() >= rules.Second {
		completed.Seconds = used.GetSeconds()
	}
	return entry, r.Record(ctx, key, completed)
}

// adopt puts a child's past and future use on this run's meter, once.
func (r *Run) adopt(child *Run) {
	r.mu.Lock()
	counted := r.charged[child.id]
	r.charged[child.id] = true
	r.mu.Unlock()
	if !counted {
		r.meter.charge(child.Usage())
	}
	r.models.learn(child.models.known())
	child.meter.parent, child.models = r.meter, r.models
}
