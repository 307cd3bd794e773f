package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
)

// mbppSeconds leaves room for the slowest of the set's own solutions.
const mbppSeconds = 20

func readMBPP(from *record) (*Draft, error) {
	row := from.Row
	var r struct {
		ID      userfile.ID `json:"task_id"`
		Text    string      `json:"text"`
		Prompt  string      `json:"prompt"`
		Code    string      `json:"code"`
		Setup   string      `json:"test_setup_code"`
		Imports []string    `json:"test_imports"`
		Tests   []string    `json:"test_list"`
	}
	if err := row.Decode(&r); err != nil {
		return nil, err
	}
	spec := strings.TrimSpace(unixLines(cmp.Or(r.Text, r.Prompt)))
	if err := need(row, "task_id", string(r.ID), "text", spec); err != nil {
		return nil, err
	}
	if strings.TrimSpace(strings.Join(r.Tests, "")) == "" {
		return nil, noTests(row, `the task has no "test_list"`)
	}
	for i, test := range r.Tests {
		r.Tests[i] = strings.TrimSpace(unixLines(test))
	}
	// The set-up code builds values from the answer's own classes, so it is part of the tests.
	prelude := strings.TrimLeft(strings.TrimSpace(unixLines(r.Setup))+"\n", "\n")
	// The statement names no function. Its authors show asserts with it; like MBPP+, we show the first.
	shown := prelude + r.Tests[0]
	d := &Draft{Format: "mbpp", Reference: unixLines(r.Code), Task: &corev1.Task{
		Id: string(r.ID), Kind: corev1.TaskKind_TASK_KIND_FUNCTION, Spec: spec + "\n" + shown, EntryPoint: calledIn(r.Tests[0], unixLines(r.Code)),
	}}
	if _, err := strconv.Atoi(d.Task.GetId()); err == nil {
		d.Task.Id = "Mbpp/" + d.Task.GetId()
	}
	d.Split = mbppSplit(d.Task.GetId())

	base := &verifierv1.Suite{Limits: cpu(mbppSeconds)}
	for _, line := range r.Imports {
		base.Setup += line + "\n"
	}
	base.Setup += importsFor(r.Tests, base.GetSetup())
	d.addExamples([]string{shown}, base, 0)
	d.add("hidden", base).Body = testFile(prelude+strings.Join(r.Tests, "\n")+"\n", verifierv1.TestStyle_TEST_STYLE_ASSERTS)
	return d, nil
}

// calledIn returns the first function that a test calls and the solution defines. With no solution,
// it is the first that is not one of the built-ins that tests wrap around a result.
func calledIn(test, solution string) string {
	wrappers := strings.Fields("assert not abs all any bool dict float int len list round set sorted str tuple")
	statements := python.Statements(solution)
	var name, before string
	for token := range python.Tokens(test) {
		if token.Text == "(" && before != "." && python.Name(name) != "" {
			defined := slices.ContainsFunc(statements, func(s python.Statement) bool { return s.Keyword == "def" && s.Name == name })
			if defined || len(statements) == 0 && !slices.Contains(wrappers, name) {
				return name
			}
		}
		name, before = token.Text, name
	}
	return ""
}

// mbppNumber returns the number of an MBPP task, or 0 for any other id.
func mbppNumber(id string) int {
	digits, ok := strings.CutPrefix(strings.ToLower(id), "mbpp/")
	if n, err := strconv.Atoi(digits); ok && err == nil {
		return n
	}
	return 0
}

// mbppSplit follows the ranges of ids that MBPP's authors give.
func mbppSplit(id string) string {
	switch n := mbppNumber(id); {
	case n < 1 || n > 974:
		return ""
	case n <= 10:
		return "prompt"
	case n <= 510:
		return "test"
	case n <= 600:
		return "validation"
	}
	return "train"
}
