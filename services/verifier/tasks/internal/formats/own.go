package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// The bounds of core.Limits.
const (
	maxSeconds   = 3600
	maxMemoryMiB = 65536
)

// settings are the optional parts of a user's task: fields of its row, or its folder's task.yaml.
type settings struct {
	ID           userfile.ID `json:"id"`
	TaskID       userfile.ID `json:"task_id"`
	EntryPoint   string      `json:"entry_point"`
	Split        string      `json:"split"`
	Seconds      float64     `json:"timeout"`
	MemoryMiB    int32       `json:"memory_mib"`
	Requirements []string    `json:"requirements"`
	Assurance    string      `json:"assurance"`
	Language     string      `json:"language"`
	Comparison   string      `json:"comparison"`
	Tolerance    float64     `json:"tolerance"`
}

// ownTask is a user's task, whether from a row or from a folder.
type ownTask struct {
	settings
	Spec      string `json:"spec"`
	Starter   string `json:"starter"`
	Reference string `json:"reference"`
	Checker   string `json:"checker"`

	language        *language.Language
	visible, hidden ownTests
}

// ownTests are files of tests, or runs of a program.
type ownTests struct {
	// texts are the tests as a row has them, where the file was made of those.
	texts []string
	files []*corev1.File
	cases []*verifierv1.StdioCase
}

func readOwn(from *record) (*Draft, error) {
	row := from.Row
	var r struct {
		ownTask
		// Any value will do here, since the record has read it.
		Language json.RawMessage `json:"language"`
		Visible  json.RawMessage `json:"visible_tests"`
		Hidden   json.RawMessage `json:"hidden_tests"`
		// The names that other data sets have for the same things.
		Prompt            string `json:"prompt"`
		StarterCode       string `json:"starter_code"`
		ReferenceSolution string `json:"reference_solution"`
		CanonicalSolution string `json:"canonical_solution"`
	}
	err := row.Decode(&r)
	if err != nil {
		return nil, err
	}
	t := r.ownTask
	t.language = from.language
	t.Spec, t.Starter = unixLines(cmp.Or(t.Spec, r.Prompt)), unixLines(cmp.Or(t.Starter, r.StarterCode))
	t.Reference = unixLines(cmp.Or(t.Reference, r.ReferenceSolution, r.CanonicalSolution))
	if t.visible, err = testsFromJSON(r.Visible); err != nil {
		return nil, row.Errorf(`"visible_tests" %v`, err)
	}
	if t.hidden, err = testsFromJSON(r.Hidden); err != nil {
		return nil, row.Errorf(`"hidden_tests" %v`, err)
	}
	if len(t.hidden.cases)+len(t.hidden.files) == 0 {
		return nil, noTests(row, "the task has no hidden tests")
	}
	d, err := t.draft("assay")
	if err != nil {
		return nil, row.Errorf("%v", err)
	}
	return d, nil
}

func testsFromJSON(raw json.RawMessage) (ownTests, error) {
	var (
		tests  ownTests
		source string
		lines  []string
		cases  []struct{ Stdin, Stdout, Input, Output *string }
	)
	wrong := errors.New(`must be Python source, a list of asserts, or a list of {"stdin": …, "stdout": …}`)
	switch {
	case raw == nil, json.Unmarshal(raw, &source) == nil:
	case json.Unmarshal(raw, &lines) == nil:
		source = strings.Join(lines, "\n")
	case json.Unmarshal(raw, &cases) != nil:
		return tests, wrong
	}
	for _, c := range cases {
		stdout := cmp.Or(c.Stdout, c.Output)
		if stdout == nil {
			return tests, wrong
		}
		tests.cases = append(tests.cases, &verifierv1.StdioCase{Stdin: unixLines(*cmp.Or(c.Stdin, c.Input, new(""))), Stdout: unixLines(*stdout)})
	}
	if strings.TrimSpace(source) != "" {
		if tests.texts = lines; lines == nil {
			tests.texts = []string{unixLines(source)}
		}
		tests.files = []*corev1.File{{Path: "tests.py", Content: []byte(unixLines(source) + "\n")}}
	}
	return tests, nil
}

func (t ownTask) check() error {
	isProgram := len(t.hidden.cases) > 0
	switch {
	case strings.TrimSpace(t.Spec+t.Starter) == "":
		return errors.New("the task has neither a spec nor starter code")
	case !isProgram && len(t.hidden.files) == 0:
		return errors.New("the task has no hidden tests")
	case isProgram && len(t.hidden.files)+len(t.visible.files) > 0, !isProgram && len(t.visible.cases) > 0:
		return errors.New("the task's tests must be all code, or all stdin/stdout cases")
	case python.Name(t.EntryPoint) != t.EntryPoint:
		return fmt.Errorf("entry_point must be the name of a function or class, not %.60q", t.EntryPoint)
	case !(t.Seconds >= 0 && t.Seconds <= maxSeconds):
		return fmt.Errorf("timeout must be from 0 to %d seconds", maxSeconds)
	case t.MemoryMiB < 0 || t.MemoryMiB > maxMemoryMiB:
		return fmt.Errorf("memory_mib must be from 0 to %d", maxMemoryMiB)
	case !(t.Tolerance >= 0):
		return errors.New("tolerance must not be negative")
	case !slices.Contains([]string{"", "tokens", "lines"}, t.Comparison):
		return fmt.Errorf("comparison must be tokens or lines, not %.60q", t.Comparison)
	}
	return nil
}

func (t ownTask) draft(format string) (*Draft, error) {
	if err := cmp.Or(t.check(), checkAssurance(t.Assurance)); err != nil {
		return nil, err
	}
	d := &Draft{Format: format, Split: t.Split, Reference: t.Reference, Task: &corev1.Task{
		Id: string(cmp.Or(t.TaskID, t.ID)), Spec: strings.TrimSpace(t.Spec), Starter: t.Starter, Language: t.language.Stored(),
	}}
	base := &verifierv1.Suite{Requirements: t.Requirements, Assurance: t.Assurance, Language: t.language.Stored()}
	if t.MemoryMiB > 0 || t.Seconds > 0 {
		base.Limits = &corev1.Limits{CpuSeconds: t.Seconds, MemoryMib: t.MemoryMiB}
	}
	switch {
	case len(t.hidden.cases) > 0:
		t.addProgramSuites(d, base)
	case t.language.Name != language.Python:
		t.addOtherSuites(d, base)
	default:
		t.addFunctionSuites(d, base)
	}
	return d, nil
}

func (t ownTask) addProgramSuites(d *Draft, base *verifierv1.Suite) {
	stdio := &verifierv1.Stdio{
		Cases: t.hidden.cases, Comparison: verifierv1.Comparison_COMPARISON_TOKENS, Tolerance: t.Tolerance,
		Checker: t.Checker, SecondsEach: cmp.Or(t.Seconds, appsSeconds),
	}
	if t.Comparison == "lines" {
		stdio.Comparison = verifierv1.Comparison_COMPARISON_LINES
	}
	if t.visible.cases == nil {
		t.visible.cases = examples.FindStdio(t.Spec)
	}
	d.addProgram(stdio, t.visible.cases, base)
}

func (t ownTask) addFunctionSuites(d *Draft, base *verifierv1.Suite) {
	d.Task.Kind, d.Task.EntryPoint = corev1.TaskKind_TASK_KIND_FUNCTION, cmp.Or(t.EntryPoint, t.soleEntryPoint())
	if d.Reference != "" && (d.Reference[0] == ' ' || d.Reference[0] == '\t') {
		d.Reference = strings.TrimRight(t.Starter, "\n") + "\n" + d.Reference
	}
	// Only a starter that leaves one function to write has helpers. In any other, what looks like
	// one may be the code to mend, and the tests must call the candidate's.
	statements := python.Statements(t.Starter)
	entry := slices.IndexFunc(statements, func(s python.Statement) bool { return s.Name != "" && s.Name == d.Task.GetEntryPoint() })
	if entry >= 0 && statements[entry].IsStub() && !slices.ContainsFunc(statements, func(s python.Statement) bool {
		return s.Keyword == "class" || s.IsStub() && s.Name != d.Task.GetEntryPoint()
	}) {
		base.Setup = helpers(t.Starter, d.Task.GetEntryPoint())
	}

	switch asserts := onlyAsserts(t.visible.files); {
	case asserts != nil:
		d.addExamples(asserts, base, 0)
	case t.visible.files != nil:
		for _, file := range t.visible.files {
			if strings.HasSuffix(file.GetPath(), ".py") {
				d.Task.VisibleTests = append(d.Task.VisibleTests, strings.TrimSpace(string(file.GetContent())))
			}
		}
		d.add("examples", base).Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: t.visible.files}}
		d.addInputs(base)
	case d.Task.GetEntryPoint() != "":
		d.addExamples(examples.Find(t.Spec, t.Starter, d.Task.GetEntryPoint()), base, 0)
	}
	d.add("hidden", base).Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: t.hidden.files}}
}

// soleEntryPoint returns the one definition that the starter leaves to be written. Failing that, it
// is the one public definition of the starter or, with no starter, of the reference.
func (t ownTask) soleEntryPoint() string {
	var stubs, public []string
	for _, s := range python.Statements(cmp.Or(t.Starter, t.Reference)) {
		if s.Keyword == "def" && s.IsStub() {
			stubs = append(stubs, s.Name)
		}
		if s.Name != "" && s.Name[0] != '_' {
			public = append(public, s.Name)
		}
	}
	for _, names := range [][]string{stubs, public} {
		if len(names) == 1 {
			return names[0]
		}
	}
	return ""
}

// onlyAsserts returns the statements of a lone file of nothing but asserts, each of which stands alone.
func onlyAsserts(files []*corev1.File) []string {
	if len(files) != 1 {
		return nil
	}
	var asserts []string
	for _, s := range python.Statements(string(files[0].GetContent())) {
		if s.Keyword != "assert" || len(s.Lines) > 1 {
			return nil
		}
		asserts = append(asserts, s.Source)
	}
	return asserts
}
