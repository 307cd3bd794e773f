package language

import "strings"

// Canonical returns a text that is the same for two sources that differ only in comments and layout.
func (s Syntax) Canonical(source string) string {
	var text []byte
	masked, gap, inLiteral, inDirective := s.Mask(source), byte(0), false, false
	for i := range len(masked) {
		switch c := masked[i]; {
		case inLiteral:
			text, inLiteral = append(text, source[i]), c != '"'
		case c == '\n' && (s.LinesEndStatements || inDirective):
			gap, inDirective = '\n', inDirective && text[len(text)-1] == '\\'
		case strings.IndexByte(" \t\r\n", c) >= 0:
			if gap == 0 {
				gap = ' '
			}
		default:
			if gap != 0 && len(text) > 0 && (gap == '\n' || inDirective || wouldJoin(text[len(text)-1], c)) {
				text = append(text, gap)
			}
			text, gap, inLiteral, inDirective = append(text, source[i]), 0, c == '"', inDirective || c == '#'
		}
	}
	return string(text)
}

// wouldJoin reports whether two characters could be read as one token without the blank between them.
func wouldJoin(a, b byte) bool {
	const operators = "+-*/%&|^<>=!:?."
	return isWordByte(a) && (isWordByte(b) || b == '"') || strings.IndexByte(operators, a) >= 0 && strings.IndexByte(operators, b) >= 0
}
