package formats

import (
	"cmp"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// scriptSeconds is for a whole file of tests whose data set names no limit.
const scriptSeconds = 30

// readKodCode reads tasks with pytest suites, and those in its style "online_judge", which are programs.
func readKodCode(r *record) (*Draft, error) {
	d := &Draft{Format: "kodcode", Reference: r.text("solution"), Split: r.has.text("subset"), Task: &corev1.Task{
		Id: cmp.Or(r.has.id("question_id", "task_id", "id"), r.number()), Spec: r.statement("question"),
	}}
	tests := r.text("test_code", "test")
	if tests == "" {
		return nil, noTests(r.Row, `the task has no "test"`)
	}
	if cases := judgeCases(tests); cases != nil {
		stdio := &verifierv1.Stdio{Cases: cases, Comparison: verifierv1.Comparison_COMPARISON_TOKENS, SecondsEach: appsSeconds}
		d.addProgram(stdio, examples.FindStdio(d.Task.GetSpec()), &verifierv1.Suite{Requirements: packagesFor(d.Reference)})
		return d, nil
	}
	// A question need not name the functions that its tests call.
	var declarations []string
	for _, function := range list(r.has["test_info"]) {
		if line := object(function).text("function_declaration"); line != "" {
			declarations = append(declarations, line)
		}
	}
	if declarations != nil {
		d.Task.Spec += "\n\nThe tests call:\n\n    " + strings.Join(declarations, "\n    ")
	}
	d.addTestFile(withoutOwnAnswer(tests, d.Reference), &verifierv1.Suite{Requirements: packagesFor(d.Reference, tests)})
	return d, nil
}

// withoutOwnAnswer mends tests that hold a copy of all that they use of the reference. As published, any answer passes them.
func withoutOwnAnswer(tests, reference string) string {
	mended, statements := tests, python.Statements(tests)
	used := map[string]bool{}
	for token := range python.Tokens(tests) {
		used[token.Text] = true
	}
	for _, answer := range python.Statements(reference) {
		if !used[answer.Name] {
			continue
		}
		at := slices.IndexFunc(statements, func(s python.Statement) bool { return s.Name == answer.Name })
		if at < 0 {
			return tests
		}
		if !strings.HasPrefix(strings.ToLower(answer.Name), "test") {
			mended = strings.Replace(mended, statements[at].Source, "", 1)
		}
	}
	return mended
}

// addTestFile makes Python tests of any style the hidden ones. Unless they import the code, they follow it in one module.
func (d *Draft) addTestFile(source string, base *verifierv1.Suite) {
	d.Task.Kind = corev1.TaskKind_TASK_KIND_FUNCTION
	tests := testFile(source, verifierv1.TestStyle_TEST_STYLE_UNSPECIFIED)
	tests.Files.FollowCode = !python.ImportedNames(source)["solution"]
	suite := d.add("hidden", base)
	suite.Limits, suite.Body = cpu(scriptSeconds), tests
}

// judgeCases reads the text of a Python dict that has a list under "stdin" and one under "stdout".
func judgeCases(text string) (cases []*verifierv1.StdioCase) {
	value, _, ok := python.Literal(text)
	if !ok || value.Kind != python.Dict {
		return nil
	}
	columns := map[string][]python.Value{}
	for i := 0; i < len(value.Items); i += 2 {
		columns[python.Unquote(value.Items[i].Text)] = value.Items[i+1].Items
	}
	if len(columns["stdin"]) != len(columns["stdout"]) {
		return nil
	}
	for i, stdin := range columns["stdin"] {
		cases = append(cases, &verifierv1.StdioCase{Stdin: python.Unquote(stdin.Text), Stdout: python.Unquote(columns["stdout"][i].Text)})
	}
	return cases
}
