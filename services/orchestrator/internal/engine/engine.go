// Package engine makes flows durable. A flow is a plain function made of keyed steps; the engine
// records each step, retries it, charges the budget, and skips it when the run is taken up again.
package engine

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// Clients are the services that flows compose.
type Clients struct {
	Evidence  evidencev1.EvidenceServiceClient
	Generator generatorv1.GeneratorServiceClient
	Judge     judgev1.JudgeServiceClient
	Verifier  verifierv1.VerifierServiceClient
	Tasks     verifierv1.TaskServiceClient
	Projects  verifierv1.ProjectServiceClient
	Patches   judgev1.PatchServiceClient
}

// Queue hands runs to Engine.Work, in this process or in another replica.
type Queue interface {
	// Name is recorded with each run, so that a sweep finds the queue's own.
	Name() string
	// Admit opens the queue, and refuses when it is full.
	Admit(ctx context.Context) error
	// Enqueue is idempotent for a run at one point of its record.
	Enqueue(ctx context.Context, runID string, eventCount int32) error
}

// Config sets how an engine behaves.
type Config struct {
	// Version is recorded with every run.
	Version string
	// OneOff marks an engine that ends with its command. Nobody would take up its runs, so it
	// pauses them when it is interrupted.
	OneOff bool
	// RetryFor is how long a step is retried while a service is out of reach.
	RetryFor time.Duration
}

// Engine starts, works and shows runs.
type Engine struct {
	Clients
	config Config
	queue  Queue
	log    *zap.Logger
	flows  map[protoreflect.FullName]func(context.Context, *Run, proto.Message) (Outcome, error)
	active sync.Map // run id → context.CancelCauseFunc, for the runs being worked here
}

// New returns an engine with no flows.
func New(config Config, clients Clients, queue Queue, log *zap.Logger) *Engine {
	return &Engine{
		Clients: clients,
		config:  config,
		queue:   queue,
		log:     log,
		flows:   map[protoreflect.FullName]func(context.Context, *Run, proto.Message) (Outcome, error){},
	}
}

// Submission describes a run to create.
type Submission struct {
	Kind    string
	Subject string
	// Spec is frozen in the record, and its type picks the flow. Any caller may read it, so it
	// holds references to private suites, not their content.
	Spec    proto.Message
	Options *orchestratorv1.RunOptions
	// OwnTests says that the caller supplied the run's private tests, and may see their detail.
	OwnTests bool
}

// Outcome is how a flow completed. A flow that can't complete returns an error instead.
type Outcome struct {
	Result      proto.Message
	Verdict     corev1.Verdict
	FailureKind corev1.FailureKind
	Message     string
	Assurance   string
	Caveats     []string
}

// RestingOn returns the outcome with the assurance and the caveats of the execution that decided it.
func (o Outcome) RestingOn(execution *corev1.Execution) Outcome {
	o.Assurance, o.Caveats = execution.GetAssurance(), execution.GetCaveats()
	if o.Assurance == outcome.Guarded {
		o.Message += " (guarded)"
	}
	return o
}

// Define makes flow the function that works runs whose spec is an S. A flow may be called many
// times for one run, so it does all its work through steps. Call Define before any run starts.
func Define[S proto.Message](e *Engine, flow func(context.Context, *Run, S) (Outcome, error)) {
	var spec S
	e.flows[proto.MessageName(spec)] = func(ctx context.Context, run *Run, spec proto.Message) (Outcome, error) {
		return flow(ctx, run, spec.(S))
	}
}
