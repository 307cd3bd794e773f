package search

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	assurance "github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// conclude judges all candidates together on record, so that an audit can recompute every verdict.
func (s *search) conclude(ctx context.Context) (engine.Outcome, error) {
	spec := s.problem.GetJudge()
	recorded := func(ctx context.Context, request *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error) {
		return s.run.Judge(ctx, "judge/"+request.GetSpec().GetRule().String(), request)
	}
	if all := entrants(s.placed); len(all) > 0 && (spec.GetRule() != judgev1.Rule_RULE_PARETO || !hasFrontier(spec)) {
		if _, err := recorded(ctx, &judgev1.JudgeRequest{Spec: spec, Entrants: all}); err != nil {
			return engine.Outcome{}, err
		}
	}
	result, err := summarize(ctx, recorded, spec, s.placed)
	if err != nil {
		return engine.Outcome{}, err
	}
	result.OutOfBudget = result.GetCandidates() < s.settings.GetCandidates()
	if err := s.addFigures(ctx, result); err != nil {
		return engine.Outcome{}, err
	}

	outcome := engine.Outcome{Result: result, Verdict: corev1.Verdict_VERDICT_UNVERIFIED, Assurance: assurance.Separate, Caveats: s.caveats(result)}
	failed := func(kind corev1.FailureKind) bool {
		return slices.ContainsFunc(s.placed, func(c *orchestratorv1.SearchCandidate) bool { return c.GetFailureKind() == kind })
	}
	switch {
	case s.bestID != "":
		outcome.Verdict = corev1.Verdict_VERDICT_ACCEPTED
		outcome.Message = fmt.Sprintf("the best of %d candidates is %s", len(s.placed), s.bestID)
		if score := s.publicScore(result); score != "" {
			outcome.Message += ", with " + score
		}
	case failed(corev1.FailureKind_FAILURE_KIND_SYSTEM):
		outcome.FailureKind, outcome.Message = corev1.FailureKind_FAILURE_KIND_SYSTEM, "the problem's verifier failed, and no candidate is known to be feasible"
	case failed(corev1.FailureKind_FAILURE_KIND_CANDIDATE):
		outcome.Verdict, outcome.FailureKind = corev1.Verdict_VERDICT_REJECTED, corev1.FailureKind_FAILURE_KIND_CANDIDATE
		outcome.Message = fmt.Sprintf("none of %d candidates is feasible", len(s.placed))
	case failed(corev1.FailureKind_FAILURE_KIND_PROTOCOL):
		outcome.FailureKind, outcome.Message = corev1.FailureKind_FAILURE_KIND_PROTOCOL, "no reply of the model held a program"
	default:
		outcome.Message = fmt.Sprintf("none of %d candidates could be verified", len(s.placed))
	}
	return outcome, nil
}

// addFigures measures the best beside the best start. Noisy figures are drawn afresh, since those that won it its place flatter it.
func (s *search) addFigures(ctx context.Context, result *orchestratorv1.SearchResult) (err error) {
	best, start, repeats := s.byID[result.GetBestId()], s.byID[result.GetStartId()], 1
	if start == best {
		start = nil
	}
	switch {
	case best == nil:
		return nil
	case s.noisy:
		repeats = figureRepeats
		result.Figures, err = s.measure(ctx, &series{name: "closing", subject: best, other: start}, repeats)
	case len(s.starts) > 0:
		first := &judgev1.EstimateRequest{Repeats: []*judgev1.Entrant{entrant(best.SearchCandidate)}}
		if start != nil {
			first.OtherRepeats = []*judgev1.Entrant{entrant(start.SearchCandidate)}
		}
		result.Figures, err = s.measure(ctx, &series{request: first}, repeats)
	}
	if err == nil && s.problem.GetFinalSet() != nil {
		result.FinalFigures, err = s.measure(ctx, &series{name: "final", subject: best, other: start, onFinalSet: true}, repeats)
	}
	return err
}

func (s *search) publicScore(result *orchestratorv1.SearchResult) string {
	if values := result.GetFigures().GetValues(); len(values) > 0 {
		return problemtext.Measured(slices.DeleteFunc(slices.Clone(values), func(v *judgev1.MeasuredValue) bool { return !isPublic(v.GetMean()) }))
	}
	public := slices.DeleteFunc(slices.Clone(s.byID[s.bestID].GetObservations()), func(o *corev1.Observation) bool { return !isPublic(o) })
	return problemtext.Score(s.problem.GetJudge(), public)
}

func (s *search) caveats(result *orchestratorv1.SearchResult) (caveats []string) {
	if failed := result.GetFigures().GetFailedRepeats(); failed > 0 {
		caveats = append(caveats, fmt.Sprintf("the best failed under %d of %d other seeds", failed, figureRepeats))
	}
	if result.GetFinalFigures().GetFailedRepeats() > 0 {
		caveats = append(caveats, "the best failed on the final set")
	}
	if s.noisy && len(result.GetFrontier()) > 0 {
		caveats = append(caveats, "the objectives are noisy, and the frontier rests on one measurement of each candidate")
	}
	return caveats
}

func hasFrontier(spec *judgev1.Spec) bool { return len(spec.GetObjectives()) > 1 }

func summarize(ctx context.Context, judge artifacts.JudgeFunc, spec *judgev1.Spec, candidates []*orchestratorv1.SearchCandidate) (*orchestratorv1.SearchResult, error) {
	result := &orchestratorv1.SearchResult{}
	for _, candidate := range candidates {
		if result.BestId = candidate.GetBestId(); candidate.GetMove() == orchestratorv1.SearchMove_SEARCH_MOVE_START {
			result.StartId = candidate.GetBestId()
			continue
		}
		if result.Candidates++; candidate.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
			result.Feasible++
		}
	}
	starts := candidates[:len(candidates)-int(result.GetCandidates())]
	result.Improved = len(starts) > 0 && result.GetBestId() != "" &&
		!slices.ContainsFunc(starts, func(c *orchestratorv1.SearchCandidate) bool { return c.GetId() == result.GetBestId() })
	all := entrants(candidates)
	if !hasFrontier(spec) || len(all) == 0 {
		return result, nil
	}
	pareto := proto.CloneOf(spec)
	pareto.Rule = judgev1.Rule_RULE_PARETO
	for _, objective := range pareto.GetObjectives() {
		objective.Weight = 0
	}
	judged, err := judge(ctx, &judgev1.JudgeRequest{Spec: pareto, Entrants: all})
	result.Frontier = judged.GetFrontier()
	return result, err
}

// entrants returns the candidates that the verifier observed.
func entrants(candidates []*orchestratorv1.SearchCandidate) []*judgev1.Entrant {
	var all []*judgev1.Entrant
	for _, candidate := range candidates {
		if len(candidate.GetObservations()) > 0 {
			all = append(all, entrant(candidate))
		}
	}
	return all
}
