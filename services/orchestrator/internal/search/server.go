package search

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/edit"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/searchbudget"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// maxCandidates is the most that the Judge compares at once.
const maxCandidates = 10_000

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
	spec, err := s.load(ctx, request)
	if err == nil && request.GetContinues() != "" {
		spec, err = s.continued(ctx, request.GetContinues(), spec)
	}
	if err != nil {
		return nil, err
	}
	settings := withDefaults(spec)
	if count := int(settings.GetCandidates()) + len(spec.GetStarts()); count > maxCandidates {
		return nil, status.Errorf(codes.InvalidArgument, "a search may have %d candidates, its starting programs included, and this has %d", maxCandidates, count)
	}
	if settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, settings.GetModel()); err != nil {
		return nil, err
	}
	spec.Settings = settings
	options := proto.CloneOf(cmp.Or(request.GetOptions(), &orchestratorv1.RunOptions{}))
	if options.Budget, err = searchbudget.Left(options.GetBudget(), spec.GetEarlier()); err != nil {
		return nil, err
	}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "search", Subject: spec.GetProblem().GetName(), Spec: spec, Options: options, OwnTests: true})
	return &orchestratorv1.StartSearchResponse{Run: run}, err
}

// load returns what a request gives, with its problem checked and stored.
func (s *Server) load(ctx context.Context, request *orchestratorv1.StartSearchRequest) (*orchestratorv1.SearchSpec, error) {
	spec := &orchestratorv1.SearchSpec{Settings: request.GetSettings(), Starts: request.GetStarts()}
	switch {
	case request.GetProblem() != nil:
	case request.GetContinues() == "":
		return nil, status.Error(codes.InvalidArgument, "problem: value is required")
	case len(request.GetRequirements()) > 0 || request.GetLanguage() != "":
		return nil, status.Error(codes.InvalidArgument, "a search that is continued keeps its packages and its language")
	default:
		return spec, nil
	}
	options := &verifierv1.ProblemOptions{Requirements: request.GetRequirements(), Language: cmp.Or(request.GetLanguage(), problemfile.LanguageOf(spec.GetStarts()))}
	loaded, err := s.problems.LoadProblem(ctx, &verifierv1.LoadProblemRequest{Source: request.GetProblem(), Store: true, Options: options})
	if err != nil {
		return nil, err
	}
	if spec.Problem = loaded.GetProblem(); len(spec.GetStarts()) == 0 && request.GetContinues() == "" {
		spec.Starts = loaded.GetStarts()
	}
	name, err := contest.NeedLanguage(ctx, s.engine.Verifier, spec.GetProblem().GetContract().GetLanguage())
	if err != nil {
		return nil, err
	}
	for _, start := range spec.GetStarts() {
		if err := checkStart(start, name); err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "%s: %s", cmp.Or(start.GetName(), "the starting program"), rpc.Message(err))
		}
	}
	return spec, nil
}

// checkStart takes the stored name of the search's language.
func checkStart(start *verifierv1.StartingProgram, name string) error {
	own, err := language.Choose("", start.GetName())
	if err == nil && own.IsSource(start.GetName()) && own.Stored() != name {
		err = fmt.Errorf("it is in %s, and the search's language is %s", own.Title, cmp.Or(name, language.Python))
	}
	return cmp.Or(err, edit.CheckBlocks(start.GetCode()))
}

func sameProgram(a, b *verifierv1.StartingProgram) bool { return a.GetCode() == b.GetCode() }

// withDefaults leaves unset what a search does not use, so that one of an earlier release still has the same settings.
func withDefaults(spec *orchestratorv1.SearchSpec) *orchestratorv1.SearchSettings {
	settings := &orchestratorv1.SearchSettings{DebugDepth: new(int32(2)), Model: &generatorv1.ModelOptions{}}
	proto.Merge(settings, spec.GetSettings())
	settings.Candidates = cmp.Or(settings.GetCandidates(), 20)
	if len(spec.GetStarts()) == 0 {
		settings.Drafts = cmp.Or(settings.GetDrafts(), 4)
	}
	settings.Drafts = min(settings.GetDrafts(), settings.GetCandidates())
	settings.Parallel = cmp.Or(settings.GetParallel(), 4)
	settings.K = cmp.Or(settings.GetK(), 3)
	switch {
	case settings.GetPolicy() != judgev1.AnchorPolicy_ANCHOR_POLICY_UNSPECIFIED:
	case len(spec.GetProblem().GetArchive()) > 0 || settings.GetIslands() > 0:
		settings.Policy = judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS
	case spec.GetProblem().GetJudge().GetRule() == judgev1.Rule_RULE_PARETO:
		settings.Policy = judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO
	default:
		settings.Policy = judgev1.AnchorPolicy_ANCHOR_POLICY_GREEDY
	}
	if settings.GetPolicy() == judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS {
		settings.Islands = cmp.Or(settings.GetIslands(), 3)
	}
	if models := settings.GetModels(); len(models) > 0 {
		settings.Model.Model = models[0]
	}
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
	found, err := s.readSteps(ctx, run.GetId(), seedKey, id, evaluationKey(id), inheritedKey(id), writeKey(id), writeKey(id)+"/retry")
	if err != nil {
		return nil, err
	}
	seed, candidate := stepAs[*orchestratorv1.SearchSeed](found, seedKey), stepAs[*orchestratorv1.SearchCandidate](found, id)
	if candidate == nil {
		return nil, status.Errorf(codes.NotFound, "search %s has no candidate %q", run.GetId(), id)
	}
	response := &orchestratorv1.GetSearchCandidateResponse{Candidate: candidate, Code: found.code(id)}
	for i, start := range spec.GetStarts() {
		if startID(i) == id {
			response.Code = start.GetCode()
		}
		if startID(i) == candidate.GetFamily() && response.GetCode() != "" {
			response.Diff = edit.Diff(cmp.Or(start.GetName(), "program"), start.GetCode(), response.GetCode())
		}
	}
	key := evaluationKey(cmp.Or(candidate.GetSameAs(), id))
	if candidate.GetSameAs() != "" {
		if found, err = s.readSteps(ctx, run.GetId(), key); err != nil {
			return nil, err
		}
	}
	evaluated := stepAs[*orchestratorv1.ArtifactEvaluation](found, key).GetResponse()
	response.Execution = evaluated.GetExecution()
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
