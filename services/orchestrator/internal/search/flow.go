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
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const seedKey = "seed"

// search is one attempt at a search's run.
type search struct {
	run      *engine.Run
	problems verifierv1.ProblemServiceClient
	problem  *verifierv1.Problem
	settings *orchestratorv1.SearchSettings
	seed     uint32
	tree
}

// attempt is a candidate in the making. Its results may be read once done is closed.
type attempt struct {
	*node
	done       chan struct{}
	reply      *generatorv1.GenerateResponse
	evaluation *orchestratorv1.ArtifactEvaluation
	err        error
}

func (s *Server) flow(ctx context.Context, run *engine.Run, spec *orchestratorv1.SearchSpec) (engine.Outcome, error) {
	seed, err := engine.Step(ctx, run, seedKey, func(context.Context) (*orchestratorv1.SearchSeed, error) {
		if given := spec.GetSettings().Seed; given != nil {
			return &orchestratorv1.SearchSeed{Seed: *given}, nil
		}
		return &orchestratorv1.SearchSeed{Seed: rand.Uint32()}, nil
	})
	if err != nil {
		return engine.Outcome{}, err
	}
	state := &search{run: run, problems: s.problems, problem: spec.GetProblem(), settings: spec.GetSettings(), seed: seed.GetSeed()}
	if err := state.explore(ctx); err != nil {
		return engine.Outcome{}, err
	}
	return state.conclude(ctx)
}

// explore keeps a window of candidates in the making, and places them in the order in which they
// were planned, however they finish. Each plan therefore depends only on recorded steps, not on
// timing, and a run that is taken up again makes the same plans and finds their steps done.
func (s *search) explore(ctx context.Context) error {
	// After a failure too, calls in flight are paid for and must reach the record.
	var makers sync.WaitGroup
	defer makers.Wait()

	total, drafts := int(s.settings.GetCandidates()), int(s.settings.GetDrafts())
	if calls := int(s.run.Budget().GetCalls()); calls > 0 {
		total = min(total, calls) // Otherwise the window would race for the last calls.
	}
	var window []*attempt
	for planned := 0; planned < total || len(window) > 0; {
		// Nothing is built on the drafts until all of them are known.
		awaitsDrafts := planned == drafts && len(window) > 0
		if planned < total && len(window) < int(s.settings.GetParallel()) && !awaitsDrafts {
			planned++
			next := &attempt{done: make(chan struct{})}
			var turn *generatorv1.Search
			next.node, turn = s.plan(planned)
			makers.Go(func() {
				defer close(next.done)
				next.err = s.make(ctx, next, turn)
			})
			window = append(window, next)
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

// make asks the model for a program, and has it run and verified.
func (s *search) make(ctx context.Context, a *attempt, turn *generatorv1.Search) (err error) {
	options := proto.CloneOf(s.settings.GetModel())
	if options.Seed != nil {
		*options.Seed += int32(a.number) // One seed would give every draft the same reply.
	}
	request := &generatorv1.GenerateRequest{Turn: &generatorv1.Turn{Kind: &generatorv1.Turn_Search{Search: turn}}, Options: options}
	if a.reply, err = s.run.Generate(ctx, a.GetId()+"/write", request); err != nil || a.reply.GetFailure() != nil {
		return err
	}
	code := a.reply.GetAnswer().GetCode()
	a.evaluation, err = engine.Step(ctx, s.run, evaluationKey(a.GetId()), func(ctx context.Context) (*orchestratorv1.ArtifactEvaluation, error) {
		began := time.Now()
		evaluated, err := s.problems.Evaluate(ctx, &verifierv1.EvaluateRequest{
			Problem:     &verifierv1.EvaluateRequest_Ref{Ref: s.problem.GetRef()},
			Subject:     &verifierv1.EvaluateRequest_Program{Program: code},
			CandidateId: a.GetId(),
			Seed:        s.seed,
			ProgramSeed: uint32(a.number),
		})
		seconds := time.Since(began).Seconds()
		if rpc.Reason(err) != artifacts.ReasonVerifierFailed {
			return &orchestratorv1.ArtifactEvaluation{Code: code, Response: evaluated, Seconds: seconds}, err
		}
		// One odd artifact must not end a search for good, as it would if every resume met it again.
		return &orchestratorv1.ArtifactEvaluation{Code: code, Seconds: seconds, VerifierFailed: true, Response: &verifierv1.EvaluateResponse{Execution: &corev1.Execution{
			CandidateId: a.GetId(),
			Suite:       &corev1.SuiteRef{Ref: s.problem.GetRef(), Name: s.problem.GetName(), Visibility: corev1.Visibility_VISIBILITY_PRIVATE},
			Detail:      &corev1.ExecutionDetail{Message: rpc.Message(err)},
		}}}, nil
	})
	return err
}

func candidateID(number int) string { return fmt.Sprintf("c%d", number) }

func evaluationKey(id string) string { return id + "/evaluate" }
