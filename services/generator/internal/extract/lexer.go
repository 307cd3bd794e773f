package extract

import (
	"slices"
	"strings"
)

// lexer reads Python a line at a time: enough to find where statements end and which names they use.
// It accepts any text, since broken code is for the sandbox to report.
type lexer struct {
	// quote is the delimiter of the string that is still open.
	quote     string
	formatted bool
	depth     int
	backslash bool
	// unclosed remembers that an open string has no end, so that the search is made only once.
	unclosed bool
	checked  bool
}

// literal stands for a string among the tokens.
const literal = `"`

func (l *lexer) continues() bool {
	return l.quote != "" || l.depth > 0 || l.backslash
}

// inStringEndedBy reports whether a string is open and one of lines ends it.
func (l *lexer) inStringEndedBy(lines []string) bool {
	if l.quote == "" {
		return false
	}
	if !l.checked {
		l.checked = true
		l.unclosed = !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, l.quote) })
	}
	return !l.unclosed
}

// scan returns the tokens of a line: words, literal, "==" and the like, and single signs.
func (l *lexer) scan(line string) []string {
	var tokens []string
	l.backslash = strings.HasSuffix(line, `\`)
	for i := 0; i < len(line); {
		c := line[i]
		switch {
		case l.quote != "":
			end, open := l.stringEnd(line, i)
			if l.formatted {
				tokens = append(tokens, fieldNames(line[i:end])...)
			}
			if i = end; !open {
				l.quote = ""
			}
		case c == '#':
			i, l.backslash = len(line), false
		case c == '"' || c == '\'':
			l.quote, l.formatted, l.checked = line[i:i+1], false, false
			if triple := strings.Repeat(l.quote, 3); strings.HasPrefix(line[i:], triple) {
				l.quote = triple
			}
			if last := len(tokens) - 1; i > 0 && isWordByte(line[i-1]) && isStringPrefix(tokens[last]) {
				l.formatted, tokens = strings.ContainsAny(tokens[last], "fF"), tokens[:last]
			}
			tokens, i = append(tokens, literal), i+len(l.quote)
		case isWordByte(c):
			start := i
			for i < len(line) && isWordByte(line[i]) {
				i++
			}
			tokens = append(tokens, line[start:i])
		case c == ' ' || c == '\t' || c == '\\':
			i++
		case strings.IndexByte("=!<>", c) >= 0 && strings.HasPrefix(line[i+1:], "="):
			tokens, i = append(tokens, line[i:i+2]), i+2
		default:
			l.depth = max(0, l.depth+nesting(line[i:i+1]))
			tokens, i = append(tokens, line[i:i+1]), i+1
		}
	}
	if len(l.quote) == 1 && !l.backslash {
		l.quote = ""
	}
	return tokens
}

func (l *lexer) stringEnd(line string, from int) (end int, open bool) {
	for i := from; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if strings.HasPrefix(line[i:], l.quote) {
			return i + len(l.quote), false
		}
	}
	return len(line), true
}

// fieldNames returns the words between the braces of an f-string, each after a comma.
func fieldNames(text string) []string {
	var names []string
	for _, part := range strings.Split(text, "{")[1:] {
		field, _, _ := strings.Cut(part, "}")
		for _, word := range strings.FieldsFunc(field, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }) {
			names = append(names, ",", word)
		}
	}
	return names
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isStringPrefix(word string) bool {
	return len(word) <= 2 && strings.Trim(word, "rRbBuUfF") == ""
}

func isName(token string) bool {
	return isWordByte(token[0]) && (token[0] < '0' || token[0] > '9') && !isKeyword(token)
}

func isKeyword(word string) bool {
	switch word {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
		"elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
		"nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}

func startsDefinition(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return word == "def" || word == "class" || word == "import" || word == "from" || word == "async"
}

// isProse reports whether a line that would start a statement reads as a sentence or as Markdown.
func isProse(line string) bool {
	return readsAsProse(new(lexer).scan(line))
}

func readsAsProse(tokens []string) bool {
	if len(tokens) == 0 {
		return false
	}
	first, last := tokens[0], tokens[len(tokens)-1]
	soft := first == "match" || first == "case" || first == "type"
	for i := 1; i < len(tokens); i++ {
		if isName(tokens[i-1]) && (isName(tokens[i]) && (i > 1 || !soft) || tokens[i] == literal) {
			return true
		}
	}
	switch {
	case last == "." && len(tokens) > 1 && isName(tokens[len(tokens)-2]) || last == "!" || last == "?" || slices.Contains(tokens, "`"):
		return true
	case isKeyword(first) || soft && last == ":" || first == "@" || first == literal:
		return false
	}
	startsExpression := isName(first) || nesting(first) > 0
	return !startsExpression || !slices.Contains(tokens, "=") && nesting(last) <= 0 && (!slices.Contains(tokens, "(") || last == ":")
}
