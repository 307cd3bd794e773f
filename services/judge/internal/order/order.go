// Package order ranks points whose coordinates are all better when larger, and equal when they
// lie within a tolerance.
//
// "Within a tolerance" is not transitive, so no sort can use it as its comparison. Each order here
// therefore defines its ranking in terms that are, and agrees with the pairwise comparison wherever
// the tolerances are zero.
package order

import (
	"slices"
)

// Relation says how one point stands to another.
type Relation int

// The relations. Only the Pareto order finds points incomparable.
const (
	Equal Relation = iota
	Better
	Worse
	Incomparable
)

// Point is a candidate's value on each axis. A missing value is negative infinity.
type Point struct {
	ID     string
	Values []float64
}

// Order is a way to compare points.
type Order interface {
	// Compare says how a stands to b.
	Compare(a, b Point) Relation
	// Rank returns the points, given earliest first, best first.
	Rank(points []Point) []Point
	// Admit adds a point to the contenders that an earlier Admit returned, and drops those that can
	// no longer affect which point is best. It may reuse the slice.
	Admit(contenders []Point, next Point) []Point
	// Best returns what Rank would put first of all the points that were admitted.
	Best(contenders []Point) Point
}

// Tolerances holds, for each axis, the largest difference that counts as none.
type Tolerances []float64

// slack lets 1.1 and 1.0 be within 0.1 of each other, which in binary they are not.
const slack = 1 + 1e-9

// Beats says whether a is better than b on one axis by more than its tolerance.
func (t Tolerances) Beats(axis int, a, b float64) bool {
	return a-b > t[axis]*slack
}

// covers says whether a is at least as large as b on every axis, with no tolerance.
func covers(a, b Point) bool {
	for axis, value := range a.Values {
		if value < b.Values[axis] {
			return false
		}
	}
	return true
}

// keep returns a copy of the points for which wanted is true.
func keep(points []Point, wanted func(Point) bool) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !wanted(p) })
}
