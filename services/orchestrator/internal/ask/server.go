package ask

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/plain"
)

// Server implements AskService.
type Server struct {
	orchestratorv1.UnimplementedAskServiceServer
	engine   *engine.Engine
	defaults contest.Defaults
}

// New defines the flow on e, and returns its server.
func New(e *engine.Engine, defaults contest.Defaults) *Server {
	engine.Define(e, work)
	return &Server{engine: e, defaults: defaults}
}

// StartAsk implements AskService.
func (s *Server) StartAsk(ctx context.Context, request *orchestratorv1.StartAskRequest) (*orchestratorv1.StartAskResponse, error) {
	filled := s.defaults.Fill(request.GetSettings())
	spec := &orchestratorv1.AskSpec{
		Question:     strings.TrimSpace(request.GetQuestion()),
		Requirements: slices.Concat(request.GetRequirements(), filled.GetRequirements()),
		Settings: &orchestratorv1.SolveSettings{
			Candidates: filled.GetCandidates(), MaxRepairs: filled.MaxRepairs, Repair: filled.GetRepair(), Limits: filled.GetLimits(), Assurance: filled.GetAssurance(),
		},
	}
	if spec.GetQuestion() == "" {
		return nil, status.Error(codes.InvalidArgument, "the question is blank")
	}
	var err error
	if spec.Settings.Language, err = contest.NeedLanguage(ctx, s.engine.Verifier, filled.GetLanguage()); err != nil {
		return nil, err
	}
	if len(request.GetKeep()) > 0 && spec.GetSettings().GetLanguage() != "" {
		return nil, status.Error(codes.InvalidArgument, "keeping an earlier candidate is for Python alone")
	}
	for _, earlier := range request.GetKeep() {
		kept, err := s.keep(ctx, earlier)
		if err != nil {
			return nil, err
		}
		spec.Kept = append(spec.Kept, kept)
	}
	stored, err := s.engine.Verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{UserTests: &verifierv1.UserTests{
		Pasted: request.GetTests(), Label: request.GetTestsName(), Requirements: spec.GetRequirements(), Language: spec.GetSettings().GetLanguage(),
	}})
	if err != nil {
		return nil, err
	}
	spec.Tests, spec.Names = stored.GetSuite(), stored.GetNames()
	if spec.Settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, filled.GetModel()); err != nil {
		return nil, err
	}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "ask", Subject: spec.GetQuestion(), Spec: spec, Options: request.GetOptions(), OwnTests: true})
	return &orchestratorv1.StartAskResponse{Run: run}, err
}

// AddTest implements AskService.
func (*Server) AddTest(_ context.Context, request *orchestratorv1.AddTestRequest) (*orchestratorv1.AddTestResponse, error) {
	tests, replaced := python.AddTest(request.GetTests(), request.GetInput(), request.GetTest())
	return &orchestratorv1.AddTestResponse{Tests: tests, Replaced: int32(replaced)}, nil
}

// RunInteractive implements AskService.
func (s *Server) RunInteractive(ctx context.Context, request *orchestratorv1.RunInteractiveRequest) (*orchestratorv1.RunInteractiveResponse, error) {
	started, err := s.StartAsk(ctx, &orchestratorv1.StartAskRequest{
		Question: request.GetQuestion(), Tests: request.GetTests(), Requirements: request.GetRequirements(),
		Settings: &orchestratorv1.SolveSettings{Assurance: request.GetAssurance(), Language: request.GetLanguage()},
	})
	if err != nil {
		return nil, err
	}
	run, err := s.engine.Wait(ctx, started.GetRun().GetId())
	if err != nil {
		return nil, err
	}
	result := &orchestratorv1.AskResult{}
	if err := run.GetResult().UnmarshalTo(result); err != nil {
		return nil, err
	}
	session := plain.Session(run, result.GetRepairs() > 0)
	session.Repaired = result.GetVerified() && contest.Find(result.GetAttempts(), result.GetSelectedId()).GetPhase() == contest.PhaseRepair
	return &orchestratorv1.RunInteractiveResponse{
		Session:       session,
		Attempts:      plain.Attempts(result.GetAttempts(), result.GetSelectedId(), observe.Generated, observe.Tests),
		FinalAnswer:   result.GetFinalAnswer(),
		Verification:  result.GetVerification(),
		Label:         result.GetLabel(),
		Disagreements: result.GetDisagreements(),
		Advice:        result.GetAdvice(),
	}, nil
}
