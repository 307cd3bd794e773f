package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
)

// maxVerifierFailures in a row show that the verifier is broken, and not just caught out once.
const maxVerifierFailures = 3

// place judges a finished attempt, adds it to the tree and records where it stands.
func (s *search) place(ctx context.Context, a *attempt) error {
	n, execution := a.node, a.evaluation.GetResponse().GetExecution()
	switch {
	case a.unusable != nil:
		n.fail(corev1.FailureKind_FAILURE_KIND_PROTOCOL, a.unusable.GetMessage())
		if n.parent != nil && a.wasAskedFor() && s.run.Rules() >= rules.Second {
			s.failedEdit, n.trouble = n, a.unusable.GetMessage()
			if a.unusable.GetFault() == generatorv1.Fault_FAULT_TRUNCATED {
				n.trouble = problemtext.TooLong
			}
		}
	case n.GetSameAs() != "":
		first := s.byID[n.GetSameAs()]
		n.Verdict, n.FailureKind, n.Reasons, n.Observations, n.trouble = first.GetVerdict(), first.GetFailureKind(), first.GetReasons(), first.GetObservations(), first.trouble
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
		n.Observations, n.artifact = brief(s.problem, execution.GetObservations()), a.evaluation.GetResponse().GetArtifact()
		s.noisy = s.noisy || s.isNoisy(a.evaluation.GetResponse())
		if err := s.judge(ctx, n); err != nil {
			return err
		}
	}
	n.BestId, n.Seconds = s.bestID, s.run.Seconds()
	s.learn(n)
	if err := s.run.Record(ctx, n.GetId(), n.SearchCandidate); err != nil {
		return err
	}
	// A failure that an earlier attempt stopped at does not stop the one that resumes it.
	isNew := !s.run.Done(n.GetId()) && s.run.Unrepeatable() == nil && a.wasAskedFor()
	if n.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM && s.verifierFailures >= maxVerifierFailures && isNew {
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
// and the pool need not be on record.
func (s *search) judge(ctx context.Context, n *node) error {
	if s.noisy {
		if err := s.challenge(ctx, n); err != nil {
			return err
		}
	}
	var advanced *judgev1.AdvanceResponse
	err := s.run.Retry(ctx, func() (err error) {
		advanced, err = s.run.Clients.Judge.Advance(ctx, &judgev1.AdvanceRequest{
			Spec: s.problem.GetJudge(), Policy: s.settings.GetPolicy(), K: s.settings.GetK(), Islands: s.settings.GetIslands(), Archive: s.problem.GetArchive(),
			Pool: s.pool, Entrants: []*judgev1.Entrant{n.averaged()},
		})
		return err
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
	case s.noisy:
		n.Comparisons = nil // One measurement shows nothing.
	case parent != nil && parent.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED && parent.GetId() != s.bestID:
		compared, err := s.compare(ctx, entrant(n.SearchCandidate), entrant(parent.SearchCandidate))
		if err != nil {
			return err
		}
		n.Comparisons = append(n.Comparisons, compared)
	}
	s.pool, s.anchors = advanced.GetPool(), advanced.GetAnchorIds()
	return s.crown(ctx, n, advanced.GetBestId())
}

// crown settles which candidate is the best. Under noise that is not the one with the best figure, but the last to win a challenge.
func (s *search) crown(ctx context.Context, n *node, bestFigure string) (err error) {
	switch {
	case !s.noisy:
		s.bestID = bestFigure
		return nil
	case n.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED:
	case s.bestID == "":
		s.bestID = n.GetId()
		n.Repeated, err = s.measure(ctx, &series{name: n.GetId() + "/repeat", subject: n}, 2*firstRepeats)
		n.noteMeans(n.GetRepeated().GetValues())
	case n.GetRepeated().GetBetter():
		s.bestID = n.GetId()
	}
	if s.bestID != "" && s.settings.GetPolicy() == judgev1.AnchorPolicy_ANCHOR_POLICY_GREEDY {
		s.anchors = []string{s.bestID}
	}
	return err
}

func (s *search) compare(ctx context.Context, one, other *judgev1.Entrant) (comparison *judgev1.Comparison, err error) {
	err = s.run.Retry(ctx, func() error {
		compared, err := s.run.Clients.Judge.Compare(ctx, &judgev1.CompareRequest{Spec: s.problem.GetJudge(), Entrant: one, Other: other})
		comparison = compared.GetComparison()
		return err
	})
	return comparison, err
}

// learn notes what later plans and prompts need of a placed candidate.
func (s *search) learn(n *node) {
	s.placed, s.byID[n.GetId()] = append(s.placed, n.SearchCandidate), n
	s.models.note(n.GetModel(), n.GetId() == s.bestID || slices.ContainsFunc(n.GetComparisons(), func(c *judgev1.Comparison) bool {
		return c.GetRelation() == judgev1.Relation_RELATION_BETTER
	}))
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
	if n.GetSameAs() != "" {
		outcome = problemtext.Repeated
	}
	line := problemtext.Attempt(n.GetNotes(), outcome)
	switch n.GetMove() {
	case orchestratorv1.SearchMove_SEARCH_MOVE_DRAFT:
		s.drafted = remember(s.drafted, line)
	case orchestratorv1.SearchMove_SEARCH_MOVE_IMPROVE:
		n.parent.tried = remember(n.parent.tried, line)
	}
}

// brief keeps the observations that are reported, judged or archived by, without their provenance.
func brief(problem *verifierv1.Problem, observations []*corev1.Observation) (kept []*corev1.Observation) {
	spec := problem.GetJudge()
	for _, o := range observations {
		if isPublic(o) || slices.Contains(problem.GetArchive(), o.GetName()) ||
			slices.ContainsFunc(spec.GetGates(), func(g *judgev1.Gate) bool { return g.GetObservation() == o.GetName() }) ||
			slices.ContainsFunc(spec.GetObjectives(), func(g *judgev1.Objective) bool { return g.GetObservation() == o.GetName() }) {
			kept = append(kept, &corev1.Observation{Name: o.GetName(), Value: o.GetValue(), Visibility: o.GetVisibility()})
		}
	}
	return kept
}

func entrant(candidate *orchestratorv1.SearchCandidate) *judgev1.Entrant {
	e := &judgev1.Entrant{Id: candidate.GetId(), Observations: candidate.GetObservations(), Island: candidate.GetIsland()}
	if candidate.GetFamily() != candidate.GetId() {
		e.Family = candidate.GetFamily()
	}
	return e
}
