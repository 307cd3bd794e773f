package judge

import (
	"fmt"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
)

// rank orders assessed entrants, given earliest first, and explains the choice.
func (p *preferences) rank(all []*assessment) *judgev1.JudgeResponse {
	response := &judgev1.JudgeResponse{}
	byID := make(map[string]*assessment, len(all))
	var feasible, infeasible []order.Point
	for _, a := range all {
		byID[a.point.ID] = a
		response.Standings = append(response.Standings, a.standing)
		if a.standing.GetFeasible() {
			feasible = append(feasible, a.point)
		} else {
			infeasible = append(infeasible, a.point)
		}
	}
	response.Ranking = ids(append(p.order.Rank(feasible), p.order.Rank(infeasible)...))
	var rank int32
	for _, id := range response.GetRanking() {
		rank++
		byID[id].standing.Rank = rank
	}
	selected := byID[response.GetRanking()[0]]
	response.SelectedId, response.Verdict = selected.point.ID, selected.standing.GetVerdict()
	response.Reasons = []string{selected.point.ID + ": " + summary(selected.standing)}
	if len(feasible) == 0 {
		response.Reasons = append(response.Reasons, "no candidate is feasible, so it is only the best there is")
	}
	if pareto, ok := p.order.(order.Pareto); ok && len(feasible) > 0 {
		response.Frontier = ids(pareto.Frontier(feasible))
		response.Reasons = append(response.Reasons,
			fmt.Sprintf("it is the earliest of %d on the Pareto frontier", len(response.GetFrontier())))
	}
	if len(all) > 1 {
		response.Reasons = append(response.Reasons, p.againstRunnerUp(selected, byID[response.GetRanking()[1]]))
	}
	return response
}

func (p *preferences) againstRunnerUp(selected, second *assessment) string {
	comparison := p.compare(selected, second)
	reason := "against " + second.point.ID + ": " + strings.Join(comparison.GetReasons(), "; ")
	if comparison.GetRelation() == judgev1.Relation_RELATION_EQUAL {
		return reason + "; a tie leaves the best so far in place"
	}
	if comparison.GetRelation() == judgev1.Relation_RELATION_WORSE {
		return reason + "; but a third candidate beats " + second.point.ID + " on an earlier objective"
	}
	return reason
}

// compare says how a stands to b. Feasibility comes before the objectives.
func (p *preferences) compare(a, b *assessment) *judgev1.Comparison {
	if a.standing.GetFeasible() == b.standing.GetFeasible() {
		comparison := p.comparePoints(a.point, b.point)
		if !a.standing.GetFeasible() {
			comparison.Reasons = append([]string{"neither is feasible"}, comparison.GetReasons()...)
		}
		return comparison
	}
	relation, loser := judgev1.Relation_RELATION_BETTER, b
	if b.standing.GetFeasible() {
		relation, loser = judgev1.Relation_RELATION_WORSE, a
	}
	return &judgev1.Comparison{
		Id: a.point.ID, OtherId: b.point.ID, Relation: relation,
		Reasons: []string{fmt.Sprintf("%s is not feasible (%s)", loser.point.ID, summary(loser.standing))},
	}
}

func (p *preferences) comparePoints(a, b order.Point) *judgev1.Comparison {
	relations := [...]judgev1.Relation{
		order.Equal:        judgev1.Relation_RELATION_EQUAL,
		order.Better:       judgev1.Relation_RELATION_BETTER,
		order.Worse:        judgev1.Relation_RELATION_WORSE,
		order.Incomparable: judgev1.Relation_RELATION_INCOMPARABLE,
	}
	relation := p.order.Compare(a, b)
	return &judgev1.Comparison{Id: a.ID, OtherId: b.ID, Relation: relations[relation], Reasons: p.differences(a, b, relation)}
}

func summary(standing *judgev1.Standing) string {
	if len(standing.GetReasons()) == 0 {
		return "the spec asks for no evidence"
	}
	return strings.Join(standing.GetReasons(), "; ")
}

func ids(points []order.Point) []string {
	all := make([]string, len(points))
	for i, p := range points {
		all[i] = p.ID
	}
	return all
}
