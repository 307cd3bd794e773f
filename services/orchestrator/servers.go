package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/ask"
	"github.com/assay/assay/services/orchestrator/internal/audit"
	"github.com/assay/assay/services/orchestrator/internal/check"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/datasets"
	"github.com/assay/assay/services/orchestrator/internal/demo"
	"github.com/assay/assay/services/orchestrator/internal/experiment"
	"github.com/assay/assay/services/orchestrator/internal/fix"
	"github.com/assay/assay/services/orchestrator/internal/plain"
	"github.com/assay/assay/services/orchestrator/internal/project"
	"github.com/assay/assay/services/orchestrator/internal/review"
	"github.com/assay/assay/services/orchestrator/internal/reward"
	"github.com/assay/assay/services/orchestrator/internal/runs"
	"github.com/assay/assay/services/orchestrator/internal/score"
	"github.com/assay/assay/services/orchestrator/internal/search"
	"github.com/assay/assay/services/orchestrator/internal/solve"
)

// Runs returns the server for history and control.
func (o *Orchestrator) Runs() orchestratorv1.RunServiceServer { return runs.New(o.engine) }

// Audit returns the server that exports runs and checks records.
func (o *Orchestrator) Audit() orchestratorv1.AuditServiceServer { return audit.New(o.engine) }

// Check returns the server that verifies one file or package.
func (o *Orchestrator) Check() orchestratorv1.CheckServiceServer { return check.New(o.engine) }

// Projects returns the server that verifies repositories and patches.
func (o *Orchestrator) Projects(instances verifierv1.SweBenchServiceClient) orchestratorv1.ProjectServiceServer {
	return project.New(o.engine, instances)
}

// Fix returns the server of the verified flow on a project.
func (o *Orchestrator) Fix(defaults Defaults) orchestratorv1.FixServiceServer {
	return fix.New(o.engine, defaults)
}

// Score returns the server that verifies files of samples.
func (o *Orchestrator) Score() orchestratorv1.ScoreServiceServer { return score.New(o.engine) }

// Reward returns the server of reward streams.
func (o *Orchestrator) Reward() orchestratorv1.RewardServiceServer { return reward.New(o.engine) }

// Datasets returns the server for data sets and their tasks.
func (o *Orchestrator) Datasets() orchestratorv1.DatasetServiceServer {
	return datasets.New(o.engine.Tasks)
}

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

// Ask returns the server of the interactive flow.
func (o *Orchestrator) Ask(defaults Defaults) orchestratorv1.AskServiceServer {
	return ask.New(o.engine, defaults)
}

// Review returns the server of the reviewed flow.
func (o *Orchestrator) Review() orchestratorv1.ReviewServiceServer { return review.New(o.engine) }

// Eval returns the server of experiments.
func (o *Orchestrator) Eval(defaults Defaults) orchestratorv1.EvalServiceServer {
	return experiment.New(o.engine, defaults)
}

// Search returns the server of the search flow.
func (o *Orchestrator) Search(problems verifierv1.ProblemServiceClient) orchestratorv1.SearchServiceServer {
	return search.New(o.engine, problems)
}

// Artifacts returns the server that verifies artifacts and replays their records.
func (o *Orchestrator) Artifacts(problems verifierv1.ProblemServiceClient) orchestratorv1.ArtifactServiceServer {
	return artifacts.New(o.engine, problems)
}
