package formats

import (
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// humanEvalSeconds is twice openai/human-eval's limit. At 3 s, right answers that search by brute
// force pass on one machine and time out on the next.
const humanEvalSeconds = 6

// promptRow holds the fields that HumanEval and EvalPlus share.
type promptRow struct {
	ID         userfile.ID `json:"task_id"`
	Prompt     string      `json:"prompt"`
	EntryPoint string      `json:"entry_point"`
	Solution   string      `json:"canonical_solution"`
	Test       string      `json:"test"`
	Split      string      `json:"split"`
	Tolerance  float64     `json:"atol"`
}

func readHumanEval(from *record) (*Draft, error) {
	row := from.Row
	r, d, base, err := readPrompt(row)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(r.Test) == "" {
		return nil, noTests(row, `the task has no "test"`)
	}
	style := verifierv1.TestStyle_TEST_STYLE_UNSPECIFIED
	if defines(r.Test, "check") {
		style = verifierv1.TestStyle_TEST_STYLE_CHECK
	}
	d.Format = "humaneval"
	d.add("hidden", base).Body = testFile(unixLines(r.Test), style)
	return d, nil
}

// readPrompt starts a task whose answer continues its prompt, and returns what its suites share.
func readPrompt(row userfile.Row) (promptRow, *Draft, *verifierv1.Suite, error) {
	var r promptRow
	if err := row.Decode(&r); err != nil {
		return r, nil, nil, err
	}
	r.Prompt, r.EntryPoint = unixLines(r.Prompt), strings.TrimSpace(r.EntryPoint)
	if err := need(row, "task_id", string(r.ID), "entry_point", r.EntryPoint); err != nil {
		return r, nil, nil, err
	}
	if python.Name(r.EntryPoint) != r.EntryPoint {
		return r, nil, nil, row.Errorf(`"entry_point" must be the name of a function or class, not %.60q`, r.EntryPoint)
	}
	task := &corev1.Task{Id: string(r.ID), Kind: corev1.TaskKind_TASK_KIND_FUNCTION, EntryPoint: r.EntryPoint}
	switch prompt := strings.TrimSpace(r.Prompt); {
	case isCode(r.Prompt):
		task.Starter = r.Prompt
	case prompt != "" && python.StringLen(prompt) == len(prompt):
		body, _ := python.Body(prompt)
		task.Spec = strings.TrimSpace(body)
	default:
		task.Spec = prompt
	}
	d := &Draft{Task: task, Split: r.Split}
	if strings.TrimSpace(r.Solution) != "" {
		d.Reference = task.GetStarter() + unixLines(r.Solution)
	}
	tests := examples.Find(task.GetSpec(), task.GetStarter(), r.EntryPoint)
	base := &verifierv1.Suite{Setup: helpers(task.GetStarter(), r.EntryPoint), Limits: cpu(humanEvalSeconds)}
	base.Setup += importsFor(tests, base.GetSetup())
	d.addExamples(tests, base, exampleSeconds)
	return r, d, base, nil
}

func isCode(prompt string) bool {
	return slices.ContainsFunc(python.Statements(prompt), func(s python.Statement) bool {
		return s.Name != "" || s.Keyword == "import" || s.Keyword == "from" && strings.Contains(s.Source, " import ")
	})
}

func defines(source, name string) bool {
	return slices.ContainsFunc(python.Statements(source), func(s python.Statement) bool { return s.Name == name })
}

// helpers returns a starter without the definitions that an answer has to supply, which may not even compile.
func helpers(starter, entryPoint string) string {
	var b strings.Builder
	for _, s := range python.Statements(starter) {
		if s.Name != entryPoint && (s.Keyword != "def" || !s.IsStub()) {
			b.WriteString(s.Source + "\n")
		}
	}
	return b.String()
}

// importsFor imports the standard modules that tests use, but that only their data set's solutions import.
func importsFor(tests []string, setup string) string {
	used := map[string]bool{}
	for _, test := range tests {
		var name, before string
		for token := range python.Tokens(test) {
			used[name] = used[name] || token.Text == "." && before != "."
			name, before = token.Text, name
		}
	}
	var imports string
	for _, module := range []string{"cmath", "collections", "datetime", "itertools", "math", "re", "sys"} {
		if line := "import " + module + "\n"; used[module] && !strings.Contains("\n"+setup, "\n"+line) {
			imports += line
		}
	}
	return imports
}
