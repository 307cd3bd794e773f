package extract

import "github.com/assay/assay/services/internal/rules"

// Rules is one version of the steps that have changed between releases. An audit reads a recorded
// reply by its run's version, so a change to anything that First reaches needs a new step here.
type Rules struct {
	// WithoutReasoning returns what a reply says outside its reasoning, with Unix line ends.
	// Reasoning that never closes is no answer.
	WithoutReasoning func(reply string) string
	// split returns what comes before any fence, and the blocks that may be code.
	split func(t Target, text string) (bare piece, fenced []piece)
	// choose returns the piece that holds the answer, or -1, and the answer's statements.
	choose func(t Target, pieces []piece) (int, []*statement)
}

// For returns the rules of a version.
func For(version rules.Version) Rules {
	if version == rules.First {
		return Rules{firstWithoutReasoning, firstSplit, firstChoose}
	}
	return Rules{withoutReasoning, split, choose}
}
