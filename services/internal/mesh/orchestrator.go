package mesh

import (
	"context"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator"
)

// newOrchestrator builds what the public services share. They get it through shared.
func newOrchestrator(e *env) (*orchestrator.Orchestrator, error) {
	runs, err := e.settings.Runs()
	if err != nil {
		return nil, err
	}
	database, err := e.settings.Database()
	if err != nil {
		return nil, err
	}
	o, err := orchestrator.New(
		orchestrator.Config{Serving: e.serving(), Workers: runs.Workers, QueueLimit: runs.QueueLimit, Database: database},
		orchestratorClients(e), e.log)
	if err != nil {
		return nil, err
	}
	e.onClose(o.Close)
	e.readyWhen(o.Ready)
	if e.serving() {
		e.background(func(ctx context.Context) error {
			o.Sweep(ctx)
			return nil
		})
	}
	return o, nil
}

func buildRuns(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterRunServiceServer(e, o.Runs())
	}
	return err
}

func solvingDefaults(e *env) (orchestrator.Defaults, error) {
	solving, err := e.settings.Solving()
	return orchestrator.Defaults(solving), err
}

func newSolver(e *env) (orchestratorv1.SolveServiceServer, error) {
	o, err := shared(e, newOrchestrator)
	if err != nil {
		return nil, err
	}
	defaults, err := solvingDefaults(e)
	return o.Solve(defaults), err
}

func buildSolve(e *env) error {
	solver, err := shared(e, newSolver)
	if err == nil {
		orchestratorv1.RegisterSolveServiceServer(e, solver)
	}
	return err
}

func buildPlain(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err != nil {
		return err
	}
	solver, err := shared(e, newSolver)
	if err == nil {
		orchestratorv1.RegisterPlainServiceServer(e, o.Plain(solver))
	}
	return err
}

func buildEval(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err != nil {
		return err
	}
	defaults, err := solvingDefaults(e)
	if err == nil {
		orchestratorv1.RegisterEvalServiceServer(e, o.Eval(defaults))
	}
	return err
}

func orchestratorClients(e *env) orchestrator.Clients {
	return orchestrator.Clients{
		Evidence:  evidencev1.NewEvidenceServiceClient(e.conn(Evidence)),
		Generator: generatorv1.NewGeneratorServiceClient(e.conn(Generator)),
		Judge:     judgev1.NewJudgeServiceClient(e.conn(Judge)),
		Verifier:  verifierv1.NewVerifierServiceClient(e.conn(Verifier)),
		Tasks:     verifierv1.NewTaskServiceClient(e.conn(Verifier)),
	}
}

func buildStatus(e *env) error {
	orchestratorv1.RegisterStatusServiceServer(e, &orchestrator.Status{Clients: orchestratorClients(e)})
	return nil
}

func buildDemo(e *env) error {
	solver, err := shared(e, newSolver)
	if err == nil {
		orchestratorv1.RegisterDemoServiceServer(e, orchestrator.Demo(solver))
	}
	return err
}
