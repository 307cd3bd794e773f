package project

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// Service implements orchestratorv1.ProjectServiceServer.
type Service struct {
	orchestratorv1.UnimplementedProjectServiceServer
	engine    *engine.Engine
	instances verifierv1.SweBenchServiceClient
}

// New returns the service, and gives the engine its flow for audits.
func New(e *engine.Engine, instances verifierv1.SweBenchServiceClient) *Service {
	engine.Define(e, func(ctx context.Context, run *engine.Run, spec *orchestratorv1.ProjectSpec) (engine.Outcome, error) {
		p, err := Open(ctx, run, spec.GetProject())
		if err != nil {
			return engine.Outcome{}, err
		}
		return p.flow(ctx, spec)
	})
	return &Service{engine: e, instances: instances}
}

func (p *Project) flow(ctx context.Context, spec *orchestratorv1.ProjectSpec) (_ engine.Outcome, err error) {
	var result *orchestratorv1.ProjectResult
	switch {
	case spec.GetReference() != nil:
		result, err = p.resolve(ctx, spec)
	case spec.GetPatch() != nil:
		result, err = p.Verify(ctx, "patch", spec.GetPatch().GetChanges(), spec.GetRules())
	default:
		result, err = p.Check(ctx, spec.GetRules())
	}
	verdict := result.GetJudgement().GetVerdict()
	return engine.Outcome{
		Result: result, Verdict: verdict, FailureKind: grade.FailureKind(verdict), Message: result.GetJudgement().GetReason() + " (guarded)",
		Assurance: outcome.Guarded, Caveats: result.GetCaveats(),
	}, err
}

// PutFiles implements orchestratorv1.ProjectServiceServer.
func (s *Service) PutFiles(ctx context.Context, request *orchestratorv1.PutFilesRequest) (*orchestratorv1.PutFilesResponse, error) {
	store, total := tree.Store{Evidence: s.engine.Evidence}, 0
	for _, content := range request.GetContents() {
		if err := tree.CheckSize("a content", int64(len(content)), &total); err != nil {
			return nil, err
		}
	}
	if err := store.PutContents(ctx, request.GetContents()); err != nil {
		return nil, err
	}
	missing, err := store.Missing(ctx, request.GetWanted())
	return &orchestratorv1.PutFilesResponse{Missing: missing}, err
}

// CheckProject implements orchestratorv1.ProjectServiceServer.
func (s *Service) CheckProject(request *orchestratorv1.CheckProjectRequest, stream grpc.ServerStreamingServer[orchestratorv1.CheckProjectResponse]) error {
	spec, err := s.freeze(stream.Context(), request)
	if err != nil {
		return err
	}
	last := &orchestratorv1.CheckProjectResponse{}
	submission := engine.Submission{Kind: "project", Subject: spec.GetProject().GetName(), Spec: spec, OwnTests: true}
	run, err := s.engine.Do(stream.Context(), submission, func(ctx context.Context, run *engine.Run) (engine.Outcome, error) {
		p, err := Open(ctx, run, spec.GetProject())
		if err != nil {
			return engine.Outcome{}, err
		}
		p.Watch = func(key string, progress *verifierv1.TestProjectResponse) {
			if progress.GetExecution() == nil {
				// A caller that has gone cancels the context, which ends the run.
				_ = stream.Send(&orchestratorv1.CheckProjectResponse{Side: strings.TrimPrefix(key, "patch/"), Progress: progress})
			} else if key == "base" || key == "patch/patched" || key == "reference/patched" {
				last.Tests = progress.GetTests()
			}
		}
		ended, err := p.flow(ctx, spec)
		if last.Result, _ = ended.Result.(*orchestratorv1.ProjectResult); p.base != nil {
			last.Packages = p.base.Report.GetPackages()
		}
		return ended, err
	})
	if err != nil {
		return err
	}
	run.Spec, run.Result = nil, nil
	last.Run, last.Verdict, last.FailureKind, last.Message = run, run.GetVerdict(), run.GetFailureKind(), run.GetMessage()
	last.Assurance, last.Caveats = run.GetAssurance(), run.GetCaveats()
	return stream.Send(last)
}

// freeze stores what a request holds, and returns the settings of its run.
func (s *Service) freeze(ctx context.Context, request *orchestratorv1.CheckProjectRequest) (*orchestratorv1.ProjectSpec, error) {
	if err := CheckAssurance(request.GetAssurance()); err != nil {
		return nil, err
	}
	if request.GetInstance() != nil {
		return s.freezeInstance(ctx, request)
	}
	stored, err := Store(ctx, s.engine, request.GetProject())
	if err != nil {
		return nil, err
	}
	spec := &orchestratorv1.ProjectSpec{Project: stored.Project, Rules: request.GetRules()}
	if request.GetPatch() != nil {
		spec.Patch, err = stored.Patch(ctx, request.GetPatch())
	}
	return spec, err
}

// CheckAssurance refuses an assurance that no project's verdict has.
func CheckAssurance(least string) error {
	if least == outcome.Separate {
		return status.Error(codes.InvalidArgument, "a project's tests share a process with its code, so the verdict is guarded and can't be separate")
	}
	return nil
}
