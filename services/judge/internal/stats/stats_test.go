package stats_test

import (
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/judge/internal/stats"
)

// The expected values that name a scipy function are from scipy 1.17.1.

func TestPassAtKEqualsItsClosedForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 2000).Draw(t, "n")
		c, k := rapid.IntRange(0, n).Draw(t, "c"), rapid.IntRange(1, n).Draw(t, "k")
		allFail, _ := new(big.Rat).SetFrac(new(big.Int).Binomial(int64(n-c), int64(k)), new(big.Int).Binomial(int64(n), int64(k))).Float64()
		require.InDelta(t, 1-allFail, stats.PassAtK(n, c, k), 1e-12)
	})
}

// scipy.stats.binomtest(successes, trials).proportion_ci(level)
func TestClopperPearsonEqualsScipy(t *testing.T) {
	for _, c := range []struct{ successes, trials, level, low, high float64 }{
		{0, 25, 0.95, 0, 0.1371851715307125},
		{25, 25, 0.95, 0.8628148284692875, 1},
		{2, 12, 0.95, 0.020862525459661812, 0.4841377486860764},
		{69, 75, 0.95, 0.8339631287015696, 0.9700748552663623},
		{1, 3, 0.9, 0.01695242750844312, 0.8646496378284162},
	} {
		low, high := stats.ClopperPearson(c.successes, c.trials, c.level)
		assert.InDelta(t, c.low, low, 1e-10)
		assert.InDelta(t, c.high, high, 1e-10)
	}
}

// scipy.stats.bootstrap((numerators, denominators), ratio_of_sums, paired=True, method="percentile", n_resamples=400000)
func TestBootstrapEqualsScipyWithinSamplingError(t *testing.T) {
	var clusters []stats.Share
	for i := range 60 {
		size := 1 + i%7
		clusters = append(clusters, stats.Share{Numerator: float64(i * i % (size + 1)), Denominator: float64(size)})
	}
	low, high, ok := stats.Resampling{Resamples: 100_000, Level: 0.95}.Bootstrap(clusters)
	require.True(t, ok)
	assert.InDelta(t, 0.31667, low, 0.0015)
	assert.InDelta(t, 0.49416, high, 0.0015)
}

// Where each task passes or fails whole, the resampled count is Binomial(25, 0.8) whatever the
// trials a task, and its 2.5% and 97.5% points are 16 and 24.
func TestBootstrapResamplesWholeClusters(t *testing.T) {
	for _, trials := range []float64{1, 100} {
		clusters := slices.Concat(
			slices.Repeat([]stats.Share{{Numerator: trials, Denominator: trials}}, 20),
			slices.Repeat([]stats.Share{{Denominator: trials}}, 5))
		low, high, _ := stats.Resampling{Resamples: 100_000, Level: 0.95}.Bootstrap(clusters)
		assert.InDelta(t, 16.0/25, low, 1e-12)
		assert.InDelta(t, 24.0/25, high, 1e-12)
	}
}

func TestBootstrapHasNoIntervalWithoutADenominator(t *testing.T) {
	_, _, ok := stats.Resampling{Resamples: 10, Level: 0.95}.Bootstrap([]stats.Share{{}, {}})
	assert.False(t, ok)
}

func fractions(pairs ...int) (differences []stats.Difference) {
	for pair := range slices.Chunk(pairs, 2) {
		differences = append(differences, stats.Difference{Numerator: pair[0], Denominator: pair[1]})
	}
	return differences
}

// scipy.stats.permutation_test((differences,), numpy.sum, permutation_type="samples", n_resamples=numpy.inf)
func TestSignFlipEqualsScipy(t *testing.T) {
	resampling := stats.Resampling{Resamples: 100_000}
	for want, differences := range map[float64][]stats.Difference{
		0.08984375: fractions(1, 3, 2, 3, 0, 3, -1, 3, 3, 3, 1, 3, 3, 9, 0, 1, 2, 3, -2, 3, 1, 3, 1, 1),
		0.375:      fractions(1, 2, 1, 3, -1, 6, 1, 4, -3, 4, 1, 1, 1, 5),
		1:          nil,
	} {
		p, exact := resampling.SignFlip(differences)
		assert.True(t, exact)
		assert.InDelta(t, want, p, 1e-12)
	}

	p, exact := resampling.SignFlip(fractions(1, 1009, -1, 1013, 2, 1019, 3, 1021, 1, 1031, 2, 1033, -1, 1039, 1, 1049, 2, 1051, 1, 1061))
	assert.False(t, exact, "the common denominator is too large to count by")
	assert.InDelta(t, 0.0390625, p, 0.002)
}

// scipy.stats.binomtest(wins, wins + losses).pvalue
func TestSignFlipIsMcNemarWithOneTrialATask(t *testing.T) {
	for _, c := range []struct {
		wins, losses int
		p            float64
	}{{2, 0, 0.5}, {12, 3, 0.03515625}, {300, 250, 0.036578745549102676}, {5, 5, 1}} {
		p, exact := stats.Resampling{}.SignFlip(slices.Concat(
			slices.Repeat(fractions(1, 1), c.wins), slices.Repeat(fractions(-1, 1), c.losses), slices.Repeat(fractions(0, 1), 9)))
		assert.True(t, exact)
		assert.InDelta(t, c.p, p, 1e-12)
	}
}
