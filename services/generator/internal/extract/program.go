package extract

import (
	"maps"
	"slices"
	"strings"
)

// maxSteps is the most blocks that are joined into one program.
const maxSteps = 32

// joinSteps makes one piece of a program that a reply gives a block at a time. Blocks that follow a
// whole program explain it, unless the prose calls them a correction.
func joinSteps(pieces []piece) []piece {
	var joined []piece
	steps, explaining := 0, false
	for _, p := range pieces {
		explaining = explaining && !p.isCorrection()
		if last := len(joined) - 1; last >= 0 && !explaining && steps < maxSteps && p.continues(joined[last]) {
			joined[last].lines = slices.Concat(joined[last].lines, p.lines)
			joined[last].statements = slices.Concat(joined[last].statements, p.statements)
			joined[last].closed = p.closed
			steps++
		} else {
			joined, steps = append(joined, p), 1
		}
		explaining = explaining || joined[len(joined)-1].runs(writesOutput) && joined[len(joined)-1].runs(takesInput)
	}
	return joined
}

// continues reports whether p is the next step of a program that has yet to write anything.
func (p piece) continues(start piece) bool {
	definitions, variables := start.provided()
	own, _ := p.provided()
	if own.meets(definitions) || p.isBody() && p.has(func(s *statement) bool { return s.has("return") }) || start.runs(writesOutput) {
		return false
	}
	needs := p.freeNames()
	if p.runs(takesInput) && p.runs(writesOutput) {
		return needs.meets(variables)
	}
	return needs.meets(definitions) || needs.meets(variables) || start.runs(takesInput) && p.runs(takesInput) && !p.assigns(variables)
}

// provided returns the functions and classes of p, and its variables.
func (p piece) provided() (definitions, variables names) {
	definitions, variables = names{}, names{}
	for _, s := range p.statements {
		if s.defined() != "" {
			definitions[s.defined()] = true
		} else if !s.isImport() {
			_, locals := scopeOf(withTokens(s.lines), 0)
			maps.Copy(variables, locals)
		}
	}
	return definitions, variables
}

func (p piece) assigns(wanted names) bool {
	_, variables := p.provided()
	return variables.meets(wanted)
}

// freeNames returns the names that p reads before it has given them a value.
func (p piece) freeNames() names {
	definitions, variables := p.provided()
	free, given := names{}, maps.Clone(definitions)
	for _, s := range p.statements {
		for name := range s.uses {
			free[name] = free[name] || !definitions[name] && !variables[name]
		}
		if s.defined() != "" {
			continue
		}
		for _, l := range withTokens(s.lines) {
			for name := range updated(l.tokens) {
				free[name] = free[name] || !given[name]
			}
			for _, name := range assigned(l.tokens) {
				given[name] = true
			}
		}
	}
	return free
}

// updated returns the names that an assignment builds from their own earlier values.
func updated(tokens []string) names {
	at, found := indexAtTop(tokens, "="), names{}
	if at == 0 || at == len(tokens) {
		return found
	}
	augmented, reads := strings.Contains("+-*/%&|^", tokens[at-1]), mentioned(tokens[at:], 0)
	for _, name := range assigned(tokens) {
		if augmented || reads[name] {
			found[name] = true
		}
	}
	return found
}

// runs reports whether running p may reach a statement that fits.
func (p piece) runs(fits func(*statement) bool) bool {
	called := names{}
	for _, s := range p.statements {
		if s.defined() == "" && !s.isImport() {
			maps.Copy(called, s.uses)
		}
	}
	reached := dependencies(p.statements, called)
	return p.has(func(s *statement) bool {
		return !s.isImport() && (s.defined() == "" || reached[s.defined()]) && fits(s)
	})
}

func isProgramStep(s *statement) bool { return takesInput(s) || writesOutput(s) }

func takesInput(s *statement) bool {
	return !readsAsProse(s.head) && (s.mentions("input", "raw_input", "stdin", "fileinput") || strings.Contains(s.text(), "open(0") || strings.Contains(s.text(), "read(0"))
}

func writesOutput(s *statement) bool {
	return !readsAsProse(s.head) && s.mentions("print", "stdout", "write", "writelines", "write_text", "dump", "save", "savetxt", "to_csv")
}

// mentions reports whether one of the words is in the code of s, outside its strings and comments.
func (s *statement) mentions(words ...string) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool {
		return slices.ContainsFunc(l.tokens, func(token string) bool { return slices.Contains(words, token) })
	})
}
