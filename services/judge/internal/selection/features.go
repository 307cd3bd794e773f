package selection

import (
	"math"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/observe"
)

// doubtedVote is the say, in what counts as agreement, of a candidate that others beat on the examples.
const doubtedVote = 0.05

// Features holds a column for each feature, with a value for each candidate of a pool.
type Features struct {
	// Suites names the kinds of evidence that the pool has. Each combination has its own weights.
	Suites  string
	Names   []string
	Columns [][]float64

	pool []Evidence
	// votes is each candidate's say in what counts as agreement, and allVotes their sum.
	votes    []float64
	allVotes float64
}

// FeaturesOf describes each candidate by its own results, and by how it stands among the rest.
func FeaturesOf(pool []Evidence) *Features {
	f := &Features{pool: pool, votes: oneEach(len(pool)), allVotes: float64(len(pool))}
	f.add("bias", func(int) float64 { return 1 })
	var suites []string
	if slices.ContainsFunc(pool, func(e Evidence) bool { return e.Examples.GetTotal() > 0 }) {
		suites = append(suites, observe.Examples)
		f.addExamples()
	}
	if slices.ContainsFunc(pool, func(e Evidence) bool { return e.Generated.GetOutcomes() != "" }) {
		suites = append(suites, observe.Generated)
		f.addGenerated()
	}
	if slices.ContainsFunc(pool, func(e Evidence) bool { return len(answers(e)) > 0 }) {
		suites = append(suites, observe.Inputs)
		f.addInputs()
	}
	if f.Suites = "none"; len(suites) > 0 {
		f.Suites = strings.Join(suites, "+")
		// The fewer its peers, the less their agreement says.
		f.add("few_peers", func(i int) float64 { return 1 / (1 + f.peers(i)) })
	}
	return f
}

// IsOffset tells the features that describe the pool from those that speak for a candidate.
func IsOffset(name string) bool { return name == "bias" || name == "few_peers" }

func (f *Features) add(name string, value func(candidate int) float64) []float64 {
	column := make([]float64, len(f.pool))
	for i := range column {
		column[i] = value(i)
	}
	f.Names, f.Columns = append(f.Names, name), append(f.Columns, column)
	return column
}

func (f *Features) peers(i int) float64 { return f.allVotes - f.votes[i] }

// support turns the votes for what a candidate did, of which own are its own, into a share of its
// peers. One peer that disagrees is imagined, so that a lone match is not unanimity.
func (f *Features) support(i int, votes, own float64) float64 {
	return max(0, votes-own) / (1 + f.peers(i))
}

// addRelative adds a column as a share of its largest value among the candidates with a full vote.
func (f *Features) addRelative(name string, column []float64) {
	var top float64
	for i, value := range column {
		if f.votes[i] == 1 {
			top = max(top, value)
		}
	}
	f.add(name, func(i int) float64 {
		if top == 0 {
			return 0
		}
		return min(1, column[i]/top)
	})
}

func (f *Features) addExamples() {
	passed := f.add("examples_passed", func(i int) float64 {
		fraction, _ := FractionPassed(f.pool[i].Examples)
		return fraction
	})
	all := f.add("examples_all_passed", func(i int) float64 { return math.Floor(passed[i]) })
	f.add("examples_all_of_many", func(i int) float64 {
		return all[i] * math.Log1p(float64(min(8, max(0, f.pool[i].Examples.GetTotal()))))
	})
	var passers float64
	top := slices.Max(passed)
	f.allVotes = 0
	for i := range f.pool {
		if passed[i] < top {
			f.votes[i] = doubtedVote
		}
		f.allVotes += f.votes[i]
		passers += all[i]
	}
	f.add("examples_none_better", func(i int) float64 { return math.Floor(f.votes[i]) })
	f.add("examples_peers_all_passed", func(i int) float64 { return all[i] * (passers - 1) / float64(len(f.pool)) })
}

func (f *Features) addGenerated() {
	passed := f.add("generated_passed", func(i int) float64 {
		passed, total := weightPassed(f.pool[i].Generated)
		return passed / max(1, total)
	})
	f.addRelative("generated_passed_relative", passed)
	group := groupVotes(f.pool, f.votes, passedTests)
	f.add("generated_group", func(i int) float64 { return math.Ceil(passed[i]) * f.support(i, group[i], f.votes[i]) })
	consensus := make([]float64, len(f.pool))
	for i := range consensus {
		consensus[i] = passed[i] * math.Sqrt(group[i])
	}
	f.addRelative("generated_consensus_relative", consensus)
	f.addRelative("generated_agreement_relative", answerVotes(f.pool, f.votes, testAnswers))
}

func (f *Features) addInputs() {
	answered := f.add("inputs_answered", func(i int) float64 {
		digests := answers(f.pool[i])
		inputs := len(digests)
		return float64(len(slices.DeleteFunc(digests, func(d uint64) bool { return d == 0 }))) / float64(max(1, inputs))
	})
	votes := answerVotes(f.pool, f.votes, answers)
	f.add("inputs_agreement", func(i int) float64 { return f.support(i, votes[i], f.votes[i]*answered[i]) })
	f.addRelative("inputs_agreement_relative", votes)
	group := groupVotes(f.pool, f.votes, func(e Evidence) string { return string(e.Inputs.GetOutputDigests()) })
	f.add("inputs_group", func(i int) float64 { return answered[i] * f.support(i, group[i], f.votes[i]) })
	f.add("inputs_variety", func(i int) float64 {
		digests := answers(f.pool[i])
		inputs := len(digests)
		slices.Sort(digests)
		return math.Log(float64(max(1, len(slices.Compact(digests))))) / math.Log(float64(max(2, inputs)))
	})
}
