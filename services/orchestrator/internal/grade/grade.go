// Package grade takes answers that exist already through extraction and execution, many to a run.
// Their events are written in batches, since a commit for each would cost more than its execution.
package grade

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// MaxAnswerBytes bounds an answer's text, leaving room in a candidate for the task's starter.
const MaxAnswerBytes = 2 << 20

// flushEvery is how often events are written while they keep coming.
const flushEvery = 100 * time.Millisecond

// ErrUnrecorded marks a failure to write the record. Other answers' events went with it, so the run can't go on.
var ErrUnrecorded = errors.New("writing the record")

// Form says how an answer's text becomes code.
type Form int

// The forms of an answer.
const (
	Module     Form = iota // the code itself
	Completion             // what follows the task's starter
	Reply                  // a model's words, with code somewhere in them
)

// Answer is a sample or a rollout.
type Answer struct {
	Form Form
	Text string
}

// Digest is equal for identical answers within one scope, such as a task.
func (a Answer) Digest(scope string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d %q %s", a.Form, scope, a.Text))
}

// Run is a run that grades answers.
type Run struct {
	*engine.Run
	// Slots is the most that it asks of the sandbox at once.
	Slots int
	free  *semaphore.Weighted

	// flushing guards flushed, which is when the buffered events were last written.
	flushing sync.Mutex
	flushed  time.Time
}

// NewRun wraps a run. With zero slots it takes enough that the sandbox has the next answer at hand,
// and few enough that other callers do not wait behind them.
func NewRun(run *engine.Run, slots int) *Run {
	slots = cmp.Or(slots, max(4, 2*runtime.GOMAXPROCS(0)))
	return &Run{Run: run, Slots: slots, free: semaphore.NewWeighted(int64(slots)), flushed: time.Now()}
}

// inSlot retries a call that needs the sandbox. It holds no slot between attempts, so that in an
// outage all waiting answers give up together.
func (r *Run) inSlot(ctx context.Context, call func() error) error {
	return r.Retry(ctx, func() error {
		if err := r.free.Acquire(ctx, 1); err != nil {
			return err
		}
		defer r.free.Release(1)
		return call()
	})
}

// PutSuite checks and stores a suite.
func (r *Run) PutSuite(ctx context.Context, request *verifierv1.PutSuiteRequest) (*corev1.SuiteRef, error) {
	var stored *verifierv1.PutSuiteResponse
	err := r.inSlot(ctx, func() (err error) {
		stored, err = r.Verifier.PutSuite(ctx, request)
		return err
	})
	return stored.GetSuite(), err
}

// Candidate returns an answer's code under the given id, or else why a reply has none.
func (r *Run) Candidate(ctx context.Context, id string, task *corev1.Task, answer Answer) (*corev1.Candidate, *generatorv1.ProtocolFailure, error) {
	if answer.Form == Module {
		return &corev1.Candidate{Id: id, Code: answer.Text}, nil, nil
	}
	if answer.Form == Completion {
		return &corev1.Candidate{Id: id, Code: task.GetStarter() + answer.Text}, nil, nil
	}
	request := &generatorv1.ExtractRequest{RulesVersion: int32(r.Rules()), Replies: []*generatorv1.RawReply{{
		Task: &corev1.Task{Kind: task.GetKind(), Starter: task.GetStarter(), EntryPoint: task.GetEntryPoint(), Language: task.GetLanguage()},
		Text: answer.Text,
	}}}
	var response *generatorv1.ExtractResponse
	if err := r.Retry(ctx, func() (err error) {
		response, err = r.Generator.Extract(ctx, request)
		return err
	}); err != nil {
		return nil, nil, err
	}
	extraction := response.GetExtractions()[0]
	event := &orchestratorv1.ReplyExtracted{CandidateId: id, Reply: answer.Text, Failure: extraction.GetFailure()}
	return &corev1.Candidate{Id: id, Code: extraction.GetCode()}, extraction.GetFailure(), r.Record(ctx, id+"/extract", event)
}

// Test runs a candidate against one suite, unless an earlier attempt at the run has.
func (r *Run) Test(ctx context.Context, candidate *corev1.Candidate, suite *corev1.SuiteRef, options *verifierv1.VerifyOptions) (*corev1.Execution, error) {
	executions, err := r.TestAll(ctx, suite.GetName(), candidate, []*corev1.SuiteRef{suite}, options)
	if err != nil {
		return nil, err
	}
	return executions[0], nil
}

// TestAll is Test for several suites, as one step with a name of its own. It returns at least one execution.
func (r *Run) TestAll(ctx context.Context, name string, candidate *corev1.Candidate, suites []*corev1.SuiteRef, options *verifierv1.VerifyOptions) ([]*corev1.Execution, error) {
	key := candidate.GetId() + "/" + name
	if earlier, err := engine.Earlier[*orchestratorv1.Verification](r.Run, key); err != nil || len(earlier.GetExecutions()) > 0 {
		return earlier.GetExecutions(), err
	}
	request := &verifierv1.VerifyRequest{Candidates: []*corev1.Candidate{candidate}, Options: options}
	for _, suite := range suites {
		request.SuiteRefs = append(request.SuiteRefs, suite.GetRef())
	}
	var verification *orchestratorv1.Verification
	if err := r.inSlot(ctx, func() (err error) {
		verification, err = r.Execute(ctx, request)
		return err
	}); err != nil {
		return nil, err
	}
	if len(verification.GetExecutions()) == 0 {
		return nil, errors.New("the Verifier returned no execution")
	}
	return verification.GetExecutions(), r.Record(ctx, key, verification)
}

// Record adds an event to the run's next batch.
func (r *Run) Record(ctx context.Context, key string, payload proto.Message) error {
	if err := r.Buffer(ctx, key, payload); err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	if !r.flushing.TryLock() {
		return nil
	}
	defer r.flushing.Unlock()
	if time.Since(r.flushed) < flushEvery {
		return nil
	}
	return r.flush(ctx)
}

// Flush writes the batch now.
func (r *Run) Flush(ctx context.Context) error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	return r.flush(ctx)
}

func (r *Run) flush(ctx context.Context) error {
	if err := r.WriteBuffered(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	r.flushed = time.Now()
	return nil
}

// FailureKind says whose fault a verdict on an execution is. An unverified one is nobody's.
func FailureKind(verdict corev1.Verdict) corev1.FailureKind {
	if verdict == corev1.Verdict_VERDICT_REJECTED {
		return corev1.FailureKind_FAILURE_KIND_CANDIDATE
	}
	return corev1.FailureKind_FAILURE_KIND_UNSPECIFIED
}
