package search

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// continued returns the spec of a run that goes on from a finished search, with that search's settings where
// given has none. A completed run is final, so the new one takes over its candidates and their evidence.
func (s *Server) continued(ctx context.Context, id string, given *orchestratorv1.SearchSpec) (*orchestratorv1.SearchSpec, error) {
	found, err := s.GetSearch(ctx, &orchestratorv1.GetSearchRequest{RunId: id})
	if err != nil {
		return nil, err
	}
	run, spec := found.GetRun(), found.GetSpec()
	events, err := s.readSteps(ctx, run.GetId(), seedKey)
	if err != nil {
		return nil, err
	}
	seed := stepAs[*orchestratorv1.SearchSeed](events, seedKey).GetSeed()
	settings := overridden(spec.GetSettings(), given.GetSettings())
	settings.Seed = cmp.Or(settings.Seed, &seed)
	refuse := func(format string, args ...any) (*orchestratorv1.SearchSpec, error) {
		return nil, status.Errorf(codes.FailedPrecondition, "run %d can't be continued: "+format, append([]any{run.GetNumber()}, args...)...)
	}
	switch {
	case run.GetWithheld():
		return nil, status.Errorf(codes.PermissionDenied, "run %d is another caller's search", run.GetNumber())
	case run.GetState() != corev1.RunState_RUN_STATE_COMPLETED:
		return refuse("it has not finished. If it has stopped, resume it")
	case given.GetProblem() != nil && given.GetProblem().GetRef() != spec.GetProblem().GetRef():
		return refuse("its problem, packages or language differ from these. Start a new search from its best program")
	case len(given.GetStarts()) > 0 && !slices.EqualFunc(given.GetStarts(), spec.GetStarts(), sameProgram):
		return refuse("it started from other programs")
	case settings.GetSeed() != seed:
		return refuse("its seed is %d", seed)
	case settings.GetCandidates() <= found.GetResult().GetCandidates():
		return refuse("it has %d candidates already, so ask for more in all", found.GetResult().GetCandidates())
	}
	earlier := &orchestratorv1.EarlierSearch{RunId: run.GetId(), Usage: &corev1.Usage{}, Seconds: spec.GetEarlier().GetSeconds() + run.GetSeconds()}
	engine.AddUsage(earlier.GetUsage(), spec.GetEarlier().GetUsage())
	engine.AddUsage(earlier.GetUsage(), run.GetUsage())
	for _, candidate := range found.GetCandidates()[len(spec.GetStarts()):] {
		earlier.CandidateIds = append(earlier.CandidateIds, candidate.GetId())
	}
	return &orchestratorv1.SearchSpec{Problem: spec.GetProblem(), Starts: spec.GetStarts(), Settings: settings, Earlier: earlier}, nil
}

func overridden(earlier, given *orchestratorv1.SearchSettings) *orchestratorv1.SearchSettings {
	settings := proto.CloneOf(earlier)
	if len(given.GetModels()) > 0 || given.GetModel().GetModel() != "" {
		settings.Models, settings.Model.Script = nil, nil
	}
	proto.Merge(settings, given)
	return settings
}

// earlierSearch is the record of the search that a run continues, if any. It is read when a step first needs it.
type earlierSearch struct {
	*orchestratorv1.EarlierSearch
	engine *engine.Engine
	mu     sync.Mutex
	steps  steps
}

func (e *earlierSearch) read(ctx context.Context) (steps, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.steps != nil || e.GetRunId() == "" {
		return e.steps, nil
	}
	all := steps{}
	err := e.engine.ReadEvents(ctx, &evidencev1.ReadEventsRequest{RunId: e.GetRunId()}, func(event *evidencev1.Event) (err error) {
		all[event.GetKey()], err = engine.Decode(event)
		return err
	})
	if err == nil {
		e.steps = all
	}
	return all, err
}

// evaluation returns a copy of the earlier search's step, or nil. Its time is that search's.
func (e *earlierSearch) evaluation(ctx context.Context, key string) (*orchestratorv1.ArtifactEvaluation, error) {
	all, err := e.read(ctx)
	made := stepAs[*orchestratorv1.ArtifactEvaluation](all, key)
	if err != nil || made == nil {
		return nil, err
	}
	return &orchestratorv1.ArtifactEvaluation{Response: made.GetResponse(), VerifierFailed: made.GetVerifierFailed(), Code: made.GetCode()}, nil
}

// inherit places the earlier search's candidates again, by this search's policy. Nothing is asked or run anew.
func (s *search) inherit(ctx context.Context) error {
	for _, id := range s.earlier.GetCandidateIds() {
		inherited, err := engine.Step(ctx, s.run, inheritedKey(id), func(ctx context.Context) (*orchestratorv1.InheritedCandidate, error) {
			if err := s.run.Unrepeatable(); err != nil {
				return nil, err
			}
			all, err := s.earlier.read(ctx)
			return &orchestratorv1.InheritedCandidate{Candidate: stepAs[*orchestratorv1.SearchCandidate](all, id), Code: all.code(id)}, err
		})
		if err != nil {
			return err
		}
		was := inherited.GetCandidate()
		if s.lastNumber, err = strconv.Atoi(strings.TrimPrefix(id, "c")); err != nil {
			return err
		}
		a := &attempt{node: &node{number: s.lastNumber, code: inherited.GetCode(), SearchCandidate: &orchestratorv1.SearchCandidate{
			Id: id, Move: was.GetMove(), Family: id, Notes: was.GetNotes(), Usage: was.GetUsage(), Model: was.GetModel(), Edits: was.GetEdits(),
		}}}
		if parent := s.byID[was.GetParentId()]; parent != nil {
			s.descend(a.node, was.GetMove(), parent)
		}
		if a.Island = s.island(int(was.GetIsland())); was.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_PROTOCOL {
			a.unusable = &generatorv1.ProtocolFailure{Message: strings.Join(was.GetReasons(), "; ")}
		}
		if err := s.admit(ctx, a); err != nil {
			return err
		}
	}
	return nil
}
