// Package formats turns the files of a data set into tasks, telling each format by its content.
package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

const (
	maxTasks    = 100_000
	maxIDLength = 200
	// exampleSeconds is the CPU time for one example in a docstring, and for one input with no expected value.
	exampleSeconds = 1
)

// Draft is a task that is not stored yet, so its public view has no refs.
type Draft struct {
	Task      *corev1.Task
	Suites    []*verifierv1.Suite
	Reference string
	Split     string
	Format    string

	file string
	line int
}

// Read returns the tasks in one file of rows, in a folder of such files, or in task folders.
// The label names the folder.
func Read(label string, files []*corev1.File) ([]*Draft, error) {
	drafts, err := readFolders(label, files)
	if err != nil {
		return nil, err
	}
	if drafts == nil {
		for _, file := range files {
			if len(files) > 1 && !holdsRows(file.GetPath()) {
				continue
			}
			more, err := readRows(file)
			if err != nil {
				return nil, err
			}
			drafts = append(drafts, more...)
		}
	}
	if len(drafts) == 0 {
		return nil, userfile.Errorf(label, 0, "holds no tasks: give a JSONL file of them, or folders that each hold spec.md or starter.py, and hidden_tests.py")
	}
	if len(drafts) > maxTasks {
		return nil, userfile.Errorf(label, 0, "holds more than the limit of %d tasks", maxTasks)
	}
	return drafts, checkIDs(drafts)
}

func holdsRows(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".jsonl", ".json", ".ndjson"}, extension)
}

func readRows(file *corev1.File) ([]*Draft, error) {
	rows, err := userfile.Rows(file.GetPath(), file.GetContent())
	if err != nil {
		return nil, err
	}
	drafts := make([]*Draft, len(rows))
	for i, row := range rows {
		if drafts[i], err = readRow(row); err != nil {
			return nil, err
		}
		drafts[i].file, drafts[i].line = row.File, row.Line
	}
	return drafts, nil
}

// rawFields holds the JSON of a row's fields, without those that are null.
type rawFields map[string][]byte

// rowFormats lists the formats of rows. A row is in the first format whose marker field it has.
var rowFormats = []struct {
	title, marker string
	read          func(userfile.Row, rawFields) (*Draft, error)
}{
	{"Assay", "hidden_tests", readOwn},
	{"BigCodeBench", "complete_prompt", readBigCodeBench},
	{"EvalPlus", "base_input", readPlus},
	{"MBPP", "test_list", readMBPP},
	{"APPS", "input_output", readAPPS},
	{"HumanEval", "test", readHumanEval},
}

func readRow(row userfile.Row) (*Draft, error) {
	has := rawFields{}
	for _, field := range row.Fields() {
		if !bytes.Equal(field.Raw, []byte("null")) {
			has[field.Name] = field.Raw
		}
	}
	if has["hidden_tests"] == nil && has["complete_prompt"] == nil && has["prompt"] == nil && has["entry_point"] != nil && (has["test"] != nil || has["base_input"] != nil) {
		return nil, row.Errorf(`the task has no "prompt"`)
	}
	var markers []string
	for _, format := range rowFormats {
		if has[format.marker] != nil {
			d, err := format.read(row, has)
			if err != nil {
				return nil, err
			}
			return d, d.addCellSettings(row)
		}
		markers = append(markers, fmt.Sprintf("%q (%s)", format.marker, format.title))
	}
	if has["completion"] != nil || has["solution"] != nil && has["prompt"] == nil {
		return nil, row.Errorf("this row is a sample, not a task: a data set holds the tests")
	}
	return nil, row.Errorf("the task has no tests: it needs one of %s", strings.Join(markers, ", "))
}

// addCellSettings gives a task's suites the assurance and the requirements that a row of any format may name.
func (d *Draft) addCellSettings(row userfile.Row) error {
	var given struct {
		Assurance    string   `json:"assurance"`
		Requirements []string `json:"requirements"`
	}
	if err := row.Decode(&given); err != nil {
		return err
	}
	if err := checkAssurance(given.Assurance); err != nil {
		return row.Errorf("%v", err)
	}
	for _, suite := range d.Suites {
		suite.Assurance = cmp.Or(given.Assurance, suite.GetAssurance())
		if !slices.Equal(suite.GetRequirements(), given.Requirements) {
			suite.Requirements = slices.Concat(suite.GetRequirements(), given.Requirements)
		}
	}
	return nil
}

func checkAssurance(level string) error {
	if level != "" && level != outcome.Separate && level != outcome.Guarded {
		return fmt.Errorf(`"assurance" must be separate or guarded, not %.40q`, level)
	}
	return nil
}

func checkIDs(drafts []*Draft) error {
	seen := make(map[string]*Draft, len(drafts))
	for _, d := range drafts {
		id := d.Task.GetId()
		switch first := seen[id]; {
		case id == "":
			return userfile.Errorf(d.file, d.line, `the task has no "task_id"`)
		case len(id) > maxIDLength || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' }):
			return userfile.Errorf(d.file, d.line, "a task's id must be one line of at most %d bytes", maxIDLength)
		case first != nil:
			return userfile.Errorf(d.file, d.line, "the id %s is taken, at %s", id, strings.TrimSuffix(fmt.Sprintf("%s:%d", first.file, first.line), ":0"))
		}
		seen[id] = d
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
	d.add("examples", base).Body = &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, SecondsEach: secondsEach}}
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
	}}
}

func cpu(seconds float64) *corev1.Limits { return &corev1.Limits{CpuSeconds: seconds} }

func testFile(source string, style verifierv1.TestStyle) *verifierv1.Suite_Files {
	return &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{
		Files: []*corev1.File{{Path: "tests.py", Content: []byte(source)}}, Style: style,
	}}
}

// unixLines mends the line ends inside a row's strings, which MBPP has as "\r\n".
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
