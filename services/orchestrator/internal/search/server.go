package search

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Server implements SearchService.
type Server struct {
	orchestratorv1.UnimplementedSearchServiceServer
	engine   *engine.Engine
	problems verifierv1.ProblemServiceClient
}

// New returns a server, and defines the flow on the engine.
func New(e *engine.Engine, problems verifierv1.ProblemServiceClient) *Server {
	s := &Server{engine: e, problems: problems}
	engine.Define(e, s.flow)
	return s
}

// StartSearch implements SearchService.
func (s *Server) StartSearch(ctx context.Context, request *orchestratorv1.StartSearchRequest) (*orchestratorv1.StartSearchResponse, error) {
	loaded, err := s.problems.LoadProblem(ctx, &verifierv1.LoadProblemRequest{Source: request.GetProblem(), Store: true})
	if err != nil {
		return nil, err
	}
	problem := loaded.GetProblem()
	settings := withDefaults(request.GetSettings(), problem)
	if settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, settings.GetModel()); err != nil {
		return nil, err
	}
	spec := &orchestratorv1.SearchSpec{Problem: problem, Settings: settings}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "search", Subject: problem.GetName(), Spec: spec, Options: request.GetOptions(), OwnTests: true})
	return &orchestratorv1.StartSearchResponse{Run: run}, err
}

func withDefaults(given *orchestratorv1.SearchSettings, problem *verifierv1.Problem) *orchestratorv1.SearchSettings {
	settings := &orchestratorv1.SearchSettings{DebugDepth: new(int32(2))}
	proto.Merge(settings, given)
	settings.Candidates = cmp.Or(settings.GetCandidates(), 20)
	settings.Drafts = min(cmp.Or(settings.GetDrafts(), 4), settings.GetCandidates())
	settings.Parallel = cmp.Or(settings.GetParallel(), 4)
	settings.K = cmp.Or(settings.GetK(), 3)
	if problem.GetJudge().GetRule() == judgev1.Rule_RULE_PARETO {
		settings.Policy = cmp.Or(settings.GetPolicy(), judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO)
	}
	settings.Policy = cmp.Or(settings.GetPolicy(), judgev1.AnchorPolicy_ANCHOR_POLICY_GREEDY)
	return settings
}

// GetSearch implements SearchService.
func (s *Server) GetSearch(ctx context.Context, request *orchestratorv1.GetSearchRequest) (*orchestratorv1.GetSearchResponse, error) {
	run, spec, err := s.find(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	response := &orchestratorv1.GetSearchResponse{Run: run, Spec: spec, Result: &orchestratorv1.SearchResult{}}
	events := &evidencev1.ReadEventsRequest{RunId: run.GetId(), Types: []string{string(proto.MessageName(&orchestratorv1.SearchCandidate{}))}}
	err = s.engine.Events(ctx, events, func(event *orchestratorv1.RunEvent) error {
		candidate := &orchestratorv1.SearchCandidate{}
		response.Candidates = append(response.Candidates, candidate)
		err := event.GetPayload().UnmarshalTo(candidate)
		// A record of the first release has only the event's time.
		sinceCreation := event.GetTime().AsTime().Sub(run.GetCreatedAt().AsTime()).Seconds()
		response.ElapsedSeconds = append(response.ElapsedSeconds, cmp.Or(candidate.GetSeconds(), sinceCreation))
		return err
	})
	switch {
	case err != nil:
	case run.GetResult() != nil:
		err = run.GetResult().UnmarshalTo(response.GetResult())
	default:
		response.Result, err = summarize(ctx, artifacts.Unrecorded(s.engine.Judge), spec.GetProblem().GetJudge(), response.GetCandidates())
	}
	return response, err
}

// GetSearchCandidate implements SearchService.
func (s *Server) GetSearchCandidate(ctx context.Context, request *orchestratorv1.GetSearchCandidateRequest) (*orchestratorv1.GetSearchCandidateResponse, error) {
	run, spec, err := s.find(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	id := request.GetCandidateId()
	seed, evaluation, candidate := &orchestratorv1.SearchSeed{}, &orchestratorv1.ArtifactEvaluation{}, &orchestratorv1.SearchCandidate{}
	wanted := map[string]proto.Message{seedKey: seed, evaluationKey(id): evaluation, id: candidate}
	events := &evidencev1.ReadEventsRequest{RunId: run.GetId(), Keys: slices.Collect(maps.Keys(wanted))}
	err = s.engine.Events(ctx, events, func(event *orchestratorv1.RunEvent) error {
		if message := wanted[event.GetKey()]; event.GetPayload().MessageIs(message) {
			return event.GetPayload().UnmarshalTo(message)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if candidate.GetId() == "" {
		return nil, status.Errorf(codes.NotFound, "search %s has no candidate %q", run.GetId(), id)
	}
	evaluated := evaluation.GetResponse()
	response := &orchestratorv1.GetSearchCandidateResponse{Candidate: candidate, Code: evaluation.GetCode(), Execution: evaluated.GetExecution()}
	if evaluated.GetArtifact() != nil && candidate.GetVerdict() != corev1.Verdict_VERDICT_UNVERIFIED {
		response.Record = artifacts.NewRecord(run, spec.GetProblem(), evaluated, &orchestratorv1.ArtifactEvidence{
			Verdict:      candidate.GetVerdict(),
			Reasons:      candidate.GetReasons(),
			Observations: evaluated.GetExecution().GetObservations(),
			Cause:        evaluated.GetExecution().GetCause(),
			Refusal:      evaluated.GetRefusal(),
			Seed:         seed.GetSeed(),
		})
	}
	return response, nil
}

func (s *Server) find(ctx context.Context, id string) (*orchestratorv1.Run, *orchestratorv1.SearchSpec, error) {
	run, err := s.engine.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	spec := &orchestratorv1.SearchSpec{}
	if run.GetSpec().UnmarshalTo(spec) != nil {
		return nil, nil, status.Errorf(codes.NotFound, "run %s is no search: its kind is %s", id, run.GetKind())
	}
	return run, spec, nil
}
