package formats

import (
	"cmp"
	_ "embed"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

const (
	// appsSeconds is the limit for each case in APPS's own harness.
	appsSeconds = 4
	// floatTolerance is for fractions whose statement gives no bound. The harnesses of APPS, TACO and verl allow as much.
	floatTolerance = 1e-5
)

//go:embed preludes/apps.py
var appsPrelude string

func readAPPS(r *record) (*Draft, error) {
	id := r.has.id("task_id", "problem_id", "id")
	if err := need(r.Row, "problem_id", id); err != nil {
		return nil, err
	}
	return readQuestion(r, &Draft{Format: "apps", Task: &corev1.Task{Id: id}})
}

// readTACO reads APPS's columns without an id.
func readTACO(r *record) (*Draft, error) {
	return readQuestion(r, &Draft{Format: "taco", Task: &corev1.Task{Id: cmp.Or(r.has.id("task_id", "problem_id", "id"), r.number())}})
}

func readQuestion(r *record, d *Draft) (*Draft, error) {
	d.Task.Spec, d.Task.Starter, d.Split = r.statement("question"), r.text("starter_code"), r.has.text("split", "difficulty")
	tests, err := readCaseLists(r, "input_output", object(r.has["input_output"]))
	if err != nil {
		return nil, err
	}
	if solutions := unwrap(r.has["solutions"]); len(solutions) > 0 {
		sources, ok := userfile.Items(solutions)
		if !ok {
			return nil, r.Errorf(`"solutions" must be a list of programs`)
		}
		if len(sources) > 0 {
			d.Reference = unixLines(string(unwrap(sources[0])))
		}
	}
	base := &verifierv1.Suite{Prelude: appsPrelude, Requirements: packagesFor(d.Reference)}
	stated := statedTolerance(d.Task.GetSpec())
	if tests.function == "" {
		stdio := tests.program(appsSeconds)
		stdio.Tolerance, stdio.IgnoreCase = cmp.Or(stated, stdio.GetTolerance()), allowsAnyCase(d.Task.GetSpec())
		d.addProgram(stdio, examples.FindStdio(d.Task.GetSpec()), base)
		return d, nil
	}
	callee := d.poseFunction(tests.function)
	if callee == tests.function {
		base.Prelude = withoutName(base.GetPrelude(), callee)
	}
	calls, err := tests.looseCalls(r, callee, stated)
	if err != nil {
		return nil, err
	}
	d.addFoundExamples(tests.function, base)
	d.addCalls(calls, base, appsSeconds)
	return d, nil
}

// caseLists are tests as APPS writes them, and many data sets after it.
type caseLists struct {
	// field names them in errors.
	field           string
	inputs, outputs [][]byte
	// function is empty for a program.
	function string
}

func readCaseLists(r *record, field string, has rawFields) (caseLists, error) {
	tests := caseLists{field: field, inputs: list(has["inputs"]), outputs: list(has["outputs"]), function: has.text("fn_name")}
	switch text := r.has.text(field); {
	case len(tests.inputs) == 0 && text != "" && !userfile.IsJSON([]byte(text)):
		return tests, r.Errorf(`%q is not valid JSON`, field)
	case len(tests.inputs) == 0:
		return tests, noTests(r.Row, `the task has no tests: %q must hold the lists "inputs" and "outputs", with at least one case`, field)
	case len(tests.inputs) != len(tests.outputs):
		return tests, r.Errorf(`%q has %d inputs but %d outputs`, field, len(tests.inputs), len(tests.outputs))
	}
	return tests, checkFunctionName(r, "fn_name", tests.function)
}

// program compares by tokens, and lets numbers differ a little if any that is expected is a fraction.
func (c caseLists) program(secondsEach float64) *verifierv1.Stdio {
	stdio := &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_TOKENS, SecondsEach: secondsEach}
	for i := range c.inputs {
		run := &verifierv1.StdioCase{Stdin: streamText(c.inputs[i]), Stdout: streamText(c.outputs[i])}
		if stdio.Cases = append(stdio.Cases, run); strings.Contains(run.GetStdout(), ".") && fraction().MatchString(run.GetStdout()) {
			stdio.Tolerance = floatTolerance
		}
	}
	return stdio
}

// streamText takes a stream written as a string, as a number, or as a list of lines.
func streamText(raw []byte) string {
	lines, isList := userfile.Items(raw)
	if !isList {
		return unixLines(string(unwrap(raw)))
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimSuffix(unixLines(string(unwrap(line))), "\n") + "\n")
	}
	return b.String()
}
