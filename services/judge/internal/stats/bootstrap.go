package stats

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Share is one cluster's part of a ratio of sums.
type Share struct{ Numerator, Denominator float64 }

// Sum adds shares up.
func Sum(shares []Share) Share {
	var sum Share
	for _, share := range shares {
		sum.Numerator += share.Numerator
		sum.Denominator += share.Denominator
	}
	return sum
}

// Resampling fixes a bootstrap or a sampled test.
type Resampling struct {
	Seed      uint64
	Resamples int
	Level     float64
}

// Bootstrap returns the percentile interval of the ratio of sums, resampling whole clusters.
// Resamples whose denominator is zero have no ratio and are left out; ok is false if all are.
func (r Resampling) Bootstrap(clusters []Share) (low, high float64, ok bool) {
	random := r.source()
	ratios := make([]float64, 0, r.Resamples)
	for range r.Resamples {
		var sum Share
		for range clusters {
			pick, _ := bits.Mul64(random.Uint64(), uint64(len(clusters)))
			sum.Numerator += clusters[pick].Numerator
			sum.Denominator += clusters[pick].Denominator
		}
		if sum.Denominator != 0 {
			ratios = append(ratios, sum.Numerator/sum.Denominator)
		}
	}
	if len(ratios) == 0 {
		return 0, 0, false
	}
	slices.Sort(ratios)
	tail := (1 - r.Level) / 2
	return quantile(ratios, tail), quantile(ratios, 1-tail), true
}

// source returns a generator whose stream is fixed by its algorithm, and so is the same in every Go release.
func (r Resampling) source() *rand.PCG { return rand.NewPCG(r.Seed, 0) }

// quantile interpolates between order statistics, as numpy does by default.
func quantile(sorted []float64, q float64) float64 {
	// The conversions forbid fused multiply-adds, which would round differently on some processors.
	position := float64(q * float64(len(sorted)-1))
	below := int(position)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + float64((position-float64(below))*(sorted[above]-sorted[below]))
}
