package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
)

// maxVerifierFailures in a row show that the verifier is broken, and not just caught out once.
const maxVerifierFailures = 3

// place judges a finished attempt, adds it to the tree and records where it stands.
func (s *search) place(ctx context.Context, a *attempt) error {
	n, execution := a.node, a.evaluation.GetResponse().GetExecution()
	n.code, n.Notes, n.Usage = a.evaluation.GetCode(), a.reply.GetAnswer().GetNotes(), a.reply.GetUsage()
	switch {
	case a.reply.GetFailure() != nil:
		n.fail(corev1.FailureKind_FAILURE_KIND_PROTOCOL, a.reply.GetFailure().GetMessage())
	case a.evaluation.GetVerifierFailed():
		n.fail(corev1.FailureKind_FAILURE_KIND_SYSTEM, "the problem's verifier failed")
	case artifacts.FailureVerdict(execution) == corev1.Verdict_VERDICT_UNVERIFIED:
		n.fail(corev1.FailureKind_FAILURE_KIND_UNSPECIFIED, artifacts.PublicFailure(execution))
	case execution.GetCause() != corev1.Cause_CAUSE_UNSPECIFIED:
		n.fail(corev1.FailureKind_FAILURE_KIND_CANDIDATE, artifacts.PublicFailure(execution))
		n.trouble = n.GetReasons()[0]
		if execution.GetSuite().GetVisibility() == corev1.Visibility_VISIBILITY_PUBLIC {
			n.trouble = strings.TrimSpace(n.trouble + "\n" + execution.GetDetail().GetStderr())
		}
	default:
		if err := s.run.Retry(ctx, func() error { return s.judge(ctx, n, execution.GetObservations()) }); err != nil {
			return err
		}
	}
	n.BestId, n.Seconds = s.bestID, s.run.Seconds()
	s.learn(n)
	if err := s.run.Record(ctx, n.GetId(), n.SearchCandidate); err != nil {
		return err
	}
	// A failure that an earlier attempt stopped at does not stop the one that resumes it.
	if n.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM && s.verifierFailures >= maxVerifierFailures && !s.run.Done(n.GetId()) {
		return fmt.Errorf("the problem's verifier failed on %d artifacts in a row, the last of them %s's", s.verifierFailures, n.GetId())
	}
	return nil
}

func (n *node) fail(kind corev1.FailureKind, reasons ...string) {
	n.Verdict, n.FailureKind, n.Reasons = corev1.Verdict_VERDICT_UNVERIFIED, kind, reasons
	if kind == corev1.FailureKind_FAILURE_KIND_CANDIDATE {
		n.Verdict = corev1.Verdict_VERDICT_REJECTED
	}
}

// judge has the Judge add a candidate to the pool. The Judge is pure, so a resumed run asks again
// and the pool need not be on record. It changes the tree only when it succeeds.
func (s *search) judge(ctx context.Context, n *node, observations []*corev1.Observation) error {
	spec := s.problem.GetJudge()
	n.Observations = brief(spec, observations)
	advanced, err := s.run.Clients.Judge.Advance(ctx, &judgev1.AdvanceRequest{
		Spec: spec, Policy: s.settings.GetPolicy(), K: s.settings.GetK(), Pool: s.pool, Entrants: []*judgev1.Entrant{entrant(n.SearchCandidate)},
	})
	if err != nil {
		return err
	}
	standing := advanced.GetStandings()[0]
	n.Verdict, n.Reasons, n.Comparisons = standing.GetVerdict(), standing.GetReasons(), advanced.GetComparisons()
	switch parent := n.parent; {
	case standing.GetVerdict() == corev1.Verdict_VERDICT_UNVERIFIED:
		n.fail(corev1.FailureKind_FAILURE_KIND_SYSTEM, "the problem's verifier failed: "+artifacts.Unjudged(standing))
	case !standing.GetFeasible():
		n.fail(corev1.FailureKind_FAILURE_KIND_CANDIDATE, standing.GetReasons()...)
		// The Judge's reasons quote values, so they are for a prompt only where it saw none that is private.
		reasons := n.facts()
		if len(reasons) == len(n.GetObservations()) {
			reasons = slices.Concat(standing.GetReasons(), reasons)
		}
		n.trouble = problemtext.Infeasible(reasons)
	case parent != nil && parent.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED && parent.GetId() != s.bestID:
		compared, err := s.run.Clients.Judge.Compare(ctx, &judgev1.CompareRequest{
			Spec: spec, Entrant: entrant(n.SearchCandidate), Other: entrant(parent.SearchCandidate),
		})
		if err != nil {
			return err
		}
		n.Comparisons = append(n.Comparisons, compared.GetComparison())
	}
	s.pool, s.bestID, s.anchors = advanced.GetPool(), advanced.GetBestId(), advanced.GetAnchorIds()
	return nil
}

// learn notes what later plans and prompts need of a placed candidate.
func (s *search) learn(n *node) {
	if s.byID == nil {
		s.byID = map[string]*node{}
	}
	s.placed, s.byID[n.GetId()] = append(s.placed, n.SearchCandidate), n
	switch {
	case n.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM:
		s.verifierFailures++
		return
	case n.GetVerdict() == corev1.Verdict_VERDICT_UNVERIFIED:
		return
	case len(n.GetObservations()) > 0:
		s.verifierFailures = 0
	}
	outcome := strings.Join(n.facts(), ", ")
	if n.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_CANDIDATE {
		outcome, _, _ = strings.Cut(n.trouble, "\n")
		if n.fixes < s.settings.GetDebugDepth() {
			s.broken = remember(s.broken, n)
		}
	}
	line := problemtext.Attempt(n.GetNotes(), outcome)
	switch n.GetMove() {
	case orchestratorv1.SearchMove_SEARCH_MOVE_DRAFT:
		s.drafted = remember(s.drafted, line)
	case orchestratorv1.SearchMove_SEARCH_MOVE_IMPROVE:
		n.parent.tried = remember(n.parent.tried, line)
	}
}

// brief keeps the observations that are reported or judged, without their provenance.
func brief(spec *judgev1.Spec, observations []*corev1.Observation) []*corev1.Observation {
	var kept []*corev1.Observation
	for _, o := range observations {
		if isPublic(o) ||
			slices.ContainsFunc(spec.GetGates(), func(g *judgev1.Gate) bool { return g.GetObservation() == o.GetName() }) ||
			slices.ContainsFunc(spec.GetObjectives(), func(g *judgev1.Objective) bool { return g.GetObservation() == o.GetName() }) {
			kept = append(kept, &corev1.Observation{Name: o.GetName(), Value: o.GetValue(), Visibility: o.GetVisibility()})
		}
	}
	return kept
}

func entrant(candidate *orchestratorv1.SearchCandidate) *judgev1.Entrant {
	e := &judgev1.Entrant{Id: candidate.GetId(), Observations: candidate.GetObservations()}
	if candidate.GetFamily() != candidate.GetId() {
		e.Family = candidate.GetFamily()
	}
	return e
}
