package extract

import (
	"slices"
	"strings"
)

// isBody reports whether p is the inside of a function: it returns from outside any definition.
func (p piece) isBody() bool {
	_, body := splitImports(p.lines)
	if code := withTokens(body); len(code) > 0 && lostIndent(code) != "" && withoutAsync(code[0].tokens)[0] != "def" {
		body = restoreIndent(body)
	}
	inside := ""
	for _, l := range withTokens(body) {
		if inside != "" && strings.HasPrefix(l.indent(), inside[1:]) && len(l.indent()) >= len(inside) {
			continue
		}
		inside = ""
		switch withoutAsync(l.tokens)[0] {
		case "def", "class":
			inside = " " + l.indent()
		case "return", "yield":
			return true
		}
	}
	// A body may also work by changing its arguments.
	code := withTokens(body)
	return len(code) > 0 && code[0].indent() != "" && !slices.ContainsFunc(p.statements, func(s *statement) bool { return s.defined() != "" || !isCode(s) })
}

// splitImports parts the unindented imports at the top of a body from the rest.
func splitImports(lines []line) (imports, rest []line) {
	end := 0
	for i, l := range lines {
		if len(l.tokens) == 0 {
			continue
		}
		if l.indent() != "" || l.tokens[0] != "import" && l.tokens[0] != "from" {
			break
		}
		end = i + 1
	}
	return lines[:end], lines[end:]
}

// lostIndent returns the indent that the first line lacks when an endpoint has trimmed the reply.
func lostIndent(code []line) string {
	if len(code) < 2 || code[0].indent() != "" || code[1].indent() == "" {
		return ""
	}
	if code[0].tokens[len(code[0].tokens)-1] != ":" {
		return code[1].indent()
	}
	least := code[1].indent()
	for _, l := range code[2:] {
		if l.indent() == "" {
			return ""
		}
		if len(l.indent()) < len(least) {
			least = l.indent()
		}
	}
	if least == code[1].indent() {
		return ""
	}
	return least
}

func restoreIndent(lines []line) []line {
	lines = slices.Clone(lines)
	first := slices.IndexFunc(lines, func(l line) bool { return len(l.tokens) > 0 })
	lines[first].text = lostIndent(withTokens(lines)) + lines[first].text
	return lines
}

// complete puts a bare body under the starter's signature. It returns nil where the starter has none.
func (t Target) complete(lines []line) []*statement {
	starter := statements(logicalLines(t.Starter, false))
	at := slices.IndexFunc(starter, func(s *statement) bool { return s.defined() == t.EntryPoint })
	if at < 0 {
		return nil
	}
	header := starter[at].lines
	indent := "    "
	if code := withTokens(header); code[len(code)-1].indent() != "" {
		indent = code[slices.IndexFunc(code, func(l line) bool { return l.indent() != "" })].indent()
	}
	for len(header) > 1 && (len(header[len(header)-1].tokens) == 0 || isPlaceholder(header[len(header)-1])) {
		header = header[:len(header)-1]
	}
	imports, body := splitImports(lines)
	body = restoreIndent(body)
	return statements(slices.Concat(imports, header, shift(body, withTokens(body)[0].indent(), indent)))
}

// innerImports returns the imports inside a starter's function that own relies on and lacks.
func (s *statement) innerImports(own []*statement) []*statement {
	var imports []*statement
	for _, l := range withTokens(s.lines) {
		if l.tokens[0] != "import" && l.tokens[0] != "from" {
			continue
		}
		inner := statements([]line{l})[0]
		uses := func(o *statement) bool { return o.uses.meets(inner.binds) }
		has := func(o *statement) bool { return o.binds.meets(inner.binds) }
		if slices.ContainsFunc(own, uses) && !slices.ContainsFunc(own, has) {
			imports = append(imports, inner)
		}
	}
	return imports
}

// withStarter returns own as a module, after those parts of the starter that it does not repeat.
func withStarter(own []*statement, target Target) string {
	starter := statements(logicalLines(target.Starter, false))
	// A reply may stand in for one of the starter's helpers with `...`.
	own = slices.DeleteFunc(slices.Clone(own), func(s *statement) bool {
		return s.isStub() && slices.ContainsFunc(starter, func(given *statement) bool { return given.defined() == s.defined() && !given.isStub() })
	})
	written, defined := map[string]bool{}, names{}
	for _, s := range own {
		written[strings.TrimSpace(s.text())] = true
		for name := range s.binds {
			defined[name] = defined[name] || s.provides(name)
		}
	}
	var before, after []*statement
	for _, s := range starter {
		switch {
		case s.defined() != "" && s.defined() == target.EntryPoint:
			before = append(before, s.innerImports(own)...)
		case written[strings.TrimSpace(s.text())], s.isStub() && defined[s.defined()]:
		case target.Program && !s.isImport() && (s.defined() == "" || defined[s.defined()]):
			// A program's reply is the whole script, so the starter's own steps would run twice.
		case s.defined() == "" && s.uses[target.EntryPoint]:
			after = append(after, s)
		default:
			before = append(before, s)
		}
	}
	var future, rest strings.Builder
	for _, s := range slices.Concat(before, own, after) {
		text := s.text()
		if s.has("from", "__future__") {
			future.WriteString(text)
			continue
		}
		if s.defined() != "" {
			text = "\n\n" + strings.TrimLeft(text, "\n")
		}
		rest.WriteString(text)
	}
	return strings.TrimLeft(future.String()+rest.String(), "\n")
}
