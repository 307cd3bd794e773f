package judge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

var (
	noTolerance   = []float64{0}
	someTolerance = []float64{0, 1, 1.5, 2.5}
)

// field draws a spec and its entrants. Values lie on a small grid, so that ties and near ties are common.
func field(t *rapid.T, tolerances []float64, rules ...judgev1.Rule) (*judgev1.Spec, []*judgev1.Entrant) {
	if len(rules) == 0 {
		rules = []judgev1.Rule{lexicographic, weighted, pareto}
	}
	spec := maximizing(rapid.SampledFrom(rules).Draw(t, "rule"), rapid.SliceOfN(rapid.SampledFrom(tolerances), 1, 4).Draw(t, "tolerances")...)
	spec.Gates = []*judgev1.Gate{{Observation: "valid"}}
	for _, objective := range spec.GetObjectives() {
		objective.Direction = judgev1.Direction(rapid.Int32Range(1, 2).Draw(t, "direction"))
		objective.Weight = float64(rapid.IntRange(0, 3).Draw(t, "weight"))
	}
	entrants := make([]*judgev1.Entrant, rapid.IntRange(3, 12).Draw(t, "entrants"))
	for i := range entrants {
		axes := len(spec.GetObjectives())
		entrants[i] = point(fmt.Sprint("c", i), rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 2, 3, 4}), axes, axes).Draw(t, "values")...)
		flaw := rapid.IntRange(0, 9).Draw(t, "flaw")
		if flaw == 8 {
			entrants[i].Observations = entrants[i].GetObservations()[1:]
		}
		entrants[i].Observations = append(entrants[i].Observations, flag("valid", flaw != 9))
	}
	return spec, entrants
}

func TestComparisonIsReflexiveAndAntisymmetric(t *testing.T) {
	opposite := map[judgev1.Relation]judgev1.Relation{better: worse, worse: better, equal: equal, incomparable: incomparable}
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance)
		require.Equal(t, equal, compare(t, spec, e[0], e[0]).GetRelation())
		forth := compare(t, spec, e[0], e[1])
		require.Equal(t, opposite[forth.GetRelation()], compare(t, spec, e[1], e[0]).GetRelation())
		require.NotEmpty(t, forth.GetReasons())
		require.True(t, spec.GetRule() == pareto || forth.GetRelation() != incomparable)
	})
}

func TestWithoutTolerancesComparisonIsTransitiveAndTheRankingFollowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, noTolerance)
		relation := func(i, j int) judgev1.Relation { return compare(t, spec, e[i], e[j]).GetRelation() }
		if first, second := relation(0, 1), relation(1, 2); first == equal || first == better && second == better {
			require.Equal(t, second, relation(0, 2))
		}
		standings := rank(t, spec, e...).GetStandings()
		for i := range e {
			for j := range e {
				if r := relation(i, j); r == better || r == equal && i < j {
					require.Less(t, standings[i].GetRank(), standings[j].GetRank())
				}
			}
		}
	})
}

func TestFeasibleCandidatesComeFirstAndEveryCandidateHasOneRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance)
		response := rank(t, spec, e...)
		require.Len(t, response.GetRanking(), len(e))
		for _, a := range response.GetStandings() {
			require.Equal(t, a.GetId(), response.GetRanking()[a.GetRank()-1])
			for _, b := range response.GetStandings() {
				require.False(t, a.GetFeasible() && !b.GetFeasible() && a.GetRank() > b.GetRank())
			}
		}
	})
}

func TestTheBestIsNeverLostToAnEqualOrWorseCandidate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance)
		last := len(e) - 1
		before := rank(t, spec, e[:last]...).GetSelectedId()
		best := e[slices.IndexFunc(e, func(e *judgev1.Entrant) bool { return e.GetId() == before })]
		if r := compare(t, spec, e[last], best).GetRelation(); r == equal || r == worse {
			require.Equal(t, before, rank(t, spec, e...).GetSelectedId())
		}
	})
}

func TestNoCandidateIsBetterThanTheSelectedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance, weighted, pareto)
		selected := rank(t, spec, e...).GetSelectedId()
		best := e[slices.IndexFunc(e, func(e *judgev1.Entrant) bool { return e.GetId() == selected })]
		for _, other := range e {
			require.NotEqual(t, better, compare(t, spec, other, best).GetRelation())
		}
	})
}

func TestAnObservationThatTheSpecDoesNotNameChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance)
		before := rank(t, spec, e...)
		for _, one := range e {
			one.Observations = append(one.Observations, number("claimed", rapid.Float64().Draw(t, "claim")), suite("examples", "PF"))
		}
		require.True(t, proto.Equal(before, rank(t, spec, e...)))
	})
}

func TestTheFrontierIsExactlyTheNonDominatedSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tolerance := rapid.SampledFrom(someTolerance).Draw(t, "tolerance")
		values := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 2, 3, 4, 5, 6}), 2, 2), 1, 30).Draw(t, "values")
		var entrants []*judgev1.Entrant
		var want []string
		for i, p := range values {
			entrants = append(entrants, point(fmt.Sprint(i), p...))
			if !slices.ContainsFunc(values, func(q []float64) bool {
				return min(q[0]-p[0], q[1]-p[1]) >= -tolerance && max(q[0]-p[0], q[1]-p[1]) > tolerance
			}) {
				want = append(want, fmt.Sprint(i))
			}
		}
		require.Equal(t, want, rank(t, maximizing(pareto, tolerance, tolerance), entrants...).GetFrontier())
	})
}

func TestAPoolForgetsNothingThatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, e := field(t, someTolerance)
		response := search(t, &judgev1.AdvanceRequest{Spec: spec, Policy: judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO}, e...)
		if whole := rank(t, spec, e...); whole.GetVerdict() == accepted {
			require.Equal(t, whole.GetSelectedId(), response.GetBestId())
		} else {
			require.Empty(t, response.GetBestId())
		}

		spec.Rule = pareto
		frontier := rank(t, spec, e...).GetFrontier()
		require.Subset(t, frontier, response.GetAnchorIds())
		for _, objective := range spec.GetObjectives() {
			objective.Tolerance = 0
		}
		for i, member := range e {
			covered := slices.ContainsFunc(e[:i], func(earlier *judgev1.Entrant) bool {
				r := compare(t, spec, earlier, member).GetRelation()
				return r == better || r == equal
			})
			require.Equal(t, slices.Contains(frontier, member.GetId()) && !covered, slices.Contains(response.GetAnchorIds(), member.GetId()))
		}
	})
}
