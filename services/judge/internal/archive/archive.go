// Package archive keeps a few candidates that differ from each other, so that a search has more than its best to build on.
//
// It does the job of a MAP-Elites grid, and needs no ranges or bins: when it is over its size, the two
// members that are most alike compete, and the worse one goes.
package archive

import (
	"math"
	"slices"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/order"
)

// size bounds the members, and so the cost of a step.
const size = 12

// Admit returns the members, best first, once next has been offered. All have as many traits.
func Admit(by order.Order, members []*judgev1.Contender, next *judgev1.Contender) []*judgev1.Contender {
	if slices.ContainsFunc(members, func(m *judgev1.Contender) bool { return m.GetId() == next.GetId() }) {
		return members
	}
	// The newcomer wins a tie, which lets a search drift across a plateau.
	members = Ranked(by, append([]*judgev1.Contender{next}, members...))
	low, high := bounds(members)
	closest, better, worse := math.Inf(1), 0, 0
	for j := range members {
		for i := range j {
			if d := distance(members[i], members[j], low, high); d <= closest {
				closest, better, worse = d, i, j
			}
		}
	}
	if closest > 0 && len(members) <= size {
		return members
	}
	// A step into new ground is often a small one, and must not lose to the member that it came from.
	if closest > 0 && better > 0 && isAlone(members, worse, low, high) && !isAlone(members, better, low, high) {
		worse = better
	}
	return slices.Delete(members, worse, worse+1)
}

// Ranked returns contenders best first. Of two equal ones, the one that is given first comes first.
func Ranked(by order.Order, contenders []*judgev1.Contender) []*judgev1.Contender {
	points, byID := make([]order.Point, len(contenders)), make(map[string]*judgev1.Contender, len(contenders))
	for i, c := range contenders {
		points[i], byID[c.GetId()] = order.Point{ID: c.GetId(), Values: c.GetValues()}, c
	}
	var ranked []*judgev1.Contender
	for _, point := range by.Rank(points) {
		ranked = append(ranked, byID[point.ID])
	}
	return ranked
}

func bounds(members []*judgev1.Contender) (low, high []float64) {
	for t, trait := range members[0].GetTraits() {
		low, high = append(low, trait.GetNumber()), append(high, trait.GetNumber())
		for _, m := range members {
			low[t], high[t] = min(low[t], m.GetTraits()[t].GetNumber()), max(high[t], m.GetTraits()[t].GetNumber())
		}
	}
	return low, high
}

// distance adds up how far apart two members are in each trait, as a share of the archive's range in it.
func distance(a, b *judgev1.Contender, low, high []float64) (sum float64) {
	for t, x := range a.GetTraits() {
		switch y := b.GetTraits()[t]; {
		case x.GetLabel() != y.GetLabel():
			sum++
		case x.GetNumber() != y.GetNumber():
			// Halves keep the widest range finite.
			sum += math.Abs(x.GetNumber()/2-y.GetNumber()/2) / max(high[t]/2-low[t]/2, math.SmallestNonzeroFloat64)
		}
	}
	return sum
}

// isAlone reports whether a member is the only one at an end of some trait's range.
func isAlone(members []*judgev1.Contender, at int, low, high []float64) bool {
	for t, trait := range members[at].GetTraits() {
		value := trait.GetNumber()
		shares := func(m *judgev1.Contender) bool { return m != members[at] && m.GetTraits()[t].GetNumber() == value }
		if (value == low[t] || value == high[t]) && !slices.ContainsFunc(members, shares) {
			return true
		}
	}
	return false
}
