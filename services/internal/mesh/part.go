package mesh

import (
	"context"
	"net/http"
	"reflect"

	"go.uber.org/zap"
	"google.golang.org/grpc"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/gateway"
	"github.com/assay/assay/services/internal/config"
)

// A part is a piece of a role, usually one gRPC service.
type part struct {
	role Role
	// build constructs the part and registers it on env. Every command runs it, so it opens nothing.
	build func(env *env) error
	// rest is the generated Register…Handler of a public service, which the Gateway calls.
	rest gateway.Routes
}

// parts lists every piece of every role.
func parts() []part {
	return []part{
		{role: Gateway, build: buildStudio},
		{role: Orchestrator, build: buildAudit, rest: orchestratorv1.RegisterAuditServiceHandler},
		{role: Orchestrator, build: buildCheck, rest: orchestratorv1.RegisterCheckServiceHandler},
		{role: Orchestrator, build: buildScore, rest: orchestratorv1.RegisterScoreServiceHandler},
		{role: Orchestrator, build: buildReward},
		{role: Orchestrator, build: buildStatus, rest: orchestratorv1.RegisterStatusServiceHandler},
		{role: Orchestrator, build: buildRuns, rest: orchestratorv1.RegisterRunServiceHandler},
		{role: Orchestrator, build: buildSolve, rest: orchestratorv1.RegisterSolveServiceHandler},
		{role: Orchestrator, build: buildPlain, rest: orchestratorv1.RegisterPlainServiceHandler},
		{role: Orchestrator, build: buildEval, rest: orchestratorv1.RegisterEvalServiceHandler},
		{role: Orchestrator, build: buildDemo, rest: orchestratorv1.RegisterDemoServiceHandler},
		{role: Orchestrator, build: buildAsk, rest: orchestratorv1.RegisterAskServiceHandler},
		{role: Orchestrator, build: buildReview, rest: orchestratorv1.RegisterReviewServiceHandler},
		{role: Orchestrator, build: buildSearch, rest: orchestratorv1.RegisterSearchServiceHandler},
		{role: Orchestrator, build: buildArtifacts, rest: orchestratorv1.RegisterArtifactServiceHandler},
		{role: Orchestrator, build: buildDatasets, rest: orchestratorv1.RegisterDatasetServiceHandler},
		{role: Generator, build: buildGenerator},
		{role: Verifier, build: buildProblems},
		{role: Verifier, build: buildTasks},
		{role: Verifier, build: buildVerifier},
		{role: Sandbox, build: buildSandbox},
		{role: Judge, build: buildJudge},
		{role: Evidence, build: buildEvidence},
	}
}

// env is what the parts of one role are built with. It is their grpc.ServiceRegistrar.
type env struct {
	settings *config.Settings
	log      *zap.Logger

	system   *System
	role     Role
	services []service
	checks   []func(context.Context) error
	workers  []func(context.Context) error
	closers  []func() error
	values   map[reflect.Type]any
	// failure is why a part could not be built. Calls of the missing services return it.
	failure error
}

type service struct {
	desc *grpc.ServiceDesc
	impl any
}

func (e *env) RegisterService(desc *grpc.ServiceDesc, impl any) {
	e.services = append(e.services, service{desc, impl})
}

// conn returns the connection to a role, in this process or in others. It opens on first use.
func (e *env) conn(role Role) *grpc.ClientConn { return e.system.Conn(role) }

// serving tells `assay serve` from a command that runs the services for one piece of work.
func (e *env) serving() bool { return e.settings.Serving() }

// readyWhen adds a condition of readiness. Only `serve` checks it, every few seconds.
func (e *env) readyWhen(check func(context.Context) error) { e.checks = append(e.checks, check) }

// background adds work that starts once every part is built and ends with its context, while the
// roles that it calls are still up. An error before then stops `serve`.
func (e *env) background(work func(context.Context) error) { e.workers = append(e.workers, work) }

// onClose adds a step to the role's shutdown. Steps run last first, after calls and work have ended.
func (e *env) onClose(step func() error) { e.closers = append(e.closers, step) }

// pages gives the Gateway the handler for every GET that is not a route of the API.
func (e *env) pages(handler http.Handler) { e.system.pages = handler }

// shared returns the role's one value of type T, which the first part to ask for it builds.
func shared[T any](e *env, build func(*env) (T, error)) (T, error) {
	key := reflect.TypeFor[T]()
	if value, ok := e.values[key]; ok {
		return value.(T), nil
	}
	value, err := build(e)
	if err == nil {
		e.values[key] = value
	}
	return value, err
}
