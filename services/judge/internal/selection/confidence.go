package selection

import (
	"crypto/sha256"
	_ "embed" // for the weights
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
)

// Folds is how many ways the tasks are split for cross-fitting.
const Folds = 10

// Model is a logistic regression for each combination of suites: a weight for each feature, by name.
type Model map[string]map[string]float64

// Weights holds a model for each fold, fitted without that fold's tasks. So no task is ever scored
// by weights that saw it, and a figure measured on the training data is cross-fitted as it stands.
type Weights [Folds]Model

// weightsJSON is written by services/judge/cmd/fit.
//
//go:embed weights.json
var weightsJSON []byte

var shipped = sync.OnceValue(func() (weights Weights) {
	if err := json.Unmarshal(weightsJSON, &weights); err != nil {
		panic(fmt.Errorf("the embedded weights: %w", err))
	}
	return weights
})

// FoldOf returns the fold of a task.
func FoldOf(taskID string) int {
	digest := sha256.Sum256([]byte(taskID))
	return int(binary.BigEndian.Uint32(digest[:]) % Folds)
}

// Probabilities returns, for each candidate, the probability that it is correct.
func (m Model) Probabilities(f *Features) []float64 {
	probabilities := make([]float64, len(f.pool))
	for column, name := range f.Names {
		weight := m[f.Suites][name]
		for i, value := range f.Columns[column] {
			probabilities[i] += float64(weight * value)
		}
	}
	for i, logit := range probabilities {
		// Nine digits are the same on every processor, so that an audit gets the same ranking.
		probabilities[i] = math.Round(1e9/(1+math.Exp(-logit))) / 1e9
	}
	return probabilities
}

func byConfidence(pool []Evidence, taskID string) []Score {
	features := FeaturesOf(pool)
	outputs := byOutputs(pool, taskID)
	scores := make([]Score, len(pool))
	for i, p := range shipped()[FoldOf(taskID)].Probabilities(features) {
		var grounds []string
		if e := pool[i].Examples; e != nil {
			grounds = append(grounds, fmt.Sprintf("passed %d of %d examples", e.GetPassed(), e.GetTotal()))
		}
		if passed, total := weightPassed(pool[i].Generated); total > 0 {
			grounds = append(grounds, fmt.Sprintf("passed %.0f of %.0f model-written tests", passed, total))
		}
		if outputs[i].Value >= 0 {
			grounds = append(grounds, outputs[i].Reason)
		}
		scores[i] = Score{math.Inf(-1), "there is no evidence on it"}
		if len(grounds) > 0 {
			scores[i] = Score{p, fmt.Sprintf("%.0f%% likely to be correct (%s)", 100*p, strings.Join(grounds, ", "))}
		}
	}
	return scores
}
