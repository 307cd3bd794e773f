// Package examples finds the examples in a task's public text and writes them as tests. It is
// given nothing else, so no hidden test can become an example.
package examples

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/services/internal/language/python"
)

const (
	// maxText bounds the text searched, since some readers look ahead from every position.
	maxText     = 64 << 10
	maxExamples = 100
)

// function is what the public text says about the entry point.
type function struct {
	name       string
	parameters []string
	required   int
	// declared is false where no starter gives the signature.
	declared bool
	// others are the names that the starter defines.
	others []string
}

func (f function) takes(n int) bool { return !f.declared || n >= f.required && n <= len(f.parameters) }

// example is a call and the value that the text gives for it, or else a whole test.
type example struct {
	offset     int
	expression string
	want       python.Value
	// bracketed marks a value written as ("x"), which may be meant as a tuple.
	bracketed bool
	test      string
	// context holds the doctest statements that must run first.
	context string
}

// Find returns one test for each example of the entry point in a statement and its starter code.
func Find(spec, starter, entryPoint string) []string {
	f := function{name: entryPoint}
	texts := []string{spec}
	for _, statement := range python.Statements(starter) {
		if statement.Name == entryPoint {
			f.parameters, f.required = statement.Parameters()
			f.declared = statement.Keyword == "def" && !strings.Contains(headerOf(statement), "*")
		} else if statement.Name != "" {
			f.others = append(f.others, statement.Name)
			continue
		}
		texts = append(texts, docstrings(statement)...)
	}
	text := strings.Join(texts, "\n\n")
	text = strings.NewReplacer("\u00a0", " ", "`", " ", "\r", "").Replace(text[:min(len(text), maxText)])

	found, prose := f.doctests(text)
	found = append(found, f.calls(afterDefinitions(prose, f), false)...)
	if len(found) == 0 {
		found = f.assignments(prose)
	}
	if len(found) == 0 && f.declared {
		found = f.calls(prose, true)
	}
	return tests(found)
}

func headerOf(statement python.Statement) string {
	var b strings.Builder
	for _, token := range statement.Lines[0].Tokens {
		b.WriteString(token.Text)
	}
	return b.String()
}

func docstrings(statement python.Statement) []string {
	var texts []string
	for _, line := range statement.Lines {
		if first := line.Tokens[0]; first.IsString() {
			// Authors write "\n" in an example without doubling the backslash as often as with, and mean the same.
			body, raw := python.Body(first.Text)
			if !raw {
				body = strings.ReplaceAll(body, `\\`, `\`)
			}
			texts = append(texts, body)
		}
	}
	return texts
}

var heading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?im)^\s*(for )?examples?\s*:?\s*$`) })

// afterDefinitions blanks a recurrence such as "f(n) = f(n - 1) + 2, f(1) = 3" up to the last
// heading of examples. There the name is mathematics, and may not mean what the function returns.
func afterDefinitions(text string, f function) string {
	headings := heading().FindAllStringIndex(text, -1)
	if len(headings) == 0 || len(f.parameters) == 0 {
		return text
	}
	last := headings[len(headings)-1][0]
	if !strings.Contains(text[:last], fmt.Sprintf("%s(%s) =", f.name, strings.Join(f.parameters, ", "))) {
		return text
	}
	return strings.Repeat(" ", last) + text[last:]
}

func tests(found []example) []string {
	slices.SortStableFunc(found, func(a, b example) int { return cmp.Compare(a.offset, b.offset) })
	tuples := slices.ContainsFunc(found, func(e example) bool { return e.want.Kind == python.Tuple })
	var tests []string
	for _, e := range found[:min(len(found), maxExamples)] {
		if e.bracketed && tuples {
			e.want = python.Value{Kind: python.Tuple, Items: []python.Value{e.want}}
		}
		if test := strings.ToValidUTF8(e.context+e.source(), "\ufffd"); !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests
}

func (e example) source() string {
	switch {
	case e.test != "":
		return e.test
	case e.want.Kind == python.Float:
		// A statement rounds its floats, and right answers differ in their last bits.
		return fmt.Sprintf("assert abs(%s - %s) < 1e-6", e.expression, e.want)
	case e.want.Text == "None":
		return fmt.Sprintf("assert %s is None", e.expression)
	}
	return fmt.Sprintf("assert %s == %s", e.expression, e.want)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// words yields each identifier of a text, with its offset. Unlike Python's tokens, it is not
// thrown by the apostrophes of prose.
func words(text string) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			word := python.Name(text[at:])
			if word != "" && !yield(at, word) {
				return
			}
			at += max(len(word), 1)
		}
	}
}
