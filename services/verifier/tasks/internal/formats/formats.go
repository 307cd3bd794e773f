// Package formats turns the files of a data set into tasks, telling each format by its content.
package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// exampleSeconds is the CPU time for one example in a docstring, and for one input with no expected value.
const exampleSeconds = 1

// Draft is a task that is not stored yet, so its public view has no refs.
type Draft struct {
	Task      *corev1.Task
	Suites    []*verifierv1.Suite
	Reference string
	Split     string
	Format    string
	// Date is when the task was published, as the number YYYYMMDD, or zero.
	Date int32
	// Position counts the rows before the task's, in all of the data set's files.
	Position int32

	file string
	line int
	// idMayRepeat is set by formats whose rows have no id of their own, or repeat on purpose.
	idMayRepeat bool
}

// addCellSettings gives a task's suites the assurance and the requirements that a row of any format may name.
func (d *Draft) addCellSettings(r *record) error {
	assurance := r.text("assurance")
	var requirements []string
	r.decode("requirements", &requirements, "a list")
	if err := checkAssurance(assurance); err != nil {
		return r.Errorf("%v", err)
	}
	for _, suite := range d.Suites {
		suite.Assurance = cmp.Or(assurance, suite.GetAssurance())
		if !slices.Equal(suite.GetRequirements(), requirements) {
			suite.Requirements = slices.Concat(suite.GetRequirements(), requirements)
		}
	}
	return r.err
}

func checkAssurance(level string) error {
	if level != "" && level != outcome.Separate && level != outcome.Guarded {
		return fmt.Errorf(`"assurance" must be separate or guarded, not %.40q`, level)
	}
	return nil
}

// need returns an error for the first name whose value is blank. The arguments alternate.
func need(row userfile.Row, namesAndValues ...string) error {
	for pair := range slices.Chunk(namesAndValues, 2) {
		if strings.TrimSpace(pair[1]) == "" {
			return row.Errorf("the task has no %q", pair[0])
		}
	}
	return nil
}

// add gives the task a suite made from base, which holds what its suites share.
func (d *Draft) add(name string, base *verifierv1.Suite) *verifierv1.Suite {
	suite := &verifierv1.Suite{
		Name: name, Visibility: corev1.Visibility_VISIBILITY_PUBLIC, EntryPoint: d.Task.GetEntryPoint(),
		Setup: base.GetSetup(), Limits: base.GetLimits(), Requirements: base.GetRequirements(), Assurance: base.GetAssurance(), Prelude: base.GetPrelude(),
		Language: base.GetLanguage(), ClosesCode: base.GetClosesCode(),
	}
	if name == "hidden" || name == "base" {
		suite.Visibility = corev1.Visibility_VISIBILITY_PRIVATE
	}
	d.Suites = append(d.Suites, suite)
	return suite
}

// addExamples makes tests the task's visible ones, and derives shared inputs from them. With
// no secondsEach they share the task's limit.
func (d *Draft) addExamples(tests []string, base *verifierv1.Suite, secondsEach float64) {
	if len(tests) == 0 {
		return
	}
	d.Task.VisibleTests = tests
	d.add("examples", base).Body = statements(tests, secondsEach)
	d.addInputs(base)
}

func (d *Draft) addInputs(base *verifierv1.Suite) {
	if inputs := examples.Inputs(d.Task.GetVisibleTests(), d.Task.GetEntryPoint()); len(inputs) > 0 {
		suite := d.add("inputs", base)
		suite.Limits = cmp.Or(suite.GetLimits(), cpu(3))
		suite.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{Arguments: inputs, SecondsEach: exampleSeconds}}
	}
}

// addSampleRuns makes runs of a program the task's visible tests, compared as the hidden ones are.
func (d *Draft) addSampleRuns(cases []*verifierv1.StdioCase, base *verifierv1.Suite, like *verifierv1.Stdio) {
	if len(cases) == 0 {
		return
	}
	for _, c := range cases {
		d.Task.VisibleTests = append(d.Task.VisibleTests, "Input:\n"+strings.TrimRight(c.GetStdin(), "\n")+"\nOutput:\n"+c.GetStdout())
	}
	d.add("examples", base).Body = &verifierv1.Suite_Stdio{Stdio: &verifierv1.Stdio{
		Cases: cases, Comparison: like.GetComparison(), Tolerance: like.GetTolerance(), Checker: like.GetChecker(), SecondsEach: like.GetSecondsEach(),
		IgnoreCase: like.GetIgnoreCase(),
	}}
}

// addProgram makes the task one that a program answers.
func (d *Draft) addProgram(hidden *verifierv1.Stdio, visible []*verifierv1.StdioCase, base *verifierv1.Suite) {
	d.Task.Kind = corev1.TaskKind_TASK_KIND_PROGRAM
	d.addSampleRuns(visible, base, hidden)
	d.add("hidden", base).Body = &verifierv1.Suite_Stdio{Stdio: hidden}
}

func statements(tests []string, secondsEach float64) *verifierv1.Suite_Statements {
	return &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, SecondsEach: secondsEach}}
}

func cpu(seconds float64) *corev1.Limits { return &corev1.Limits{CpuSeconds: seconds} }

func testFile(source string, style verifierv1.TestStyle) *verifierv1.Suite_Files {
	return &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{
		Files: []*corev1.File{{Path: "tests.py", Content: []byte(source)}}, Style: style,
	}}
}

// unixLines mends the line ends inside a row's strings, which MBPP has as "\r\n".
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
