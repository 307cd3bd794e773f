package mesh

import (
	"cmp"
	"context"

	"go.uber.org/zap"
	"google.golang.org/grpc"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/generator"
	"github.com/assay/assay/services/judge"
	"github.com/assay/assay/services/sandbox"
	"github.com/assay/assay/services/verifier"
	"github.com/assay/assay/services/verifier/problems"
	"github.com/assay/assay/services/verifier/programs"
	"github.com/assay/assay/services/verifier/projects"
	"github.com/assay/assay/services/verifier/tasks"
)

// localRole is a role that runs in this process. Its functions may each be nil.
type localRole struct {
	role     Role
	services map[*grpc.ServiceDesc]any
	// ready is a condition of readiness. Only `serve` checks it, every few seconds.
	ready func(context.Context) error
	// background runs until its context ends, while the roles that it calls are still up.
	background func(context.Context)
	// close runs once calls and background work have ended.
	close func() error
	// failure is why some of the role's services are missing. Calls of those return it.
	failure error
}

// RegisterService implements grpc.ServiceRegistrar.
func (r *localRole) RegisterService(desc *grpc.ServiceDesc, impl any) { r.services[desc] = impl }

// build constructs a role's services. Every command does so, so no constructor opens anything.
func (s *System) build(role Role) *localRole {
	r, log := &localRole{role: role, services: map[*grpc.ServiceDesc]any{}}, s.log.Named(string(role))
	switch role {
	case Orchestrator:
		r.failure = s.buildOrchestrator(r, log)
	case Generator:
		r.failure = s.buildGenerator(r, log)
	case Verifier:
		r.failure = s.buildVerifier(r, log)
	case Sandbox:
		r.failure = s.buildSandbox(r, log)
	case Judge:
		judgev1.RegisterJudgeServiceServer(r, judge.New())
		judgev1.RegisterPatchServiceServer(r, judge.Patches{})
	case Evidence:
		r.failure = s.buildEvidence(r, log)
	}
	return r
}

func (s *System) buildGenerator(r *localRole, log *zap.Logger) error {
	models, err := s.settings.Models()
	if err != nil {
		return err
	}
	server, err := generator.New(models, log)
	if err != nil {
		return err
	}
	generatorv1.RegisterGeneratorServiceServer(r, server)
	r.close = server.Close
	return nil
}

func (s *System) buildVerifier(r *localRole, log *zap.Logger) error {
	cells, record := sandboxv1.NewSandboxServiceClient(s.Conn(Sandbox)), evidencev1.NewEvidenceServiceClient(s.Conn(Evidence))
	workshops := sandboxv1.NewJobServiceClient(s.Conn(Sandbox))
	verifierv1.RegisterVerifierServiceServer(r, verifier.New(cells, record, log).WithWorkshops(workshops))
	verifierv1.RegisterProjectServiceServer(r, projects.New(workshops, record))
	verifierv1.RegisterProgramServiceServer(r, programs.New(cells, workshops))

	external, problemsErr := s.settings.Problems()
	if problemsErr == nil {
		config := problems.Config{AllowedAddresses: external.ExternalVerifiers, AllowAnyAddress: !s.settings.Serving()}
		verifierv1.RegisterProblemServiceServer(r, problems.New(config, cells, record).WithWorkshops(workshops))
	}
	datasets, tasksErr := s.settings.Datasets()
	if tasksErr == nil {
		config := tasks.Config{
			Dir: datasets.Dir, HumanEvalPath: datasets.HumanEvalPath, UploadDir: datasets.UploadDir, HubEndpoint: datasets.HubEndpoint, HubToken: datasets.HubToken,
		}
		server := tasks.New(config, record, verifierv1.NewVerifierServiceClient(s.Conn(Verifier)), log)
		verifierv1.RegisterTaskServiceServer(r, server)
		verifierv1.RegisterSweBenchServiceServer(r, server.SweBench())
	}
	return cmp.Or(problemsErr, tasksErr)
}

func (s *System) buildSandbox(r *localRole, log *zap.Logger) error {
	settings, err := s.settings.Sandbox()
	if err != nil {
		return err
	}
	server, err := sandbox.New(sandbox.Config{
		Home: settings.Home, Backend: settings.Backend, Python: settings.Python, Slots: settings.Slots, Queue: settings.Queue,
		NoCgroups: !settings.Cgroups, DockerHost: settings.DockerHost, DockerBase: settings.DockerBase,
	}, log)
	if err != nil {
		return err
	}
	jobs := sandbox.NewJobs(server)
	sandboxv1.RegisterSandboxServiceServer(r, server)
	sandboxv1.RegisterJobServiceServer(r, jobs)
	r.close = jobs.Close
	r.ready = func(ctx context.Context) error {
		_, err := server.Describe(ctx, &sandboxv1.DescribeRequest{})
		return err
	}
	return nil
}

func (s *System) buildEvidence(r *localRole, log *zap.Logger) error {
	server, err := OpenRecord(s.settings, log)
	if err != nil {
		return err
	}
	evidencev1.RegisterEvidenceServiceServer(r, server)
	r.close = server.Close
	r.ready = func(ctx context.Context) error {
		_, err := server.Describe(ctx, &evidencev1.DescribeRequest{})
		return err
	}
	return nil
}
