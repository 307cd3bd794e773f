// Package search is the flow that drafts, improves and debugs programs for a problem, and acts
// on nothing but what the problem's verifier recomputes.
package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const seedKey = "seed"

// search is one attempt at a search's run.
type search struct {
	run       *engine.Run
	evaluator artifacts.Evaluator
	problem   *verifierv1.Problem
	settings  *orchestratorv1.SearchSettings
	seed      uint32
	earlier   *earlierSearch
	// canonical gives one text for programs that differ only in layout and comments.
	canonical func(string) string
	// firstWith holds the first candidate with each program, by the hash of its canonical form.
	firstWith map[string]string
	tree
}

// attempt is a candidate in the making. Its results may be read once done is closed.
type attempt struct {
	*node
	done chan struct{}
	// unusable is set where the model's reply gave no program.
	unusable   *generatorv1.ProtocolFailure
	evaluation *orchestratorv1.ArtifactEvaluation
	err        error
}

// wasAskedFor is false for a starting program, and for a candidate of the search that this one continues.
func (a *attempt) wasAskedFor() bool { return a.done != nil }

func (s *Server) flow(ctx context.Context, run *engine.Run, spec *orchestratorv1.SearchSpec) (engine.Outcome, error) {
	seed, err := engine.Step(ctx, run, seedKey, func(context.Context) (*orchestratorv1.SearchSeed, error) {
		if given := spec.GetSettings().Seed; given != nil {
			return &orchestratorv1.SearchSeed{Seed: *given}, nil
		}
		return &orchestratorv1.SearchSeed{Seed: rand.Uint32()}, run.Unrepeatable()
	})
	if err != nil {
		return engine.Outcome{}, err
	}
	state := &search{
		run: run, evaluator: artifacts.Evaluator{Problems: s.problems, Judge: run.Clients.Judge},
		problem: spec.GetProblem(), settings: spec.GetSettings(), seed: seed.GetSeed(),
		earlier:   &earlierSearch{EarlierSearch: spec.GetEarlier(), engine: s.engine},
		canonical: python.Canonical,
		firstWith: map[string]string{},
		tree:      tree{byID: map[string]*node{}, models: newRoster(spec.GetSettings().GetModels())},
	}
	if name := spec.GetProblem().GetContract().GetLanguage(); name != "" {
		described, err := language.Named(name)
		if err != nil {
			return engine.Outcome{}, err
		}
		state.canonical = described.Syntax.Canonical
	}
	if err := state.begin(ctx, spec.GetStarts()); err != nil {
		return engine.Outcome{}, err
	}
	if err := state.inherit(ctx); err != nil {
		return engine.Outcome{}, err
	}
	if err := state.explore(ctx); err != nil {
		return engine.Outcome{}, err
	}
	return state.conclude(ctx)
}

// begin verifies the starting programs, which are the roots of the lineage.
func (s *search) begin(ctx context.Context, starts []*verifierv1.StartingProgram) error {
	for i, start := range starts {
		id := startID(i)
		root := &node{code: start.GetCode(), SearchCandidate: &orchestratorv1.SearchCandidate{
			Id: id, Move: orchestratorv1.SearchMove_SEARCH_MOVE_START, Family: id, Notes: start.GetName(), Island: s.island(i),
		}}
		if err := s.admit(ctx, &attempt{node: root}); err != nil {
			return err
		}
		s.starts = append(s.starts, root)
	}
	return nil
}

// admit verifies and places a candidate that needs no model.
func (s *search) admit(ctx context.Context, a *attempt) error {
	s.noteRepeat(a)
	if err := s.verify(ctx, a); err != nil {
		return err
	}
	return s.place(ctx, a)
}

// explore keeps a window of candidates in the making, and places them in the order in which they
// were planned, however they finish. Each plan therefore depends only on recorded steps, not on
// timing, and a run that is taken up again makes the same plans and finds their steps done.
func (s *search) explore(ctx context.Context) error {
	// After a failure too, calls in flight are paid for and must reach the record.
	var makers sync.WaitGroup
	defer makers.Wait()

	planned, total, drafts := len(s.earlier.GetCandidateIds()), int(s.settings.GetCandidates()), int(s.settings.GetDrafts())
	if calls := int(s.run.Budget().GetCalls()); calls > 0 {
		total = min(total, planned+calls) // Otherwise the window would race for the last calls.
	}
	var window []*attempt
	written := make(chan struct{})
	close(written)
	for planned < total || len(window) > 0 {
		// Nothing is built on the drafts until all of them are known.
		awaitsDrafts := planned == drafts && len(window) > 0
		if planned < total && len(window) < int(s.settings.GetParallel()) && !awaitsDrafts {
			planned++
			next := &attempt{done: make(chan struct{})}
			var turn *generatorv1.Search
			next.node, turn = s.plan(planned <= drafts)
			before, after := written, make(chan struct{})
			makers.Go(func() {
				defer close(next.done)
				next.err = s.write(ctx, next, turn)
				// Of two equal programs, the one that was planned first is run, whichever reply came first.
				<-before
				s.noteRepeat(next)
				if close(after); next.err == nil {
					next.err = s.verify(ctx, next)
				}
			})
			window, written = append(window, next), after
			continue
		}
		oldest := window[0]
		window = window[1:]
		<-oldest.done
		switch {
		case s.run.OutOfBudget(oldest.err):
			total = planned
		case oldest.err != nil:
			return oldest.err
		default:
			if err := s.place(ctx, oldest); err != nil {
				return err
			}
		}
	}
	return nil
}

// write asks the model for a program, or for edits that make one.
func (s *search) write(ctx context.Context, a *attempt, turn *generatorv1.Search) error {
	options := proto.CloneOf(s.settings.GetModel())
	if options.Seed != nil {
		*options.Seed += int32(a.number) // One seed would give every draft the same reply.
	}
	if a.GetModel() != "" {
		options.Model = a.GetModel()
	}
	reply, err := s.run.Generate(ctx, writeKey(a.GetId()), &generatorv1.GenerateRequest{Turn: &generatorv1.Turn{Kind: &generatorv1.Turn_Search{Search: turn}}, Options: options})
	answer := reply.GetAnswer()
	a.code, a.Notes, a.Edits, a.Usage, a.unusable = answer.GetCode(), answer.GetNotes(), int32(len(answer.GetEdits())), reply.GetUsage(), reply.GetFailure()
	return err
}

// noteRepeat marks a candidate whose program is an earlier one's, layout and comments aside.
func (s *search) noteRepeat(a *attempt) {
	if a.code == "" || s.run.Rules() < rules.Second {
		return
	}
	hash := fingerprint.Strings(s.canonical(a.code))
	if a.SameAs = s.firstWith[hash]; a.GetSameAs() == "" {
		s.firstWith[hash] = a.GetId()
	}
}

// verify has a new program run, and its artifact verified.
func (s *search) verify(ctx context.Context, a *attempt) (err error) {
	if a.unusable == nil && a.GetSameAs() == "" {
		a.evaluation, err = s.evaluate(ctx, evaluationKey(a.GetId()), &verifierv1.EvaluateRequest{
			Subject: &verifierv1.EvaluateRequest_Program{Program: a.code}, CandidateId: a.GetId(), Seed: s.seed, ProgramSeed: uint32(a.number),
		})
	}
	return err
}

// evaluate is the step for one verification. One that a continued search has made is not made again.
func (s *search) evaluate(ctx context.Context, key string, request *verifierv1.EvaluateRequest) (*orchestratorv1.ArtifactEvaluation, error) {
	request.Problem = &verifierv1.EvaluateRequest_Ref{Ref: s.problem.GetRef()}
	return engine.Step(ctx, s.run, key, func(ctx context.Context) (*orchestratorv1.ArtifactEvaluation, error) {
		if err := s.run.Unrepeatable(); err != nil {
			return nil, err
		}
		if made, err := s.earlier.evaluation(ctx, key); made != nil || err != nil {
			return made, err
		}
		began := time.Now()
		evaluated, err := s.evaluator.Evaluate(ctx, s.problem, request)
		evaluation := &orchestratorv1.ArtifactEvaluation{Code: request.GetProgram(), Response: evaluated, Seconds: time.Since(began).Seconds()}
		if evaluated != nil && request.GetArtifact() != nil {
			evaluated.Artifact = nil // It is on record already.
		}
		if rpc.Reason(err) != artifacts.ReasonVerifierFailed {
			return evaluation, err
		}
		// One odd artifact must not end a search for good, as it would if every resume met it again.
		evaluation.VerifierFailed, evaluation.Response = true, &verifierv1.EvaluateResponse{Execution: &corev1.Execution{
			CandidateId: request.GetCandidateId(),
			Suite:       &corev1.SuiteRef{Ref: s.problem.GetRef(), Name: s.problem.GetName(), Visibility: corev1.Visibility_VISIBILITY_PRIVATE},
			Detail:      &corev1.ExecutionDetail{Message: rpc.Message(err)},
		}}
		return evaluation, nil
	})
}

func startID(index int) string { return fmt.Sprintf("s%d", index+1) }

func writeKey(id string) string { return id + "/write" }

func evaluationKey(id string) string { return id + "/evaluate" }

func inheritedKey(id string) string { return id + "/inherit" }
