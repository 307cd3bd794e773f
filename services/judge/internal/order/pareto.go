package order

import (
	"cmp"
	"slices"
)

// Pareto finds a point better when it beats the other on some axis and is beaten on none.
//
// With tolerances on three or more axes that alone can go round in a circle and leave no frontier.
// So the gains must also outweigh the tolerated losses, each measured in its axis's tolerance. On
// one or two axes they always do.
type Pareto struct{ Tolerances }

// Compare implements Order.
func (o Pareto) Compare(a, b Point) Relation {
	switch {
	case o.dominates(a, b):
		return Better
	case o.dominates(b, a):
		return Worse
	case Lexicographic(o).Deciding(a, b) < 0:
		return Equal
	default:
		return Incomparable
	}
}

func (o Pareto) dominates(a, b Point) bool {
	var ahead, aheadExactly bool
	var net float64
	for axis, tolerance := range o.Tolerances {
		x, y := a.Values[axis], b.Values[axis]
		if o.Beats(axis, y, x) {
			return false
		}
		ahead = ahead || o.Beats(axis, x, y)
		if tolerance == 0 {
			aheadExactly = aheadExactly || x > y
		} else if x != y {
			net += (x - y) / tolerance
		}
	}
	return aheadExactly || ahead && net > 0
}

// Frontier returns the points that no other is better than, in their order.
func (o Pareto) Frontier(points []Point) []Point {
	return keep(points, func(p Point) bool { return !o.dominated(p, points) })
}

func (o Pareto) dominated(p Point, by []Point) bool {
	return slices.ContainsFunc(by, func(q Point) bool { return o.dominates(q, p) })
}

// Rank implements Order: the frontier, then the frontier of the rest, and so on, each earliest first.
func (o Pareto) Rank(points []Point) []Point {
	// A point's layer is the length of the longest chain of better points above it.
	layers := make([]int, len(points))
	var layer func(i int) int
	layer = func(i int) int {
		if layers[i] == 0 {
			layers[i] = 1
			for j, q := range points {
				if o.dominates(q, points[i]) {
					layers[i] = max(layers[i], layer(j)+1)
				}
			}
		}
		return layers[i]
	}
	positions := make([]int, len(points))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(layer(a), layer(b)) })
	ranked := make([]Point, len(points))
	for rank, i := range positions {
		ranked[rank] = points[i]
	}
	return ranked
}

// Admit implements Order. A point is dropped only for one that covers it, since that one is better
// than everything that the dropped point is better than.
func (o Pareto) Admit(contenders []Point, next Point) []Point {
	if slices.ContainsFunc(contenders, func(p Point) bool { return covers(p, next) }) {
		return contenders
	}
	contenders = append(contenders, next)
	return keep(contenders, func(p Point) bool {
		return p.ID == next.ID || !covers(next, p) || !o.dominated(p, contenders)
	})
}

// Best implements Order.
func (o Pareto) Best(contenders []Point) Point {
	// Rounding at the edge of a tolerance is the only way for every point to be dominated.
	return contenders[max(0, slices.IndexFunc(contenders, func(p Point) bool { return !o.dominated(p, contenders) }))]
}
