package judge_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/judge"
)

func TestGates(t *testing.T) {
	text := &corev1.Observation{Name: "x", Value: &corev1.Observation_Text{Text: "open"}}
	for _, c := range []struct {
		gate        *judgev1.Gate
		observation *corev1.Observation
		verdict     corev1.Verdict
		reason      string
	}{
		{&judgev1.Gate{}, flag("x", true), accepted, "x is true"},
		{&judgev1.Gate{}, flag("x", false), rejected, "x is false, but must be true"},
		{&judgev1.Gate{MustBeFalse: true}, flag("x", true), rejected, "x is true, but must be false"},
		{&judgev1.Gate{}, flag("y", true), unverified, "x was not observed"},
		{&judgev1.Gate{}, number("x", 1), unverified, "x is 1, where true or false is needed"},
		{&judgev1.Gate{}, suite("x", "PP"), accepted, "x: passed 2 of 2"},
		{&judgev1.Gate{}, suite("x", "PF"), rejected, "x: passed 1 of 2"},
		{&judgev1.Gate{}, suite("x", "PU"), unverified, "x: passed 1 of 2, and the rest could not be verified"},
		{&judgev1.Gate{}, suite("x", ""), unverified, "x: no test ran"},
		{&judgev1.Gate{Min: new(0.5)}, suite("x", "PF"), accepted, "x: passed 1 of 2"},
		{&judgev1.Gate{Min: new(0.0)}, number("x", -1), rejected, "x is -1, below the minimum of 0"},
		{&judgev1.Gate{Max: new(50.0)}, number("x", 50), accepted, "x is 50"},
		{&judgev1.Gate{Max: new(50.0)}, number("x", 1e6), rejected, "x is 1000000, above the maximum of 50"},
		{&judgev1.Gate{Max: new(50.0)}, number("x", math.NaN()), unverified, "x is NaN, where a finite number is needed"},
		{&judgev1.Gate{Text: new("shut")}, text, rejected, `x is "open", but must be "shut"`},
	} {
		c.gate.Observation = "x"
		standing := rank(t, &judgev1.Spec{Gates: []*judgev1.Gate{c.gate}}, entrant("a", c.observation)).GetStandings()[0]
		assert.Equal(t, []string{c.reason}, standing.GetReasons())
		assert.Equal(t, c.verdict, standing.GetVerdict(), c.reason)
		assert.Equal(t, c.verdict == accepted, standing.GetFeasible(), c.reason)
	}
}

func TestASpecThatAsksForNothingAcceptsNothing(t *testing.T) {
	assert.Equal(t, unverified, rank(t, &judgev1.Spec{}, entrant("a", flag("x", true))).GetVerdict())
}

func TestWithNoneFeasibleTheBestIsStillSelected(t *testing.T) {
	response := rank(t, observe.Passing("examples"),
		entrant("no code"), entrant("one", suite("examples", "PFFF")), entrant("three", suite("examples", "PPPF")))
	assert.Equal(t, []string{"three", "one", "no code"}, response.GetRanking())
	assert.Equal(t, rejected, response.GetVerdict())
	assert.Equal(t, []string{
		"three: examples: passed 3 of 4",
		"no candidate is feasible, so it is only the best there is",
		"against one: neither is feasible; better on examples (0.75 against 0.25)",
	}, response.GetReasons())
}

func TestComparisonsGiveReasons(t *testing.T) {
	spec := maximizing(lexicographic, 0.1, 0)
	spec.Objectives[1].Direction = judgev1.Direction_DIRECTION_MINIMIZE
	assert.Equal(t, []string{"equal on x0 (1.1 against 1, within 0.1)", "worse on x1 (2.00000001 against 2)"},
		compare(t, spec, point("a", 1.1, 2.00000001), point("b", 1, 2)).GetReasons())

	spec.Rule, spec.Objectives[0].Weight = weighted, 10
	assert.Equal(t, []string{"better on weighted sum (15 against 9)"}, compare(t, spec, point("a", 2, 5), point("b", 1, 1)).GetReasons())
	assert.Equal(t, better, compare(t, spec, point("a", math.MaxFloat64, 0), point("b", 1, 1)).GetRelation())

	spec.Rule = pareto
	assert.Equal(t, incomparable, compare(t, spec, point("a", 2, 5), point("b", 1, 1)).GetRelation())
}

func TestSmallLossesDoNotAddUp(t *testing.T) {
	spec := maximizing(lexicographic, 0.5, 0)
	a, b, c := point("a", 10, 0), point("b", 9.6, 1), point("c", 9.2, 2)
	require.Equal(t, better, compare(t, spec, c, b).GetRelation())
	assert.Equal(t, "b", rank(t, spec, a, b, c).GetSelectedId())
}

func TestTolerancesNeverEmptyTheFrontier(t *testing.T) {
	response := rank(t, maximizing(pareto, 1.5, 1.5, 1.5), point("a", 2, 1, 0), point("b", 0, 2, 1), point("c", 1, 0, 2))
	assert.Equal(t, []string{"a", "b", "c"}, response.GetFrontier())
}

func TestTopKAnchorsAreTheBestOfTheBestDraftsFamilies(t *testing.T) {
	child := func(id, family string, value float64) *judgev1.Entrant {
		e := point(id, value)
		e.Family = family
		return e
	}
	response := search(t, &judgev1.AdvanceRequest{Spec: maximizing(lexicographic, 0), Policy: judgev1.AnchorPolicy_ANCHOR_POLICY_TOP_K, K: 2},
		point("a", 1), point("b", 3), entrant("broken"), child("mended", "broken", 4), child("b1", "b", 9), child("b2", "b", 5), child("a1", "a", 99))
	assert.Equal(t, []string{"mended", "b1"}, response.GetAnchorIds())
	assert.Equal(t, "a1", response.GetBestId())
	assert.Equal(t, []string{"better on x0 (99 against 9)"}, response.GetComparisons()[0].GetReasons())
}

func TestAPoolDoesNotGrowWithTheSearch(t *testing.T) {
	var entrants []*judgev1.Entrant
	for i := range 1000 {
		entrants = append(entrants, point(fmt.Sprint(i), float64(i/10), float64(i%7)))
	}
	for _, rule := range []judgev1.Rule{lexicographic, weighted, pareto} {
		pool := search(t, &judgev1.AdvanceRequest{Spec: maximizing(rule, 2, 1), Policy: judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO}, entrants...).GetPool()
		assert.Less(t, len(pool.GetContenders())+len(pool.GetFrontier()), 20, rule)
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	edited := func(edit func(*judgev1.Spec)) *judgev1.JudgeRequest {
		spec := maximizing(lexicographic, 0, 0)
		edit(spec)
		return &judgev1.JudgeRequest{Spec: spec, Entrants: []*judgev1.Entrant{point("a", 1, 1)}}
	}
	for want, request := range map[string]*judgev1.JudgeRequest{
		"needs a direction":      edited(func(s *judgev1.Spec) { s.Objectives[0].Direction = 0 }),
		"its tolerance":          edited(func(s *judgev1.Spec) { s.Objectives[0].Tolerance = math.NaN() }),
		"its weight":             edited(func(s *judgev1.Spec) { s.Objectives[0].Weight = -1 }),
		"listed twice":           edited(func(s *judgev1.Spec) { s.Objectives[1].Observation = "x0" }),
		"takes no objectives":    edited(func(s *judgev1.Spec) { s.Rule = judgev1.Rule_RULE_EXAMPLES }),
		"min 2 is above max 1":   edited(func(s *judgev1.Spec) { s.Gates = []*judgev1.Gate{{Min: new(2.0), Max: new(1.0)}} }),
		"just one of":            edited(func(s *judgev1.Spec) { s.Gates = []*judgev1.Gate{{Min: new(2.0), MustBeFalse: true}} }),
		"two entrants":           {Entrants: []*judgev1.Entrant{point("a"), point("a")}},
		"two observations named": {Entrants: []*judgev1.Entrant{entrant("a", flag("x", true), flag("x", false))}},
	} {
		_, err := judge.New().Judge(t.Context(), request)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
	}

	_, err := judge.New().Advance(t.Context(), &judgev1.AdvanceRequest{
		Spec: maximizing(pareto, 0, 0), Pool: &judgev1.Pool{Contenders: []*judgev1.Contender{{Id: "a", Values: []float64{1}}}},
	})
	assert.ErrorContains(t, err, "does not fit the spec")
}

func TestTheReviewRule(t *testing.T) {
	findings := []*judgev1.Finding{
		{Severity: judgev1.Severity_SEVERITY_LOW, Confidence: 1, Reproduced: true},
		{Severity: judgev1.Severity_SEVERITY_MEDIUM, Confidence: 0.6},
		{Severity: judgev1.Severity_SEVERITY_HIGH, Confidence: 0.59, Reproduced: true},
	}
	for _, c := range []struct {
		rule *judgev1.ReviewRule
		want []int32
	}{
		{nil, []int32{1}},
		{&judgev1.ReviewRule{RequireReproduced: true}, nil},
		{&judgev1.ReviewRule{MinConfidence: new(0.0)}, []int32{1, 2}},
		{&judgev1.ReviewRule{MinSeverity: judgev1.Severity_SEVERITY_LOW}, []int32{0, 1}},
	} {
		response, err := judge.New().Flag(t.Context(), &judgev1.FlagRequest{Rule: c.rule, Findings: findings})
		require.NoError(t, err)
		assert.Equal(t, c.want, response.GetFlagging())
		assert.Equal(t, c.want != nil, response.GetFlagged())
		assert.Len(t, response.GetReasons(), len(findings))
	}
}
