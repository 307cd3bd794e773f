package language

import (
	"slices"
	"strings"
)

// Syntax is enough of a language with braces to find its statements without parsing them.
type Syntax struct {
	// Literals match its strings and characters. Where one has a group, only that is the literal.
	Literals Pattern
	// LinesEndStatements says that semicolons may be left out.
	LinesEndStatements bool `yaml:"lines_end_statements"`
	// Definition matches the start of a statement that defines a name, which is its first group.
	Definition Pattern
	// Import matches a statement that brings in a library, and ImportsMayRepeat says that twice does no harm.
	Import           Pattern
	ImportsMayRepeat bool `yaml:"imports_may_repeat"`
	// Demonstration matches a statement that a reply adds to show its answer at work.
	Demonstration Pattern
	// Class matches a statement whose body holds further definitions.
	Class Pattern
	// Equality matches the start of a definition of equality, up to its brace.
	Equality Pattern
	// FileName matches what a source file must be named after.
	FileName Pattern `yaml:"file_name"`
}

const comments = `//.*|/\*(?s:.*?)(?:\*/|\z)`

// Mask blanks a source's comments and what its literals hold. Every other byte keeps its place.
func (s Syntax) Mask(source string) string { return s.blank(source, true) }

// WithoutComments is Mask for the comments alone.
func (s Syntax) WithoutComments(source string) string { return s.blank(source, false) }

func (s Syntax) blank(source string, literals bool) string {
	masked := []byte(source)
	for _, match := range (comments + "|" + s.Literals).Regexp().FindAllStringSubmatchIndex(source, -1) {
		from, to := match[0], match[1]
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				from, to = match[group], match[group+1]
			}
		}
		isComment := strings.HasPrefix(source[from:], "//") || strings.HasPrefix(source[from:], "/*")
		if !isComment && !literals {
			continue
		}
		for i := from; i < to; i++ {
			if masked[i] != '\n' || !isComment {
				masked[i] = ' '
			}
		}
		if !isComment {
			masked[from], masked[to-1] = '"', '"'
		}
	}
	return string(masked)
}

// A Span is a part of a source: a statement, or a whole text.
type Span struct {
	From, To int
	// Text is the part as written, and Masked as Mask gives it.
	Text, Masked string
}

// Whole returns a source as a span.
func (s Syntax) Whole(source string) Span { return Span{0, len(source), source, s.Mask(source)} }

// Slice returns a part of a span, by offsets within it.
func (p Span) Slice(from, to int) Span {
	return Span{p.From + from, p.From + to, p.Text[from:to], p.Masked[from:to]}
}

// Closing returns the offset of the bracket that closes the one at open, or the span's length.
func (p Span) Closing(open int) int {
	for i, depth := open, 0; i < len(p.Masked); i++ {
		if depth += nesting(p.Masked[i]); depth == 0 {
			return i
		}
	}
	return len(p.Masked)
}

// Body returns what is between the span's last outermost braces, to its end if they stay open.
func (p Span) Body() (body Span, found bool) {
	for i := 0; i < len(p.Masked); i++ {
		if open := i; nesting(p.Masked[i]) > 0 {
			if i = p.Closing(open); p.Masked[open] == '{' {
				body, found = p.Slice(open+1, i), true
			}
		}
	}
	return body, found
}

// OpenBraces counts the braces that the span leaves open.
func (p Span) OpenBraces() int { return strings.Count(p.Masked, "{") - strings.Count(p.Masked, "}") }

// Uses reports whether a name stands in the span, outside comments and literals.
func (p Span) Uses(name string) bool {
	return name != "" && slices.Contains(strings.FieldsFunc(p.Masked, func(r rune) bool { return r < 128 && !isWordByte(byte(r)) }), name)
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 128
}

func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// Statements splits a span at its outermost level. Comments between statements are in none.
func (s Syntax) Statements(p Span) (statements []Span) {
	for at := 0; ; {
		at = len(p.Masked) - len(strings.TrimLeft(p.Masked[at:], " \t\r\n;"))
		if at == len(p.Masked) {
			return statements
		}
		end := at + len(strings.TrimRight(p.Masked[at:s.end(p, at)], " \t\r\n"))
		statements, at = append(statements, p.Slice(at, end)), end
	}
}

// end returns where the statement that starts at an offset ends.
func (s Syntax) end(p Span, start int) int {
	text := p.Masked
	isDirective := text[start] == '#' && !strings.HasPrefix(text[start:], "#[") && !strings.HasPrefix(text[start:], "#![")
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case isDirective:
			if c == '\n' && text[i-1] != '\\' {
				return i
			}
		case c == ';':
			return i + 1
		case c == '\n' && s.LinesEndStatements && !continues(text[start:i], text[i:]):
			return i
		case nesting(c) > 0:
			head := text[start:i]
			if i = p.Closing(i); c == '{' && i < len(text) && endsAtBrace(head, text[i+1:]) {
				return i + 1
			}
		}
	}
	return len(text)
}

const (
	// carriesOn matches what can't start a statement, and needsBlock a head that a line's end leaves unfinished.
	carriesOn  Pattern = `^\s*(?:[;,.?:=)\[(*/+<>|&{-]|(?:else|catch|finally|as|instanceof)\b)`
	needsBlock Pattern = `(?:^|\belse\s+)(?:if|for|while)\s*\([^{};]*\)$|\b(?:else|do)$`
	// declaresAfter matches the head of a C type, which names may follow.
	declaresAfter Pattern = `^(?:typedef|do)\b|^(?:static\s+)?(?:struct|union|enum)\b[^(]*$`
)

func continues(before, after string) bool {
	before = strings.TrimRight(before, " \t\r")
	isStep := strings.HasSuffix(before, "++") || strings.HasSuffix(before, "--")
	return strings.ContainsAny(before[len(before)-1:], ",.=+-*/&|?:<!%\n") && !isStep || strings.HasSuffix(before, "=>") ||
		needsBlock.In(before) || carriesOn.In(after)
}

func endsAtBrace(head, after string) bool {
	line, _, _ := strings.Cut(after, "\n")
	return !carriesOn.In(after) && (!declaresAfter.In(head) || strings.TrimSpace(line) == "")
}

// Name returns what a statement defines, or "".
func (s Syntax) Name(statement Span) string { return s.Definition.Group(statement.Masked) }

// Members returns the statements in a class, or none for any other statement.
func (s Syntax) Members(statement Span) []Span {
	if body, found := statement.Body(); found && s.Class.In(statement.Masked) {
		return s.Statements(body)
	}
	return nil
}

// Defines reports whether a statement, or a member of it, defines a name.
func (s Syntax) Defines(statement Span, name string) bool {
	isIt := func(p Span) bool { return s.Name(p) == name }
	return name != "" && (isIt(statement) || slices.ContainsFunc(s.Members(statement), isIt))
}

// Imports returns a source's import statements, one a line.
func (s Syntax) Imports(source string) (imports string) {
	for _, statement := range s.Statements(s.Whole(source)) {
		if s.Import.In(statement.Masked) {
			imports += statement.Text + "\n"
		}
	}
	return imports
}

// Replace replaces each match outside comments and literals. Groups expand to the text as written.
func (s Syntax) Replace(source string, match Pattern, with string) string {
	var replaced []byte
	at := 0
	for _, found := range match.Regexp().FindAllStringSubmatchIndex(s.Mask(source), -1) {
		replaced, at = match.Regexp().ExpandString(append(replaced, source[at:found[0]]...), with, source, found), found[1]
	}
	return string(replaced) + source[at:]
}

// Rename replaces a name wherever it stands as a word of code.
func (s Syntax) Rename(source, from, to string) string {
	masked, renamed, copied := s.Mask(source), strings.Builder{}, 0
	for i := 0; i < len(masked); i++ {
		start := i
		for i < len(masked) && isWordByte(masked[i]) {
			i++
		}
		if i > start && masked[start:i] == from {
			renamed.WriteString(source[copied:start] + to)
			copied = i
		}
	}
	return renamed.String() + source[copied:]
}

// Calls returns the names that a source calls, other than members, in order of first use.
func (s Syntax) Calls(source string) (names []string) {
	for _, match := range Pattern(`([.:>]?)\b([A-Za-z_]\w*)\s*\(`).Regexp().FindAllStringSubmatch(s.Mask(source), 10_000) {
		if match[1] == "" && !slices.Contains(names, match[2]) {
			names = append(names, match[2])
		}
	}
	return names
}
