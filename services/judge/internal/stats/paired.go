package stats

import "math"

const (
	// maxScale bounds the common denominator, and maxExactWork the additions, of an exact test.
	maxScale     = 1 << 20
	maxExactWork = 1 << 28
	// sameSum absorbs rounding, so that a sum as extreme as the observed one is counted as such.
	sameSum = 1e-9
)

// Difference is an exact fraction, with a positive denominator.
type Difference struct{ Numerator, Denominator int }

// SignFlip returns the two-sided p-value for paired differences being symmetric about zero: the
// share of all ways to sign them whose sum is at least as far from zero as theirs. It is exact
// unless that would take too long.
func (r Resampling) SignFlip(differences []Difference) (p float64, exact bool) {
	if steps, ok := wholeSteps(differences); ok {
		return exactSignFlip(steps), true
	}
	values := make([]float64, len(differences))
	var observed float64
	for i, d := range differences {
		values[i] = float64(d.Numerator) / float64(d.Denominator)
		observed += values[i]
	}
	random := r.source()
	extreme := 1 // the observed signs are one of the ways
	for range r.Resamples {
		var sum float64
		for _, value := range values {
			if random.Uint64()&1 == 0 {
				value = -value
			}
			sum += value
		}
		if math.Abs(sum) >= math.Abs(observed)-sameSum {
			extreme++
		}
	}
	return float64(extreme) / float64(r.Resamples+1), false
}

// wholeSteps scales the differences that are not zero to whole numbers, if those stay small.
func wholeSteps(differences []Difference) (steps []int, ok bool) {
	scale := 1
	for _, d := range differences {
		lowest := d.Denominator / gcd(abs(d.Numerator), d.Denominator)
		if scale *= lowest / gcd(scale, lowest); scale > maxScale {
			return nil, false
		}
	}
	total := 0
	for _, d := range differences {
		if d.Numerator != 0 {
			steps = append(steps, d.Numerator*scale/d.Denominator)
			total += abs(steps[len(steps)-1])
		}
	}
	return steps, total <= maxScale && total*len(steps) <= maxExactWork
}

func exactSignFlip(steps []int) float64 {
	// chances[s] is the chance that the steps which get a plus sign add up to s.
	chances := []float64{1}
	observed := 0
	for _, step := range steps {
		observed += step
		size := abs(step)
		chances = append(chances, make([]float64, size)...)
		for s := len(chances) - 1; s >= 0; s-- {
			if s >= size {
				chances[s] += chances[s-size]
			}
			chances[s] /= 2
		}
	}
	var p float64
	for s, chance := range chances {
		if abs(2*s-(len(chances)-1)) >= abs(observed) {
			p += chance
		}
	}
	return min(1, p)
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func abs(n int) int { return max(n, -n) }
