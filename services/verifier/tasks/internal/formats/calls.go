package formats

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

const (
	// solutionPrefix starts a call of a method in LeetCode's style.
	solutionPrefix = "Solution()."
	// longestLiteral is where a value is left as JSON, which Python reads a hundred times faster than source.
	longestLiteral = 2 << 10
)

//go:embed oracles/json_calls.py
var jsonCalls string

func checkFunctionName(r *record, field, name string) error {
	if python.Name(name) != name {
		return r.Errorf(`%q must be the name of a function, not %.60q`, field, name)
	}
	return nil
}

// poseFunction makes the task one that a function answers, or a method of `Solution` if its starter
// or its reference has that class. It returns the expression that tests call.
func (d *Draft) poseFunction(name string) (callee string) {
	d.Task.Kind, d.Task.EntryPoint = corev1.TaskKind_TASK_KIND_FUNCTION, name
	if defines(cmp.Or(d.Task.GetStarter(), d.Reference), "Solution") {
		d.Task.EntryPoint = "Solution"
		return solutionPrefix + name
	}
	return name
}

// withoutName keeps a prelude from answering a task whose function is called gcd, say.
func withoutName(prelude, function string) string {
	return fmt.Sprintf("%s\nglobals().pop(%s, None)\n", prelude, python.Quote(function))
}

// addCalls gives the task hidden tests that may use the helpers of oracles/json_calls.py.
func (d *Draft) addCalls(tests []string, base *verifierv1.Suite, secondsEach float64) {
	suite := d.add("hidden", base)
	suite.Setup, suite.Body = jsonCalls, statements(tests, secondsEach)
}

var selfParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\s*self\s*,?\s*`) })

// addFoundExamples makes the statement's examples of a function, or of a method of `Solution`, the visible tests.
func (d *Draft) addFoundExamples(name string, base *verifierv1.Suite) {
	spec, starter := d.Task.GetSpec(), d.Task.GetStarter()
	if d.Task.GetEntryPoint() == name {
		d.addExamples(examples.Find(spec, starter, name), base, 0)
		return
	}
	// A statement writes trees and linked lists as lists, and shows an argument as the result of a method that changes it.
	_, method, found := strings.Cut(starter, "def "+name+"(")
	if !found || strings.Contains(method, "Node") || strings.Contains(method, "-> None") {
		return
	}
	for _, test := range examples.Find(spec, "def "+name+selfParameter().ReplaceAllString("("+method, "("), name) {
		for _, opening := range []string{"assert ", "assert abs("} {
			if rest, ok := strings.CutPrefix(test, opening+name+"("); ok {
				d.Task.VisibleTests = append(d.Task.VisibleTests, opening+solutionPrefix+name+"("+rest)
			}
		}
	}
	if tests := d.Task.GetVisibleTests(); len(tests) > 0 {
		d.add("examples", base).Body = statements(tests, 0)
	}
}

// expression returns the Python for a valid JSON value.
func expression(raw []byte) string {
	if len(raw) <= longestLiteral {
		if value, ok := fromJSON(raw); ok {
			return value.String()
		}
	}
	return "from_json(" + python.Quote(string(raw)) + ")"
}

func argumentList(arguments [][]byte) []string {
	expressions := make([]string, len(arguments))
	for i, raw := range arguments {
		expressions[i] = expression(raw)
	}
	return expressions
}

// jsonLines splits a call's arguments as LiveCodeBench writes them: one JSON value a line.
func jsonLines(text []byte) (values [][]byte, ok bool) {
	for line := range bytes.Lines(bytes.TrimSpace(text)) {
		if values = append(values, bytes.TrimSpace(line)); !userfile.IsJSON(line) {
			return nil, false
		}
	}
	return values, true
}

// looseCalls writes a test for each case, by the rules of APPS's harness. JSON has no tuples or
// integer keys, and some of its expected values are wrapped in a list.
func (c caseLists) looseCalls(r *record, callee string, tolerance float64) ([]string, error) {
	tests := make([]string, len(c.inputs))
	for i, input := range c.inputs {
		arguments, ok := userfile.Items(input)
		want := c.outputs[i]
		if isText(input) {
			if arguments, ok = jsonLines(unwrap(input)); userfile.IsJSON(unwrap(want)) {
				want = bytes.TrimSpace(unwrap(want))
			}
		}
		if !ok {
			return nil, r.Errorf(`input %d of %q must be a list of arguments`, i+1, c.field)
		}
		given := argumentList(arguments)
		if len(arguments) > 0 && arguments[0][0] == '{' {
			given[0] = "with_integer_keys(" + given[0] + ")"
		}
		tests[i] = fmt.Sprintf("assert same_as_json(%s(%s), %s, %v)", callee, strings.Join(given, ", "), expression(want), tolerance)
	}
	return tests, nil
}
