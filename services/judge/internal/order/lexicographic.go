package order

import (
	"cmp"
	"slices"
)

// Lexicographic lets the first axis on which two points differ decide.
//
// The best of many is found by narrowing: keep the points within tolerance of the top on the first
// axis, then of those the same on the second, and so on. The best so far keeps its place while it
// survives the narrowing. Replacing it by whatever wins the pairwise comparison would instead let a
// chain of small losses on the first axis add up without bound.
type Lexicographic struct{ Tolerances }

// Deciding returns the first axis on which a and b differ, or -1.
func (l Lexicographic) Deciding(a, b Point) int {
	for axis := range l.Tolerances {
		if l.Beats(axis, a.Values[axis], b.Values[axis]) || l.Beats(axis, b.Values[axis], a.Values[axis]) {
			return axis
		}
	}
	return -1
}

// Compare implements Order.
func (l Lexicographic) Compare(a, b Point) Relation {
	switch axis := l.Deciding(a, b); {
	case axis < 0:
		return Equal
	case a.Values[axis] > b.Values[axis]:
		return Better
	default:
		return Worse
	}
}

// Rank implements Order. After the best, it cuts each axis into bands one tolerance wide from the top down.
func (l Lexicographic) Rank(points []Point) []Point {
	if len(points) == 0 {
		return nil
	}
	var contenders []Point
	for _, p := range points {
		contenders = l.Admit(contenders, p)
	}
	best := l.Best(contenders)
	var rest []int
	for i, p := range points {
		if p.ID != best.ID {
			rest = append(rest, i)
		}
	}
	l.band(points, rest, 0)
	ranked := []Point{best}
	for _, i := range rest {
		ranked = append(ranked, points[i])
	}
	return ranked
}

// band sorts positions in points by the axes from the given one on, and last by position.
func (l Lexicographic) band(points []Point, positions []int, axis int) {
	if axis == len(l.Tolerances) {
		slices.Sort(positions)
		return
	}
	value := func(position int) float64 { return points[position].Values[axis] }
	slices.SortFunc(positions, func(a, b int) int { return cmp.Compare(value(b), value(a)) })
	for len(positions) > 0 {
		end := 1
		for end < len(positions) && !l.Beats(axis, value(positions[0]), value(positions[end])) {
			end++
		}
		l.band(points, positions[:end], axis+1)
		positions = positions[end:]
	}
}

// Admit implements Order. The best so far is the first contender.
func (l Lexicographic) Admit(contenders []Point, next Point) []Point {
	if slices.ContainsFunc(contenders, func(p Point) bool { return l.outlasts(p, next) }) {
		return contenders
	}
	contenders = append(contenders, next)
	best, survivors := contenders[0], l.narrow(contenders)
	if survivors[0].ID != best.ID {
		best = slices.MaxFunc(survivors, func(a, b Point) int { return slices.Compare(a.Values, b.Values) })
	}
	others := keep(contenders, func(p Point) bool {
		return p.ID != best.ID && !slices.ContainsFunc([]Point{next, best}, func(q Point) bool {
			return q.ID != p.ID && l.outlasts(q, p)
		})
	})
	return append([]Point{best}, others...)
}

// Best implements Order.
func (Lexicographic) Best(contenders []Point) Point { return contenders[0] }

func (l Lexicographic) narrow(points []Point) []Point {
	for axis := range l.Tolerances {
		top := slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Values[axis], b.Values[axis]) })
		points = keep(points, func(p Point) bool { return !l.Beats(axis, top.Values[axis], p.Values[axis]) })
	}
	return points
}

// outlasts says whether a survives each stage of any narrowing that b survives, at a value no lower.
func (l Lexicographic) outlasts(a, b Point) bool {
	for axis, value := range a.Values {
		if l.Beats(axis, value, b.Values[axis]) {
			return true
		}
		if value < b.Values[axis] {
			return false
		}
	}
	return true
}
