package formats

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// LiveCodeBench's limits for each case.
const (
	liveCodeBenchSeconds   = 6
	liveCodeBenchMemoryMiB = 4096
)

//go:embed preludes/livecodebench.py
var liveCodeBenchPrelude string

func readLiveCodeBench(r *record) (*Draft, error) {
	d := &Draft{Format: "livecodebench", Split: r.has.text("difficulty"), Date: r.date("contest_date"), Task: &corev1.Task{
		Id: r.has.id("question_id", "task_id"), Spec: r.statement("question_content"), Starter: r.text("starter_code"),
	}}
	if err := need(r.Row, "question_id", d.Task.GetId()); err != nil {
		return nil, err
	}
	public, err := readCases(r, "public_test_cases")
	if err != nil {
		return nil, err
	}
	private, err := readCases(r, "private_test_cases")
	if err != nil {
		return nil, err
	}
	all := slices.Concat(public, private)
	// A few tasks have only private tests, so a copy without those would be refused whole. Their samples are unverified.
	if len(all) == 0 && r.options.Skipping {
		return nil, noTests(r.Row, "the task has no tests, public or private")
	}
	base := &verifierv1.Suite{Prelude: liveCodeBenchPrelude, Limits: &corev1.Limits{MemoryMib: liveCodeBenchMemoryMiB}}
	function := object(r.has["metadata"]).text("func_name")
	if function == "" || len(all) == 0 {
		d.addProgram(&verifierv1.Stdio{Cases: all, Comparison: verifierv1.Comparison_COMPARISON_DECIMAL_LINES, SecondsEach: liveCodeBenchSeconds}, public, base)
		return d, nil
	}
	if err := checkFunctionName(r, "func_name", function); err != nil {
		return nil, err
	}
	callee := d.poseFunction(function)
	tests := make([]string, len(all))
	for i, c := range all {
		arguments, ok := jsonLines([]byte(c.GetStdin()))
		want := bytes.TrimSpace([]byte(c.GetStdout()))
		if !ok || !userfile.IsJSON(want) {
			return nil, r.Errorf("test %d must have a JSON value on each line of its input, and one as its output", i+1)
		}
		call := fmt.Sprintf("%s(%s)", callee, strings.Join(argumentList(arguments), ", "))
		if want[0] == '[' {
			call = "tuple_as_list(" + call + ")"
		}
		tests[i] = fmt.Sprintf("assert %s == %s", call, expression(want))
	}
	if d.Task.VisibleTests = tests[:len(public)]; len(public) > 0 {
		suite := d.add("examples", base)
		suite.Setup, suite.Body = jsonCalls, statements(d.Task.GetVisibleTests(), liveCodeBenchSeconds)
	}
	d.addCalls(tests, base, liveCodeBenchSeconds)
	return d, nil
}

// readCases reads a field that holds cases as [casesIn] takes them, as JSON or packed.
func readCases(r *record, field string) ([]*verifierv1.StdioCase, error) {
	raw := bytes.TrimSpace(unwrap(r.has[field]))
	if len(raw) > 0 && raw[0] != '[' && raw[0] != '{' {
		var err error
		if raw, err = unpackString(raw); err != nil {
			return nil, r.Errorf("%q %v", field, err)
		}
	}
	cases, ok := casesIn(raw)
	if !ok {
		return nil, r.Errorf(`%q must hold cases that each have an "input" and an "output"`, field)
	}
	return cases, nil
}

// casesIn reads a list of objects that each have an input and an output, or an object that has a list of each.
func casesIn(raw []byte) (cases []*verifierv1.StdioCase, ok bool) {
	// Private tests run to many megabytes, so their usual shape is read in one pass.
	var usual []struct{ Input, Output *string }
	if json.Unmarshal(raw, &usual) == nil && !slices.ContainsFunc(usual, func(c struct{ Input, Output *string }) bool { return c.Input == nil || c.Output == nil }) {
		for _, c := range usual {
			cases = append(cases, &verifierv1.StdioCase{Stdin: unixLines(*c.Input), Stdout: unixLines(*c.Output)})
		}
		return cases, true
	}
	items, isList := userfile.Items(raw)
	for _, item := range items {
		c := object(item)
		if c["output"] == nil {
			return nil, false
		}
		cases = append(cases, &verifierv1.StdioCase{Stdin: streamText(c["input"]), Stdout: streamText(c["output"])})
	}
	if isList || len(raw) == 0 {
		return cases, true
	}
	columns := object(raw)
	inputs, outputs := list(columns["input"]), list(columns["output"])
	for i := range min(len(inputs), len(outputs)) {
		cases = append(cases, &verifierv1.StdioCase{Stdin: streamText(inputs[i]), Stdout: streamText(outputs[i])})
	}
	return cases, cmp.Or(len(columns["input"]), len(columns["output"])) > 0 && len(inputs) == len(outputs)
}
