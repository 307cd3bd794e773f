package examples

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/services/internal/language/python"
)

const (
	arrows = `={1,3}>|-{1,2}>|={1,3}|➞|→|⇒|➔|➜|⟶|⟹|↦`
	verbs  = `(?:(?:should|must|will|would)\s+)?(?:returns?|gives?|yields?|outputs?|produces?|equals?|evaluates? to|results? in|be|is)\b(?: +equal to)?`
)

var (
	// connector stands between a call and its value.
	connector = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[ \t,]*(?:\n[ \t]*)?(?:#|//)?[ \t]*(?:` + arrows + `|` + verbs + `:?|(?:output|result|expected)[ \t]*:)[ \t]*`)
	})
	raising = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[ \t#]*(?:(?:` + arrows + `|should|must) *)?(?:[Rr]aises?|[Tt]hrows?) +(?:an? +)?(\w+)`)
	})
	// outcome introduces the value that goes with the arguments named before it.
	outcome = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(?:output|result|answer)(?:[ \t]*[:=]\s*| +` + verbs + `:?)|returns?\b[ \t]*[:=]?)[ \t]*`)
	})
)

// calls reads examples such as `f(1) => 2`. With misnamed it takes calls of any undefined name
// instead, since statements often keep a function's earlier name.
func (f function) calls(text string, misnamed bool) []example {
	var found []example
	isText := func(word string) bool { return f.declared && len(f.parameters) == 1 && word != f.parameters[0] }
	for at, name := range words(text) {
		if name != f.name && (!misnamed || !strings.Contains(name, "_") || slices.Contains(f.others, name)) {
			continue
		}
		before := strings.TrimRight(text[:at], " ")
		if strings.HasSuffix(before, "(") || strings.HasSuffix(text[:at], ".") || isOperand(before) {
			continue
		}
		call, rest, ok := python.ParseCall(strings.TrimPrefix(text[at+len(name):], " "), isText)
		if !ok || !f.takes(len(call.Arguments)) {
			continue
		}
		e := example{offset: at, expression: f.name + call.String()}
		if match := raising().FindStringSubmatch(rest); match != nil {
			e.test = raises(e.expression, match[1])
			ok = e.test != ""
		} else {
			ok = e.readValue(afterConnector(rest))
		}
		if ok {
			found = append(found, e)
		}
	}
	return append(found, f.asserts(text, found)...)
}

// isOperand reports whether what follows is the right side of a sum. A sign that starts its line is a bullet.
func isOperand(before string) bool {
	line := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	return len(line) > 1 && strings.ContainsAny(line[len(line)-1:], "+*/") && !strings.HasSuffix(line, "**")
}

// afterConnector returns the text where a call's value should stand, or "".
func afterConnector(rest string) string {
	if match := connector().FindString(rest); match != "" {
		return rest[len(match):]
	}
	// With no connector, a value that fills the rest of the line is the call's.
	bare := strings.TrimLeft(firstLine(rest), " \t#:")
	if _, after, ok := python.Literal(bare); ok && strings.TrimSpace(after) == "" {
		return bare
	}
	return ""
}

// asserts takes the assert statements that are more than a call and a value, as they are written.
func (f function) asserts(text string, known []example) []example {
	var found []example
	offset := 0
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), ">>>"))
		if strings.HasPrefix(line, "assert ") && strings.Contains(strings.ReplaceAll(line, " (", "("), f.name+"(") && isExpression(line[len("assert"):]) &&
			!slices.ContainsFunc(known, func(e example) bool { return e.offset >= start && e.offset < offset }) {
			found = append(found, example{offset: start, test: line})
		}
	}
	return found
}

// isExpression tells code from a sentence, which has words side by side, and from a line that goes on.
func isExpression(line string) bool {
	isWord := func(t python.Token) bool {
		return python.Name(t.Text) != "" && !slices.Contains(strings.Fields("and else for if in is lambda not or"), t.Text)
	}
	var last python.Token
	for token := range python.Tokens(line + "\n") {
		if isWord(last) && isWord(token) {
			return false
		}
		last = token
	}
	return last.Depth == 0
}

// readValue takes the value that text starts with. Of a worked sum, "19 - 5 - 6 = 8", it takes the result.
func (e *example) readValue(text string) bool {
	want, rest, ok := python.Literal(text)
	tail := strings.TrimLeft(firstLine(rest), " \t")
	if ok && tail != "" && strings.ContainsAny(tail[:1], "+-*/%^=") {
		sum, _, _ := strings.Cut(tail, "#")
		at := strings.LastIndexByte(sum, '=')
		return at >= 0 && e.readValue(sum[at+1:])
	}
	glued := python.Name(rest) != "" || strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'")
	e.want, e.bracketed = want, strings.HasPrefix(text, "(") && want.Kind != python.Tuple
	return ok && !glued && !strings.HasPrefix(tail, "if ") && !strings.HasPrefix(tail, "or ")
}

// assignments reads examples that name the arguments and then the result: "Input: xs = [1], k = 2
// Output: 3", or "For n = 5 the output should be 8".
func (f function) assignments(text string) []example {
	var (
		found []example
		given python.Call
		next  int
	)
	for at, word := range words(text) {
		if at < next {
			continue
		}
		rest := text[at+len(word):]
		if match := outcome().FindString(text[at:]); match != "" {
			e := example{offset: at}
			if call, ok := f.bind(given); ok && e.readValue(text[at+len(match):]) {
				e.expression, given = f.name+call.String(), python.Call{}
				found = append(found, e)
			}
			continue
		}
		if strings.EqualFold(word, "example") || strings.EqualFold(word, "input") || word == "For" || slices.Contains(given.Keywords, word) && assigned(rest) != "" {
			given = python.Call{}
		}
		source := assigned(rest)
		if source == "" && slices.Contains(f.parameters, word) && strings.HasPrefix(rest, "[") {
			source = rest
		}
		if strings.EqualFold(word, "input") && !slices.Contains(f.parameters, word) {
			word = ""
		}
		for value, after, ok := python.Literal(source); ok; value, after, ok = python.Literal(source) {
			given.Arguments, given.Keywords = append(given.Arguments, value), append(given.Keywords, word)
			next = len(text) - len(after)
			if source, ok = strings.CutPrefix(after, ","); !ok || word != "" {
				break
			}
		}
	}
	return found
}

// assigned returns what follows the "=" or ":" that text starts with, or "".
func assigned(text string) string {
	text = strings.TrimLeft(text, " \t")
	if text == "" || text[0] != '=' && text[0] != ':' {
		return ""
	}
	return text[1:]
}

// bind orders named values as the function's arguments: by name if all the names are its own, else as written.
func (f function) bind(given python.Call) (python.Call, bool) {
	n := len(given.Arguments)
	if n == 0 || !f.takes(n) {
		return python.Call{}, false
	}
	call := python.Call{Arguments: slices.Clone(given.Arguments), Keywords: make([]string, n)}
	for i, name := range given.Keywords {
		at := slices.Index(f.parameters, name)
		if at < 0 || at >= n {
			call.Arguments = given.Arguments
			break
		}
		call.Arguments[at] = given.Arguments[i]
	}
	return call, true
}
