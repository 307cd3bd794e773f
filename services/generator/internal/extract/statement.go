package extract

import (
	"slices"
	"strings"
)

// line is a logical line of Python.
type line struct {
	text   string
	tokens []string
}

func (l line) indent() string { return indentOf(l.text) }

// logicalLines splits source. Blank lines and comments have no tokens.
// With skipProse, sentences and the lines indented under them are left out.
func logicalLines(source string, skipProse bool) []line {
	var lines []line
	physical := strings.Split(source, "\n")
	inProse := false
	for i := 0; i < len(physical); i++ {
		if text := physical[i]; skipProse && !isBlank(text) {
			if indentOf(text) == "" {
				inProse = isProse(text)
			} else if inProse {
				inProse = !startsDefinition(strings.TrimSpace(text)) || isProse(text)
			}
			if inProse {
				continue
			}
		}
		var state lexer
		start, tokens := i, state.scan(physical[i])
		for state.continues() && i+1 < len(physical) {
			i++
			tokens = append(tokens, state.scan(physical[i])...)
		}
		lines = append(lines, line{strings.Join(physical[start:i+1], "\n"), tokens})
	}
	return lines
}

// shift replaces the indent from with to. The inside of multi-line strings stays as it is.
func shift(lines []line, from, to string) []line {
	shifted := slices.Clone(lines)
	for i, l := range shifted {
		if rest, found := strings.CutPrefix(l.text, from); found && !isBlank(rest) {
			shifted[i].text = to + rest
		}
	}
	return shifted
}

func withTokens(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return len(l.tokens) == 0 })
}

// statement is a top-level statement, with the blank lines and comments above it.
type statement struct {
	lines []line
	// head is the first line that is not a decorator.
	head []string
	// binds holds the module-level names that it defines, imports, assigns to or calls a method of.
	binds names
	// uses holds the module-level names that it may read.
	uses names
}

type names map[string]bool

func (n names) meets(other names) bool {
	for name := range n {
		if n[name] && other[name] {
			return true
		}
	}
	return false
}

// statements groups lines by the indent of the first, which it removes.
func statements(lines []line) []*statement {
	if code := withTokens(lines); len(code) > 0 {
		lines = shift(lines, code[0].indent(), "")
	}
	var all []*statement
	var above []line
	for _, l := range lines {
		if above = append(above, l); len(l.tokens) == 0 {
			continue
		}
		clause := slices.Contains([]string{"else", "elif", "except", "finally"}, l.tokens[0])
		if len(all) == 0 || l.indent() == "" && !clause && all[len(all)-1].head != nil {
			all = append(all, &statement{binds: names{}, uses: names{}})
		}
		current := all[len(all)-1]
		current.lines, above = append(current.lines, above...), nil
		if current.head == nil && l.tokens[0] != "@" {
			current.head = withoutAsync(l.tokens)
		}
	}
	all = slices.DeleteFunc(all, func(s *statement) bool { return s.head == nil })
	for _, s := range all {
		s.findNames()
	}
	return all
}

func withoutAsync(tokens []string) []string {
	if len(tokens) > 1 && tokens[0] == "async" {
		return tokens[1:]
	}
	return tokens
}

// defined returns the name of the function or class that s defines, if any.
func (s *statement) defined() string {
	if len(s.head) > 1 && (s.head[0] == "def" || s.head[0] == "class") {
		return s.head[1]
	}
	return ""
}

func (s *statement) isImport() bool {
	return s.head[0] == "import" || s.head[0] == "from"
}

// provides reports whether s gives name its value, and does not merely use or import it.
func (s *statement) provides(name string) bool {
	return s.binds[name] && !s.isImport() && !s.has(name, ".")
}

// has reports whether a line of s starts with the tokens.
func (s *statement) has(tokens ...string) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool {
		return len(l.tokens) >= len(tokens) && slices.Equal(l.tokens[:len(tokens)], tokens)
	}) && s.defined() == ""
}

// isStub reports whether s is a definition with no real body.
func (s *statement) isStub() bool {
	return s.defined() != "" && !slices.ContainsFunc(withTokens(s.lines), func(l line) bool {
		header := (l.tokens[0] == "@") || l.tokens[len(l.tokens)-1] == ":"
		return !header && !isPlaceholder(l) && l.tokens[0] != literal
	})
}

func isPlaceholder(l line) bool {
	text := strings.Join(l.tokens, " ")
	return text == "pass" || text == ". . ." || strings.HasPrefix(text, "raise NotImplementedError")
}

func (s *statement) findNames() {
	assigned, global := names{}, names{}
	for _, l := range withTokens(s.lines) {
		for i, token := range l.tokens {
			if isName(token) && (i == 0 || l.tokens[i-1] != ".") {
				s.uses[token] = true
				global[token] = global[token] || l.tokens[0] == "global"
			}
		}
		for _, name := range targets(withoutAsync(l.tokens), s.defined() == "") {
			assigned[name] = true
		}
	}
	if s.defined() == "" {
		s.binds = assigned
		return
	}
	s.binds[s.defined()] = true
	// A class's methods hide no module-level name, and one method's locals are not another's.
	for name := range assigned {
		if s.head[0] == "def" && !global[name] && !slices.Contains(defaults(s.head), name) {
			delete(s.uses, name)
		}
	}
	delete(s.uses, s.defined())
}

// targets returns the names that a line binds. With changes, those whose value it may change count too.
func targets(tokens []string, changes bool) []string {
	var found []string
	add := func(i int) {
		if i < len(tokens) && isName(tokens[i]) {
			found = append(found, tokens[i])
		}
	}
	switch tokens[0] {
	case "def", "class":
		add(1)
		for i := 3; tokens[0] == "def" && !changes && i < len(tokens); i++ {
			if depthOne := tokens[i-1] == "," || i == 3; depthOne && i+1 < len(tokens) && strings.Contains(",:=)", tokens[i+1]) {
				add(i)
			}
		}
	case "import", "from":
		for i := slices.Index(tokens, "import") + 1; i > 0 && i < len(tokens); i++ {
			if tokens[i-1] != "." && (i+1 == len(tokens) || tokens[i+1] != "as") {
				add(i)
			}
		}
	case "for":
		for i := 1; i < slices.Index(tokens, "in"); i++ {
			add(i)
		}
	default:
		depth, start := 0, 0
		for i, token := range tokens {
			if depth += nesting(token); token == "=" && depth == 0 {
				for j := start; j < i && tokens[j] != "." && tokens[j] != ":" && (j == start || tokens[j] != "["); j++ {
					if tokens[j+1] != "." && tokens[j+1] != "[" {
						add(j)
					}
				}
				start = i + 1
			}
		}
		if changes && len(tokens) > 1 && (tokens[1] == "." || tokens[1] == "[") {
			add(0)
		}
	}
	return found
}

// defaults returns the names that a def line reads for its default values.
func defaults(head []string) []string {
	var found []string
	for i := 1; i < len(head); i++ {
		if head[i-1] == "=" {
			found = append(found, head[i])
		}
	}
	return found
}

func (s *statement) text() string {
	return join(s.lines)
}

func join(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}
