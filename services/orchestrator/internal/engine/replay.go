package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// errNotRepeated is the answer, in a replay, of a service that would have to run code or read a database.
var errNotRepeated = errors.New("a replay does not repeat this call")

// MissingStep says that a flow makes a step that its record lacks.
type MissingStep struct{ Key string }

func (m *MissingStep) Error() string { return fmt.Sprintf("the step %q is missing", m.Key) }

// replay is the record that a Run is worked over.
type replay struct {
	byKey map[string]*evidencev1.Event
	mu    sync.Mutex
	visit func(key string, derived proto.Message)
}

// Replay works a run's flow again over its record, and writes nothing. Replies and executions come
// from the record, and all that follows from them and from the frozen settings is derived again.
// visit gets each recorded step as it comes out now, or nil where that can't be told.
func (e *Engine) Replay(ctx context.Context, id string, events []*evidencev1.Event, visit func(key string, derived proto.Message)) (Outcome, error) {
	whole := e.newRun(id, nil)
	for _, event := range events {
		if err := whole.absorb(event); err != nil {
			return Outcome{}, err
		}
	}
	whole.meter.before = runningTime(events)

	// The run has no budget, or it would refuse calls that were made. A call that was not made is
	// put down to the budget if the whole run spent it.
	run := e.newRun(id, nil)
	run.created, run.replay = whole.created, &replay{byKey: whole.byKey, visit: visit}
	generator := recordedModel{GeneratorServiceClient: e.Generator, unrecorded: errNotRepeated}
	if limit := whole.meter.reached(); limit != "" {
		generator.unrecorded = &pause{cause: "the budget of " + limit + " is spent", spent: run.meter}
	}
	run.Clients = Clients{
		Judge:     e.Judge,
		Patches:   e.Patches,
		Evidence:  evidencev1.NewEvidenceServiceClient(recordedConn{}),
		Generator: generator,
		Verifier:  verifierv1.NewVerifierServiceClient(recordedConn{}),
		Tasks:     verifierv1.NewTaskServiceClient(recordedConn{}),
	}
	return e.runFlow(ctx, run)
}

// IsBookkeeping reports whether the engine wrote an event of its own accord, not as a step of the flow.
func IsBookkeeping(key string, payload proto.Message) bool {
	switch payload.(type) {
	case *orchestratorv1.RunCreated, *orchestratorv1.RunBegan, *orchestratorv1.RunResumed, *orchestratorv1.RunStopped:
		return true
	}
	return isSetAside(key)
}

type recordedKey struct{}

// replayStep does a step's work against its own recorded result, and returns that result.
func replayStep[T proto.Message](ctx context.Context, run *Run, key string, work func(context.Context) (T, error)) (recorded T, err error) {
	event, ok := run.replay.byKey[key]
	if !ok {
		if _, err = work(ctx); !run.OutOfBudget(err) {
			err = &MissingStep{Key: key}
		}
		return recorded, err
	}
	if recorded, err = decodeAs[T](event); err != nil {
		return recorded, err
	}
	switch derived, err := work(context.WithValue(ctx, recordedKey{}, recorded)); {
	case errors.Is(err, errNotRepeated):
		return recorded, run.replay.record(key, nil)
	case err != nil:
		return recorded, fmt.Errorf("the step %q: %w", key, err)
	default:
		return recorded, run.replay.record(key, derived)
	}
}

func (r *replay) record(key string, derived proto.Message) error {
	if r.byKey[key] == nil {
		return &MissingStep{Key: key}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.visit(key, derived)
	return nil
}

// recordedModel answers a step's model call from the step's record. The Generator's other RPCs need no model.
type recordedModel struct {
	generatorv1.GeneratorServiceClient
	// unrecorded is the answer to a call that the record lacks.
	unrecorded error
}

func (m recordedModel) Generate(ctx context.Context, _ *generatorv1.GenerateRequest, _ ...grpc.CallOption) (*generatorv1.GenerateResponse, error) {
	call, ok := ctx.Value(recordedKey{}).(*orchestratorv1.ModelCall)
	if !ok {
		return nil, m.unrecorded
	}
	return call.GetResponse(), nil
}

// recordedConn answers a step's call of Verify from the step's record, and repeats no other call.
type recordedConn struct{}

func (recordedConn) Invoke(context.Context, string, any, any, ...grpc.CallOption) error {
	return errNotRepeated
}

func (recordedConn) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	verification, ok := ctx.Value(recordedKey{}).(*orchestratorv1.Verification)
	if !ok || method != verifierv1.VerifierService_Verify_FullMethodName {
		return nil, errNotRepeated
	}
	return &recordedStream{executions: verification.GetExecutions()}, nil
}

// recordedStream has the methods that a generated client calls on a stream of replies.
type recordedStream struct {
	grpc.ClientStream
	executions []*corev1.Execution
}

func (*recordedStream) SendMsg(any) error { return nil }
func (*recordedStream) CloseSend() error  { return nil }

func (s *recordedStream) RecvMsg(reply any) error {
	if len(s.executions) == 0 {
		return io.EOF
	}
	reply.(*verifierv1.VerifyResponse).Execution, s.executions = s.executions[0], s.executions[1:]
	return nil
}
