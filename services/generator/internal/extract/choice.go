package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// choose picks the piece that holds the answer. The last that fits wins, since a reply that quotes
// faulty code or corrects itself ends with what it means.
func choose(t Target, pieces []piece) (int, []*statement) {
	chosen, own := t.chooseEntryPoint(pieces)
	if chosen < 0 {
		fitting := isSolutionPart
		if t.Program {
			fitting = takesInput
		}
		if chosen = lastSubstantial(pieces, fitting); chosen < 0 {
			return -1, nil
		}
		for i := max(chosen+1, len(pieces)-maxSteps); i < len(pieces); i++ {
			if t.supersedes(pieces[i], pieces[chosen]) {
				chosen = i
			}
		}
		own = append(slices.Clone(pieces[chosen].statements), users(pieces, chosen)...)
	}
	resolveScopes(own)
	if !t.Program && !pieces[chosen].closed {
		own = withoutCutOffExtra(own, t.EntryPoint)
	}
	return chosen, withCorrections(own, pieces[chosen+1:])
}

// chooseEntryPoint finds the last piece that defines the entry point, or else is its body.
func (t Target) chooseEntryPoint(pieces []piece) (int, []*statement) {
	if t.Program || t.EntryPoint == "" {
		return -1, nil
	}
	answers := func(s *statement) bool { return s.provides(t.EntryPoint) && !s.isStub() }
	if i := lastIndex(pieces, func(p piece) bool { return !p.isBody() && p.has(answers) }); i >= 0 {
		return i, pieces[i].statements
	}
	if i := lastIndex(pieces, piece.isBody); i >= 0 {
		if completed := t.complete(pieces[i].lines); completed != nil {
			return i, completed
		}
	}
	return -1, nil
}

// lastSubstantial returns the last piece with a fitting statement, or else with any code. It passes
// over a short block after a long one, which usually illustrates it.
func lastSubstantial(pieces []piece, fitting func(*statement) bool) int {
	anything := func(s *statement) bool { return isCode(s) || s.head[0] == "print" }
	for _, fits := range []func(*statement) bool{fitting, anything} {
		longest := 0
		for _, p := range pieces {
			if p.has(fits) {
				longest = max(longest, len(p.lines))
			}
		}
		if i := lastIndex(pieces, func(p piece) bool { return p.has(fits) && 2*len(p.lines) >= longest }); i >= 0 {
			return i
		}
	}
	return -1
}

// supersedes reports whether a later piece, however short, is a new answer in place of a draft.
func (t Target) supersedes(later, draft piece) bool {
	if !later.closed || later.quotes(draft) {
		return false
	}
	if !t.Program {
		wanted := outermost(draft.statements)
		for _, s := range later.statements {
			if isSolutionPart(s) {
				delete(wanted, s.defined())
			}
		}
		return len(wanted) == 0 && later.has(isSolutionPart)
	}
	definitions, variables := draft.provided()
	needs := later.freeNames()
	if !later.runs(writesOutput) || needs.meets(variables) || draft.has(takesInput) && !later.runs(takesInput) {
		return false
	}
	return later.isCorrection() || later.runs(takesInput) && !needs.meets(definitions)
}

// quotes reports whether p only repeats lines of another piece, and is not said to correct it.
func (p piece) quotes(other piece) bool {
	known := map[string]bool{}
	for _, l := range other.lines {
		known[strings.Join(l.tokens, " ")] = true
	}
	isNew := func(l line) bool { return !known[strings.Join(l.tokens, " ")] && !isPlaceholder(l) }
	return !p.isCorrection() && !slices.ContainsFunc(withTokens(p.lines), isNew)
}

var correction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(corrected|correction|correct (version|code|solution)|fix|fixed|instead|actually|wrong|incorrect|bug|mistake|oops|wait|revised|should be|` +
		`final (answer|version|code|solution|program)|simpler)\b`)
})

// isCorrection reports whether the paragraphs just before p say that it replaces earlier code.
func (p piece) isCorrection() bool {
	const reach = 400
	return correction().MatchString(p.lead[max(0, len(p.lead)-reach):])
}

// withCorrections replaces the functions and classes of own that later pieces correct.
func withCorrections(own []*statement, later []piece) []*statement {
	corrected := map[string]*statement{}
	for _, p := range later {
		for _, s := range p.statements {
			// A class may be shown with only the method that changed.
			if isSolutionPart(s) && s.head[0] == "def" && p.closed && p.isCorrection() && !slices.ContainsFunc(s.lines, isPlaceholder) {
				corrected[s.defined()] = s
			}
		}
	}
	own = slices.Clone(own)
	for i, s := range own {
		if next := corrected[s.defined()]; next != nil {
			own[i] = next
		}
	}
	return own
}
