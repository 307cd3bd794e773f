package selection

import (
	"encoding/binary"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const digestSize = 8

func oneEach(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// weightPassed returns how many tests passed and how many there are, counting each as often as it was written.
func weightPassed(results *corev1.TestResults) (passed, total float64) {
	for i, each := range []outcome.Outcome(outcome.Of(results)) {
		weight := 1.0
		if i < len(results.GetWeights()) {
			weight = float64(max(0, results.GetWeights()[i]))
		}
		total += weight
		if each == outcome.Passed {
			passed += weight
		}
	}
	return passed, total
}

// passedTests is equal for candidates that pass the same model-written tests, however they fail the rest.
func passedTests(e Evidence) string {
	outcomes := []outcome.Outcome(outcome.Of(e.Generated))
	for i, each := range outcomes {
		if each != outcome.Passed {
			outcomes[i] = outcome.NotRun
		}
	}
	return string(outcomes)
}

// answers returns a digest of the candidate's answer to each shared input. Zero is no answer.
func answers(e Evidence) []uint64 { return unpack(e.Inputs.GetOutputDigests()) }

// testAnswers is the same for the calls in model-written tests, whose inputs are of use even where
// their expected values are wrong. Without digests, only those that pass a test are known to agree.
func testAnswers(e Evidence) []uint64 {
	if digests := unpack(e.Generated.GetOutputDigests()); len(digests) > 0 {
		return digests
	}
	digests := make([]uint64, len(e.Generated.GetOutcomes()))
	for i, each := range []outcome.Outcome(outcome.Of(e.Generated)) {
		if each == outcome.Passed {
			digests[i] = 1
		}
	}
	return digests
}

func unpack(packed []byte) []uint64 {
	digests := make([]uint64, len(packed)/digestSize)
	for i := range digests {
		digests[i] = binary.BigEndian.Uint64(packed[i*digestSize:])
	}
	return digests
}

// groupVotes returns, for each candidate, the sum of the votes of all with its key, its own included.
func groupVotes(pool []Evidence, votes []float64, key func(Evidence) string) []float64 {
	keys := make([]string, len(pool))
	totals := map[string]float64{}
	for i, e := range pool {
		keys[i] = key(e)
		totals[keys[i]] += votes[i]
	}
	sums := make([]float64, len(pool))
	for i, k := range keys {
		sums[i] = totals[k]
	}
	return sums
}

// answerVotes returns, for each candidate, the votes for its answer, averaged over the inputs.
// Candidates that give no answer do not agree with each other.
func answerVotes(pool []Evidence, votes []float64, answers func(Evidence) []uint64) []float64 {
	type answer struct {
		input  int
		digest uint64
	}
	totals := map[answer]float64{}
	for i, e := range pool {
		for input, digest := range answers(e) {
			if digest != 0 {
				totals[answer{input, digest}] += votes[i]
			}
		}
	}
	means := make([]float64, len(pool))
	for i, e := range pool {
		digests := answers(e)
		for input, digest := range digests {
			means[i] += totals[answer{input, digest}]
		}
		means[i] /= float64(max(1, len(digests)))
	}
	return means
}
