package examples

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language/python"
)

// doctests reads `>>>` examples. It also returns the text with those blanked, so that a line such
// as `>>> f(1) => 2`, which is no doctest, is left for the other readers.
func (f function) doctests(text string) (found []example, prose string) {
	lines := strings.SplitAfter(text, "\n")
	context, offset := "", 0
	for i := 0; i < len(lines); {
		source, output, n := splitDoctest(lines[i:])
		e, isExample := f.doctest(source, output)
		switch {
		case isExample:
			e.offset, e.context = offset, context
			found = append(found, e)
		case output == "" && isStatement(source):
			context += source + "\n"
		}
		for range n {
			offset += len(lines[i])
			if isExample {
				lines[i] = strings.Repeat(" ", max(len(lines[i])-1, 0)) + "\n"
			}
			i++
		}
	}
	return found, strings.Join(lines, "")
}

// splitDoctest reads the example that starts at lines[0], if one does, and says how many lines it read.
func splitDoctest(lines []string) (source, output string, n int) {
	source, ok := strings.CutPrefix(strings.TrimSpace(lines[0]), ">>>")
	if !ok {
		return "", "", 1
	}
	for n = 1; n < len(lines); n++ {
		line := strings.TrimSpace(lines[n])
		if more, ok := strings.CutPrefix(line, "... "); ok && output == "" {
			source += "\n" + more
		} else if line == "" || strings.HasPrefix(line, ">>>") {
			break
		} else {
			output += line + "\n"
		}
	}
	return strings.TrimSpace(source), strings.TrimSpace(output), n
}

func (f function) doctest(source, output string) (example, bool) {
	lines := slices.Collect(python.Lines(source))
	if len(lines) != 1 || isStatement(source) || !slices.ContainsFunc(lines[0].Tokens, func(t python.Token) bool { return t.Text == f.name }) {
		return example{}, false
	}
	e := example{expression: source[:lines[0].End]}
	plain := isCallChain(lines[0].Tokens)
	if !plain {
		if output == "" {
			return example{}, false
		}
		e.expression = "(" + e.expression + ")"
	}
	printed := lines[0].Tokens[0].Text == "print"
	want, rest, isLiteral := python.Literal(output)
	switch {
	case strings.HasPrefix(output, "Traceback"):
		e.test = raises(e.expression, python.Name(output[strings.LastIndexByte(output, '\n')+1:]))
		return e, e.test != ""
	case printed:
		e.test = fmt.Sprintf("assert str%s.split() == %s.split()", strings.TrimPrefix(e.expression, "print"), python.Quote(output))
		return e, plain && output != ""
	case output == "":
		// Silence means None, unless the value stands in a comment.
		e.want = python.Value{Kind: python.Constant, Text: "None"}
		return e, lines[0].End == len(source)
	}
	e.want = want
	tail := strings.TrimSpace(firstLine(rest))
	return e, isLiteral && (tail == "" || tail[0] == '#')
}

// isCallChain reports whether an expression is names, calls and attributes alone, such as `round(f(1), 2)`.
func isCallChain(tokens []python.Token) bool {
	previous := "."
	for _, token := range tokens {
		if token.Depth > 0 {
			continue
		}
		isName := python.Name(token.Text) == token.Text
		if isName != (previous == ".") || !isName && !strings.Contains(".()", token.Text) {
			return false
		}
		previous = token.Text
	}
	return previous == ")"
}

// isStatement picks out the imports, definitions and assignments that later examples build on.
func isStatement(source string) bool {
	first := python.Name(source)
	rest := strings.TrimSpace(source[len(first):])
	assigns := first != "" && strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==")
	return assigns || slices.Contains([]string{"import", "from", "def", "class"}, first)
}

// raises writes a test that the expression raises an exception, or "" if that is no exception's name.
func raises(expression, exception string) string {
	if !strings.HasSuffix(exception, "Error") && !strings.HasSuffix(exception, "Exception") {
		return ""
	}
	return fmt.Sprintf("try:\n    %s\nexcept %s:\n    pass\nelse:\n    raise AssertionError(\"expected %[2]s\")", expression, exception)
}
