package judge

import (
	"cmp"
	"fmt"
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/archive"
	"github.com/assay/assay/services/judge/internal/order"
)

const (
	defaultFamilies = 3
	keptLeaders     = 8
)

// pool is a search's feasible candidates, less those that can no longer matter.
type pool struct {
	*preferences
	policy judgev1.AnchorPolicy
	k      int
	// pareto compares objectives for the Pareto policy, whatever the spec's rule.
	pareto order.Pareto

	contenders, frontier []order.Point
	families             []*family
	retired              []string
	// dominated marks points of the frontier's list. Finding them anew would compare every pair at every step.
	dominated map[string]bool
	leaders   []*judgev1.Contender
	islands   *islands
}

type family struct {
	id         string
	draft      order.Point
	contenders []order.Point
}

func advance(p *preferences, request *judgev1.AdvanceRequest) (*judgev1.AdvanceResponse, error) {
	if p.scorer != nil {
		return nil, fmt.Errorf("a search needs the lexicographic, weighted or Pareto rule, not %s", ruleName(p.spec))
	}
	state, err := restorePool(p, request)
	if err != nil {
		return nil, err
	}
	all, err := p.assess(request.GetEntrants(), "")
	if err != nil {
		return nil, err
	}
	response := &judgev1.AdvanceResponse{}
	for i, a := range all {
		response.Standings = append(response.Standings, a.standing)
		if !a.standing.GetFeasible() {
			continue
		}
		if len(state.contenders) > 0 {
			response.Comparisons = append(response.Comparisons, p.comparePoints(a.point, p.order.Best(state.contenders)))
		}
		state.admit(a, cmp.Or(request.GetEntrants()[i].GetFamily(), a.point.ID))
		state.islands.admit(p.order, a.point, request.GetEntrants()[i])
	}
	response.Pool = state.message()
	if len(state.contenders) > 0 {
		response.BestId, response.AnchorIds = p.order.Best(state.contenders).ID, state.anchors()
	}
	return response, nil
}

func (s *pool) admit(a *assessment, familyID string) {
	s.contenders = s.order.Admit(s.contenders, a.point)
	if !slices.ContainsFunc(s.leaders, func(c *judgev1.Contender) bool { return c.GetId() == a.point.ID }) {
		s.leaders = archive.Ranked(s.order, append(s.leaders, &judgev1.Contender{Id: a.point.ID, Values: a.point.Values}))
		s.leaders = s.leaders[:min(len(s.leaders), keptLeaders)]
	}
	if s.policy == judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO {
		s.admitToFrontier(a.objectives)
	}
	if s.policy != judgev1.AnchorPolicy_ANCHOR_POLICY_TOP_K || slices.Contains(s.retired, familyID) {
		return
	}
	if i := slices.IndexFunc(s.families, func(f *family) bool { return f.id == familyID }); i >= 0 {
		s.families[i].contenders = s.order.Admit(s.families[i].contenders, a.point)
		return
	}
	s.families = append(s.families, &family{id: familyID, draft: a.point, contenders: []order.Point{a.point}})
	if len(s.families) > s.k {
		last := s.rankedFamilies()[len(s.families)-1]
		s.families = slices.DeleteFunc(s.families, func(f *family) bool { return f == last })
		s.retired = append(s.retired, last.id)
	}
}

func (s *pool) admitToFrontier(next order.Point) {
	s.frontier = s.pareto.Admit(s.frontier, next)
	if s.frontier[len(s.frontier)-1].ID != next.ID {
		return
	}
	for _, other := range s.frontier {
		switch s.pareto.Compare(next, other) {
		case order.Better:
			s.dominated[other.ID] = true
		case order.Worse:
			s.dominated[next.ID] = true
		}
	}
}

// rankedFamilies returns the families in the order of their drafts, best first.
func (s *pool) rankedFamilies() []*family {
	drafts := make([]order.Point, len(s.families))
	byID := make(map[string]*family, len(s.families))
	for i, f := range s.families {
		drafts[i], byID[f.id] = order.Point{ID: f.id, Values: f.draft.Values}, f
	}
	var ranked []*family
	for _, draft := range s.order.Rank(drafts) {
		ranked = append(ranked, byID[draft.ID])
	}
	return ranked
}

func (s *pool) anchors() []string {
	if s.policy == judgev1.AnchorPolicy_ANCHOR_POLICY_PARETO {
		return slices.DeleteFunc(ids(s.frontier), func(id string) bool { return s.dominated[id] })
	}
	if s.policy == judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS {
		return s.islands.anchors()
	}
	if s.policy == judgev1.AnchorPolicy_ANCHOR_POLICY_TOP_K {
		var anchors []string
		for _, f := range s.rankedFamilies() {
			anchors = append(anchors, s.order.Best(f.contenders).ID)
		}
		return anchors
	}
	return []string{s.order.Best(s.contenders).ID}
}

func restorePool(p *preferences, request *judgev1.AdvanceRequest) (*pool, error) {
	islands, err := restoreIslands(p, request)
	if err = cmp.Or(err, p.checkContenders(request.GetPool().GetLeaders(), 0)); err != nil {
		return nil, err
	}
	points := func(axes int, contenders ...*judgev1.Contender) []order.Point {
		all := make([]order.Point, len(contenders))
		for i, c := range contenders {
			all[i] = order.Point{ID: c.GetId(), Values: c.GetValues()}
			if len(c.GetValues()) != axes || slices.ContainsFunc(c.GetValues(), func(x float64) bool { return !finite(x) }) {
				err = fmt.Errorf("the pool's contender %q does not fit the spec: hand the pool back unchanged", c.GetId())
			}
		}
		return all
	}
	saved := request.GetPool()
	s := &pool{
		preferences: p,
		policy:      request.GetPolicy(),
		k:           cmp.Or(int(request.GetK()), defaultFamilies),
		pareto:      order.Pareto{Tolerances: objectiveTolerances(p.spec)},
		contenders:  points(len(p.axes), saved.GetContenders()...),
		frontier:    points(len(p.spec.GetObjectives()), saved.GetFrontier()...),
		retired:     slices.Clone(saved.GetRetiredFamilies()),
		dominated:   map[string]bool{},
		leaders:     slices.Clone(saved.GetLeaders()),
		islands:     islands,
	}
	for _, id := range saved.GetDominated() {
		s.dominated[id] = true
	}
	for _, f := range saved.GetFamilies() {
		if len(f.GetContenders()) == 0 || slices.ContainsFunc(s.families, func(g *family) bool { return g.id == f.GetId() }) {
			return nil, fmt.Errorf("the pool's family %q is empty or repeated: hand the pool back unchanged", f.GetId())
		}
		s.families = append(s.families, &family{
			id: f.GetId(), draft: points(len(p.axes), f.GetDraft())[0], contenders: points(len(p.axes), f.GetContenders()...),
		})
	}
	return s, err
}

func (s *pool) message() *judgev1.Pool {
	contenders := func(points ...order.Point) []*judgev1.Contender {
		all := make([]*judgev1.Contender, len(points))
		for i, p := range points {
			all[i] = &judgev1.Contender{Id: p.ID, Values: p.Values}
		}
		return all
	}
	saved := &judgev1.Pool{
		Contenders: contenders(s.contenders...), Frontier: contenders(s.frontier...), RetiredFamilies: s.retired,
		Dominated: slices.DeleteFunc(ids(s.frontier), func(id string) bool { return !s.dominated[id] }),
		Leaders:   s.leaders, Islands: s.islands.all, Arrivals: s.islands.arrivals,
	}
	for _, f := range s.families {
		saved.Families = append(saved.Families,
			&judgev1.Family{Id: f.id, Draft: contenders(f.draft)[0], Contenders: contenders(f.contenders...)})
	}
	return saved
}
