package python

import (
	"iter"
	"slices"
	"strings"
)

// Token is a name, a number, a string literal or one other character.
type Token struct {
	Text string
	// Offset is where it starts in the source.
	Offset int
	// Depth counts the brackets around it. A bracket is outside itself.
	Depth int
}

// IsString reports whether the token is a string literal.
func (t Token) IsString() bool {
	return len(t.Text) > 1 && strings.ContainsAny(t.Text[len(t.Text)-1:], `"'`)
}

// Tokens yields the tokens of source and its line ends, without comments and blanks.
func Tokens(source string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at, depth := 0, 0; at < len(source); {
			rest := source[at:]
			n, skip := tokenLen(rest)
			if !skip && strings.IndexByte(")]}", rest[0]) >= 0 {
				depth = max(depth-1, 0)
			}
			if !skip && !yield(Token{Text: rest[:n], Offset: at, Depth: depth}) {
				return
			}
			if strings.IndexByte("([{", rest[0]) >= 0 {
				depth++
			}
			at += n
		}
	}
}

func tokenLen(text string) (n int, skip bool) {
	switch c := text[0]; {
	case c == ' ' || c == '\t':
		return 1, true
	case strings.HasPrefix(text, "\\\n"):
		return 2, true
	case c == '#':
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	case isDigit(c):
		for n < len(text) && (isDigit(text[n]) || text[n] == '.') {
			n++
		}
		return n + len(Name(text[n:])), false
	}
	if n := StringLen(text); n > 0 {
		return n, false
	}
	// A string that is never closed is passed over whole, or each quote in it would be searched to the end again.
	switch _, quote, _ := splitQuote(text); len(quote) {
	case 1:
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	case 3:
		return len(text), true
	}
	return max(len(Name(text)), 1), false
}

// Line is a logical line: it goes on while a bracket or a string is open.
type Line struct {
	// Offset is where its first token starts, and End where its last one ends.
	Offset, End int
	Indented    bool
	Tokens      []Token
}

// Lines yields the logical lines of source that hold a token.
func Lines(source string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var line Line
		for token := range Tokens(source) {
			switch {
			case token.Text != "\n":
				if line.Tokens == nil {
					line.Offset, line.Indented = token.Offset, token.Offset > 0 && source[token.Offset-1] != '\n'
				}
				line.Tokens, line.End = append(line.Tokens, token), token.Offset+len(token.Text)
			case token.Depth == 0 && line.Tokens != nil:
				if !yield(line) {
					return
				}
				line = Line{}
			}
		}
		if line.Tokens != nil {
			yield(line)
		}
	}
}

// Statement is a statement at the top level of a module, with its decorators and its block.
type Statement struct {
	Source string
	// Keyword is its first word after any decorators and `async`.
	Keyword string
	// Name is what a `def` or `class` defines.
	Name string
	// Lines start with the one that holds Keyword.
	Lines []Line
}

// Statements splits a module at its top level.
func Statements(source string) []Statement {
	var statements []Statement
	start, decorated := 0, false
	for line := range Lines(source) {
		words := line.Tokens
		if words[0].Text == "async" && len(words) > 1 {
			words = words[1:]
		}
		keyword := words[0].Text
		continues := line.Indented || slices.Contains([]string{"else", "elif", "except", "finally"}, keyword)
		if len(statements) == 0 || !continues && !decorated {
			statements, start = append(statements, Statement{}), line.Offset
		}
		last := &statements[len(statements)-1]
		last.Source = source[start:line.End]
		if decorated = last.Lines == nil && keyword == "@"; decorated {
			continue
		}
		if last.Lines == nil {
			last.Keyword = keyword
			if (keyword == "def" || keyword == "class") && len(words) > 1 {
				last.Name = words[1].Text
			}
		}
		last.Lines = append(last.Lines, line)
	}
	return statements
}

// Parameters returns the names of a function's parameters, and how many of them have no default.
func (s Statement) Parameters() (names []string, required int) {
	if s.Keyword != "def" {
		return nil, 0
	}
	header := s.Lines[0].Tokens
	for i := 1; i < len(header) && (header[i].Depth > 0 || header[i].Text != ")"); i++ {
		previous, token := header[i-1].Text, header[i]
		switch {
		case token.Depth != 1:
		case (previous == "(" || previous == ",") && Name(token.Text) != "":
			names = append(names, token.Text)
			required++
		case token.Text == "=":
			required--
		}
	}
	return names, max(required, 0)
}

// IsStub reports whether a definition is left to be written: it holds nothing but strings,
// imports, `pass`, `...` and `raise NotImplementedError`.
func (s Statement) IsStub() bool {
	if s.Name == "" {
		return false
	}
	header, body := s.Lines[0].Tokens, s.Lines[1:]
	if colon := slices.IndexFunc(header, func(t Token) bool { return t.Depth == 0 && t.Text == ":" }); colon >= 0 && colon < len(header)-1 {
		body = []Line{{Tokens: header[colon+1:]}}
	}
	return !slices.ContainsFunc(body, func(line Line) bool {
		first := line.Tokens[0]
		if first.Text == "raise" && len(line.Tokens) > 1 {
			return line.Tokens[1].Text != "NotImplementedError"
		}
		return !first.IsString() && !slices.Contains([]string{"pass", ".", "import", "from"}, first.Text)
	})
}

// Call is a call whose arguments are all literals.
type Call struct {
	Arguments []Value
	// Keywords holds the name of each argument, or "" for a positional one.
	Keywords []string
}

// ParseCall reads the arguments in the brackets that text starts with. An argument that is a
// bare word is a string if asString says so, for statements that write f(abc) for f("abc").
func ParseCall(text string, asString func(word string) bool) (call Call, rest string, ok bool) {
	rest, ok = strings.CutPrefix(text, "(")
	for rest = TrimSpace(rest); ok && !strings.HasPrefix(rest, ")"); {
		keyword := Name(rest)
		if after, named := strings.CutPrefix(TrimSpace(rest[len(keyword):]), "="); named && keyword != "" {
			rest = TrimSpace(after)
		} else {
			keyword = ""
		}
		value, after, isLiteral := Literal(rest)
		if word := Name(rest); !isLiteral && word != "" && asString != nil && asString(word) {
			value, after, isLiteral = Value{Kind: String, Text: Quote(word)}, rest[len(word):], true
		}
		call.Arguments, call.Keywords = append(call.Arguments, value), append(call.Keywords, keyword)
		rest, ok = strings.CutPrefix(TrimSpace(after), ",")
		rest = TrimSpace(rest)
		ok = isLiteral && (ok || strings.HasPrefix(rest, ")"))
	}
	if !ok {
		return Call{}, text, false
	}
	return call, rest[1:], true
}

// String returns the arguments in their brackets.
func (c Call) String() string {
	arguments := make([]string, len(c.Arguments))
	for i, argument := range c.Arguments {
		if arguments[i] = argument.String(); c.Keywords[i] != "" {
			arguments[i] = c.Keywords[i] + "=" + arguments[i]
		}
	}
	return "(" + strings.Join(arguments, ", ") + ")"
}
