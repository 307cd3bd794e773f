package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/demo"
	"github.com/assay/assay/services/orchestrator/internal/plain"
	"github.com/assay/assay/services/orchestrator/internal/solve"
)

// Defaults are the operator's settings for the flows that write and repair code.
type Defaults = contest.Defaults

// Solve returns the server of the baseline and verified flows.
func (o *Orchestrator) Solve(defaults Defaults) orchestratorv1.SolveServiceServer {
	return solve.New(o.engine, defaults)
}

// Plain returns the server of the blocking routes.
func (o *Orchestrator) Plain(solver orchestratorv1.SolveServiceServer) orchestratorv1.PlainServiceServer {
	return plain.New(o.engine, solver)
}

// Demo returns the server of the demo's scenes.
func Demo(solver orchestratorv1.SolveServiceServer) orchestratorv1.DemoServiceServer {
	return &demo.Server{Solver: solver}
}
