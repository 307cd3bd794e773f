package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// appsSeconds is the limit for each case in APPS's own harness.
const appsSeconds = 4

func readAPPS(row userfile.Row, has rawFields) (*Draft, error) {
	var r struct {
		ProblemID userfile.ID     `json:"problem_id"`
		TaskID    userfile.ID     `json:"task_id"`
		ID        userfile.ID     `json:"id"`
		Question  string          `json:"question"`
		Starter   string          `json:"starter_code"`
		Solutions json.RawMessage `json:"solutions"`
		Split     string          `json:"split"`
	}
	if err := row.Decode(&r); err != nil {
		return nil, err
	}
	id := string(cmp.Or(r.TaskID, r.ProblemID, r.ID))
	if err := need(row, "problem_id", id, "question", r.Question); err != nil {
		return nil, err
	}
	var tests struct {
		Inputs   []json.RawMessage `json:"inputs"`
		Outputs  []json.RawMessage `json:"outputs"`
		Function string            `json:"fn_name"`
	}
	if err := json.Unmarshal(unwrap(has["input_output"]), &tests); err != nil || len(tests.Inputs) == 0 {
		return nil, row.Errorf(`"input_output" must hold the lists "inputs" and "outputs", with at least one case`)
	}
	if len(tests.Inputs) != len(tests.Outputs) {
		return nil, row.Errorf(`"input_output" has %d inputs but %d outputs`, len(tests.Inputs), len(tests.Outputs))
	}
	d := &Draft{Format: "apps", Split: r.Split, Task: &corev1.Task{Id: id, Spec: unixLines(r.Question), Starter: unixLines(r.Starter)}}
	if solutions := unwrap(r.Solutions); len(solutions) > 0 {
		var sources []string
		if json.Unmarshal(solutions, &sources) != nil {
			return nil, row.Errorf(`"solutions" must be a list of programs`)
		}
		d.Reference = unixLines(cmp.Or(sources...))
	}
	if tests.Function != "" {
		return d, addAPPSCalls(row, d, tests.Function, tests.Inputs, tests.Outputs)
	}

	stdio := &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_TOKENS, Tolerance: statedTolerance(r.Question), SecondsEach: appsSeconds}
	for i := range tests.Inputs {
		stdio.Cases = append(stdio.Cases, &verifierv1.StdioCase{Stdin: streamText(tests.Inputs[i]), Stdout: streamText(tests.Outputs[i])})
	}
	d.Task.Kind = corev1.TaskKind_TASK_KIND_PROGRAM
	d.addSampleRuns(examples.FindStdio(d.Task.GetSpec()), nil, stdio)
	d.add("hidden", nil).Body = &verifierv1.Suite_Stdio{Stdio: stdio}
	return d, nil
}

// addAPPSCalls reads the tasks that name a function, or a method of `Solution`. APPS wraps some
// expected values in a list and writes tuples as lists, so answers are compared as JSON.
func addAPPSCalls(row userfile.Row, d *Draft, function string, inputs, outputs []json.RawMessage) error {
	if python.Name(function) != function {
		return row.Errorf(`"fn_name" must be the name of a function, not %.60q`, function)
	}
	d.Task.Kind, d.Task.EntryPoint = corev1.TaskKind_TASK_KIND_FUNCTION, function
	if defines(d.Task.GetStarter(), "Solution") {
		d.Task.EntryPoint, function = "Solution", "Solution()."+function
	}
	var tests strings.Builder
	for i := range inputs {
		arguments, ok := fromJSON(inputs[i])
		want, wantOK := fromJSON(outputs[i])
		if !ok || !wantOK || arguments.Kind != python.List {
			return row.Errorf(`input %d of "input_output" must be a list of arguments`, i+1)
		}
		accepted := python.Value{Kind: python.List, Items: []python.Value{want}}
		if want.Kind == python.List && len(want.Items) == 1 {
			accepted.Items = append(accepted.Items, want.Items[0])
		}
		fmt.Fprintf(&tests, "assert json.loads(json.dumps(%s(*%s))) in %s\n", function, arguments, accepted)
	}
	base := &verifierv1.Suite{Setup: "import json\n", Limits: cpu(min(appsSeconds*float64(len(inputs)), maxSeconds))}
	d.addExamples(examples.Find(d.Task.GetSpec(), d.Task.GetStarter(), d.Task.GetEntryPoint()), base, 0)
	d.add("hidden", base).Body = testFile(tests.String(), verifierv1.TestStyle_TEST_STYLE_ASSERTS)
	return nil
}

// unwrap returns the JSON inside a string, which is how APPS stores nested values, or else raw itself.
func unwrap(raw []byte) []byte {
	var inner string
	if json.Unmarshal(raw, &inner) == nil {
		return []byte(inner)
	}
	return raw
}

// streamText takes a stream written as a string, as a number, or as a list of lines.
func streamText(raw json.RawMessage) string {
	var lines []json.RawMessage
	if json.Unmarshal(raw, &lines) != nil {
		return unixLines(string(unwrap(raw)))
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimSuffix(unixLines(string(unwrap(line))), "\n") + "\n")
	}
	return b.String()
}

var errorBound = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)(?:absolute|relative)\s+(?:error|precision|difference).{0,80}?(?:10\s*\^\s*[{(]?|1e)\s*[-−]\s*(\d{1,2})`)
})

// statedTolerance finds "an absolute or relative error of 10^{-6}" in a statement. Zero means exact.
func statedTolerance(question string) float64 {
	match := errorBound().FindStringSubmatch(question)
	if match == nil {
		return 0
	}
	digits, _ := strconv.Atoi(match[1])
	return math.Pow10(-digits)
}
