package extract

import (
	"slices"
	"strings"
)

// withoutCutOffExtra drops a last statement that the end of the reply broke off, if the answer is
// complete without it. A base model runs on into further functions until it meets the token cap.
func withoutCutOffExtra(own []*statement, entryPoint string) []*statement {
	if len(own) < 2 || !own[len(own)-1].isBrokenOff() {
		return own
	}
	rest, last := own[:len(own)-1], own[len(own)-1]
	provided := func(name string) bool {
		return slices.ContainsFunc(rest, func(s *statement) bool { return s.provides(name) && !s.isStub() })
	}
	repeats := last.defined() != "" && provided(last.defined())
	if provided(entryPoint) && (repeats || !last.binds.meets(dependencies(rest, names{entryPoint: true}))) {
		return rest
	}
	return own
}

// isBrokenOff reports whether s ends where no statement can.
func (s *statement) isBrokenOff() bool {
	code, unhandled := withTokens(s.lines), 0
	for _, l := range code {
		switch l.tokens[0] {
		case "try":
			unhandled++
		case "except", "finally":
			unhandled--
		}
	}
	last := code[len(code)-1]
	return unhandled > 0 || last.isLeftOpen() || last.wantsOperand() || last.wantsClause()
}

// isLeftOpen reports whether l ends inside a string or a bracket.
func (l line) isLeftOpen() bool {
	var state lexer
	// A backslash keeps a string open past the end of its line.
	for text := range strings.SplitSeq(l.text+` \`, "\n") {
		state.scan(text)
	}
	return state.quote != "" || state.depth > 0
}

// wantsOperand reports whether l ends with an operator, a colon or a keyword that needs more.
func (l line) wantsOperand() bool {
	switch end := l.tokens[len(l.tokens)-1]; end {
	case literal, ")", "]", "}", ",", ";", "None", "True", "False", "break", "continue", "return", "raise", "yield":
		return false
	case "*":
		return !l.has("import")
	default:
		return !isPlaceholder(l) && (!isWordByte(end[0]) || isKeyword(end))
	}
}

// wantsClause reports whether l lacks a colon, an `else` or an `import` that an earlier word calls for.
func (l line) wantsClause() bool {
	switch tokens := withoutAsync(l.tokens); tokens[0] {
	case "def", "class", "if", "elif", "else", "for", "while", "with", "try", "except", "finally", "@":
		return indexAtTop(tokens, ":") == len(tokens)
	case "from":
		return !l.has("import")
	}
	return l.has("if") && !l.has("else") && !l.has("for") || l.has("lambda") && !l.has(":")
}

func (l line) has(token string) bool { return slices.Contains(l.tokens, token) }
