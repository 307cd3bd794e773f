package tasks

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
)

//go:embed probes/constant.py
var constantProbe string

const constant = "a constant answer"

// probe is an answer that must not pass.
type probe struct{ title, code string }

// findTrivialAnswer returns the title of an empty or constant answer that passes the hidden tests, if one does.
func (c *taskCheck) findTrivialAnswer(ctx context.Context) (string, error) {
	suite := &verifierv1.Suite{}
	if err := c.server.load(ctx, c.hidden.GetRef(), "suite", suite); err != nil {
		return "", err
	}
	for _, p := range c.probes(suite) {
		execution, err := c.run(ctx, p.code, c.hidden, &verifierv1.VerifyOptions{FailFast: true})
		if err != nil || passes(execution) {
			c.HasOneTest = p.title == constant && execution.GetTests().GetTotal() == 1
			return p.title, err
		}
	}
	return "", nil
}

// probes lists answers to try. Their titles quote nothing of the tests.
func (c *taskCheck) probes(suite *verifierv1.Suite) []probe {
	const mostPrinted = 1 << 20
	if described, err := language.Named(suite.GetLanguage()); err == nil && described.Name != language.Python {
		// A constant would need its type.
		open := described.Syntax.Whole(c.task.GetStarter()).OpenBraces()
		return []probe{{"an empty answer", c.task.GetStarter() + strings.Repeat("\n}", max(0, open))}}
	}
	probes := []probe{{"an empty answer", "pass\n"}}
	if cases := suite.GetStdio().GetCases(); len(cases) > 0 {
		if first := cases[0].GetStdout(); len(first) <= mostPrinted {
			probes = append(probes, probe{constant, "print(" + python.Quote(first) + ", end='')\n"})
		}
		return probes
	}
	entry := python.Quote(c.task.GetEntryPoint())
	tests := testSource(suite)
	probes = append(probes, probe{"an answer that returns nothing", constantAnswer(entry, tests, "None")})
	// An answer that always equals what the first test expects is the one constant that can pass them all.
	callsEntry := suite.GetCalls() != nil || strings.Contains(tests, "candidate") || strings.Contains(tests, c.task.GetEntryPoint()+"(")
	if c.reference != "" && callsEntry {
		probes = append(probes, probe{constant, fmt.Sprintf("%s\n\n%s\n_keep_first_answer(globals(), %s)\n", c.reference, constantProbe, entry)})
	}
	for _, value := range firstExpected(tests) {
		probes = append(probes, probe{constant, constantAnswer(entry, tests, value)})
	}
	return probes
}

// testSource returns the start of a suite's Python.
func testSource(suite *verifierv1.Suite) string {
	const most = 64 << 10
	var source strings.Builder
	for _, test := range suite.GetStatements().GetTests() {
		source.WriteString(test[:min(len(test), max(0, most-source.Len()))] + "\n")
	}
	for _, file := range suite.GetFiles().GetFiles() {
		source.Write(file.GetContent()[:min(len(file.GetContent()), max(0, most-source.Len()))])
	}
	return strings.ToValidUTF8(source.String(), "")
}

// constantAnswer defines the entry point, or else each function that the tests call, to return a value.
func constantAnswer(entry, tests, value string) string {
	names := []string{entry}
	var name, before string
	for token := range python.Tokens(tests) {
		if entry == `""` && token.Text == "(" && before != "." && python.Name(name) != "" && !python.IsBuiltin(name) && !slices.Contains(names, python.Quote(name)) {
			names = append(names, python.Quote(name))
		}
		name, before = token.Text, name
	}
	return fmt.Sprintf("%s\n_always_answer(globals(), [%s], %s)\n", constantProbe, strings.Join(names, ", "), value)
}

// firstExpected finds the literal that the first assert holds a call to, and also the item of a list that wraps one.
func firstExpected(tests string) []string {
	var asserting bool
	var before string
	for token := range python.Tokens(tests) {
		asserting = asserting || token.Text == "assert"
		value, _, ok := python.Value{}, "", false
		if asserting && (before == "==" || before == ")," || strings.HasSuffix(before, "is")) {
			value, _, ok = python.Literal(tests[token.Offset:])
		}
		switch {
		case ok && value.Kind == python.List && len(value.Items) == 1:
			return []string{value.String(), value.Items[0].String()}
		case ok:
			return []string{value.String()}
		}
		before = before[max(0, len(before)-1):] + token.Text
	}
	return []string{"True"}
}
