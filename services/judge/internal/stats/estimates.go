// Package stats holds the estimators and tests behind Assay's metrics.
package stats

import "gonum.org/v1/gonum/mathext"

// PassAtK is the unbiased estimate of the chance that at least one of k samples passes, from n >= k
// samples of which c passed: 1 - C(n-c, k) / C(n, k), as a product that cannot overflow.
func PassAtK(n, c, k int) float64 {
	switch {
	case n-c < k:
		return 1
	case k == 1:
		return float64(c) / float64(n)
	}
	allFail := 1.0
	for i := range k {
		allFail *= float64(n-c-i) / float64(n-i)
	}
	return 1 - allFail
}

// ClopperPearson returns the exact interval for a proportion, from independent trials.
func ClopperPearson(successes, trials, level float64) (low, high float64) {
	tail := (1 - level) / 2
	low, high = 0, 1
	if successes > 0 {
		low = mathext.InvRegIncBeta(successes, trials-successes+1, tail)
	}
	if successes < trials {
		high = mathext.InvRegIncBeta(successes+1, trials-successes, 1-tail)
	}
	return low, high
}
