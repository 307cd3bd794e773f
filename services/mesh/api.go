package mesh

import (
	"go.uber.org/zap"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	api "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/gateway"
	"github.com/assay/assay/services/orchestrator"
)

// restRoutes are the public services that the Gateway serves as REST.
var restRoutes = []gateway.Routes{
	api.RegisterAuditServiceHandler, api.RegisterCheckServiceHandler, api.RegisterScoreServiceHandler,
	api.RegisterStatusServiceHandler, api.RegisterRunServiceHandler, api.RegisterSolveServiceHandler,
	api.RegisterPlainServiceHandler, api.RegisterEvalServiceHandler, api.RegisterDemoServiceHandler,
	api.RegisterAskServiceHandler, api.RegisterReviewServiceHandler, api.RegisterSearchServiceHandler,
	api.RegisterArtifactServiceHandler, api.RegisterDatasetServiceHandler, api.RegisterProjectServiceHandler, gateway.RunCodeRoute,
	api.RegisterFixServiceHandler,
}

// buildOrchestrator registers each public service as soon as it has what it needs, so that a wrong
// setting takes down only the services that read it.
func (s *System) buildOrchestrator(r *localRole, log *zap.Logger) error {
	clients := orchestrator.Clients{
		Evidence:  evidencev1.NewEvidenceServiceClient(s.Conn(Evidence)),
		Generator: generatorv1.NewGeneratorServiceClient(s.Conn(Generator)),
		Judge:     judgev1.NewJudgeServiceClient(s.Conn(Judge)),
		Verifier:  verifierv1.NewVerifierServiceClient(s.Conn(Verifier)),
		Tasks:     verifierv1.NewTaskServiceClient(s.Conn(Verifier)),
		Projects:  verifierv1.NewProjectServiceClient(s.Conn(Verifier)),
		Patches:   judgev1.NewPatchServiceClient(s.Conn(Judge)),
	}
	api.RegisterStatusServiceServer(r, &orchestrator.Status{Clients: clients})
	api.RegisterRunCodeServiceServer(r, orchestrator.RunCode(verifierv1.NewProgramServiceClient(s.Conn(Verifier))))

	runs, err := s.settings.Runs()
	if err != nil {
		return err
	}
	database, err := s.settings.Database()
	if err != nil {
		return err
	}
	config := orchestrator.Config{Serving: s.settings.Serving(), Workers: runs.Workers, QueueLimit: runs.QueueLimit, Database: database}
	o, err := orchestrator.New(config, clients, log)
	if err != nil {
		return err
	}
	r.ready, r.close = o.Ready, o.Close
	if config.Serving {
		r.background = o.Sweep
	}
	problems := verifierv1.NewProblemServiceClient(s.Conn(Verifier))
	api.RegisterRunServiceServer(r, o.Runs())
	api.RegisterAuditServiceServer(r, o.Audit())
	api.RegisterCheckServiceServer(r, o.Check())
	api.RegisterProjectServiceServer(r, o.Projects(verifierv1.NewSweBenchServiceClient(s.Conn(Verifier))))
	api.RegisterScoreServiceServer(r, o.Score())
	api.RegisterRewardServiceServer(r, o.Reward())
	api.RegisterReviewServiceServer(r, o.Review())
	api.RegisterDatasetServiceServer(r, o.Datasets())
	api.RegisterSearchServiceServer(r, o.Search(problems))
	api.RegisterArtifactServiceServer(r, o.Artifacts(problems))

	solving, err := s.settings.Solving()
	if err != nil {
		return err
	}
	defaults := orchestrator.Defaults(solving)
	solver := o.Solve(defaults)
	api.RegisterSolveServiceServer(r, solver)
	api.RegisterPlainServiceServer(r, o.Plain(solver))
	api.RegisterDemoServiceServer(r, orchestrator.Demo(solver))
	api.RegisterEvalServiceServer(r, o.Eval(defaults))
	api.RegisterAskServiceServer(r, o.Ask(defaults))
	api.RegisterFixServiceServer(r, o.Fix(defaults))
	return nil
}
