package judge

import (
	"fmt"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/archive"
	"github.com/assay/assay/services/judge/internal/order"
)

// migrationInterval is how many arrivals an island has, on average, before it passes its best to the next one.
const migrationInterval = 10

// islands is the part of a pool that the islands policy keeps.
type islands struct {
	// traits names the observations that tell members apart.
	traits   []string
	all      []*judgev1.Island
	arrivals int32
}

func restoreIslands(p *preferences, request *judgev1.AdvanceRequest) (*islands, error) {
	if request.GetPolicy() != judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS {
		return &islands{}, nil
	}
	s := &islands{traits: request.GetArchive(), arrivals: request.GetPool().GetArrivals()}
	if len(s.traits) == 0 {
		for _, objective := range p.spec.GetObjectives() {
			s.traits = append(s.traits, objective.GetObservation())
		}
	}
	saved := request.GetPool().GetIslands()
	for i := range max(int(request.GetIslands()), 1) {
		island := &judgev1.Island{}
		if i < len(saved) {
			island.Members = saved[i].GetMembers()
		}
		if err := p.checkContenders(island.GetMembers(), len(s.traits)); err != nil {
			return nil, err
		}
		s.all = append(s.all, island)
	}
	return s, nil
}

// checkContenders refuses what no earlier Advance under this spec has returned.
func (p *preferences) checkContenders(contenders []*judgev1.Contender, traits int) error {
	const most = 64
	for i, c := range contenders {
		repeated := slices.ContainsFunc(contenders[:i], func(other *judgev1.Contender) bool { return other.GetId() == c.GetId() })
		if i == most || repeated || len(c.GetValues()) != len(p.axes) || len(c.GetTraits()) != traits ||
			slices.ContainsFunc(c.GetValues(), func(x float64) bool { return !finite(x) }) {
			return fmt.Errorf("the pool's contender %q does not fit the spec: hand the pool back unchanged", c.GetId())
		}
	}
	return nil
}

// admit offers a candidate to its own island, and to any that is still empty.
func (s *islands) admit(by order.Order, point order.Point, entrant *judgev1.Entrant) {
	if len(s.all) == 0 {
		return
	}
	next := &judgev1.Contender{Id: point.ID, Values: point.Values}
	for _, name := range s.traits {
		next.Traits = append(next.Traits, traitOf(entrant, name))
	}
	for i, island := range s.all {
		if i == int(entrant.GetIsland())%len(s.all) || len(island.GetMembers()) == 0 {
			island.Members = archive.Admit(by, island.GetMembers(), next)
		}
	}
	if s.arrivals++; int(s.arrivals)%(migrationInterval*len(s.all)) != 0 {
		return
	}
	migrant := s.all[len(s.all)-1].GetMembers()[0]
	for _, island := range s.all {
		own := island.GetMembers()[0]
		island.Members, migrant = archive.Admit(by, island.GetMembers(), migrant), own
	}
}

func traitOf(entrant *judgev1.Entrant, name string) *judgev1.Trait {
	var observation *corev1.Observation
	if i := slices.IndexFunc(entrant.GetObservations(), func(o *corev1.Observation) bool { return o.GetName() == name }); i >= 0 {
		observation = entrant.GetObservations()[i]
	}
	if value, ok := number(observation); ok {
		return &judgev1.Trait{Number: value}
	}
	return &judgev1.Trait{Label: describe(name, observation)}
}

// anchors returns each island's best.
func (s *islands) anchors() (ids []string) {
	for _, island := range s.all {
		if members := island.GetMembers(); len(members) > 0 && !slices.Contains(ids, members[0].GetId()) {
			ids = append(ids, members[0].GetId())
		}
	}
	return ids
}
