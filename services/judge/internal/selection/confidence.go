package selection

import "fmt"

func byConfidence(pool []Evidence, _ string) []Score {
	votes := answerVotes(pool, oneEach(len(pool)))
	scores := make([]Score, len(pool))
	for i, e := range pool {
		examples, _ := FractionPassed(e.Examples)
		passed, total := weightPassed(e.Generated)
		p := (6*examples + passed/max(1, total) + votes[i]/float64(len(pool))) / 8
		scores[i] = Score{p, fmt.Sprintf("uncalibrated confidence %.2f", p)}
	}
	return scores
}
