package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

// The last lines of the two kinds of script in Code-R1's rows. Each names the function under test.
var (
	methodCheck = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^check\(Solution\(\)\.(\w+)\)$`) })
	caseLoop    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s+assert \w+\((\w+)\(\*`) })
)

// readVerl reads verl's training rows. verl shows a reward function only a row's ground truth and
// its "extra_info", so nothing else may bear on a verdict here, or rewards would differ from scores.
func readVerl(r *record) (*Draft, error) {
	extra := object(r.has["extra_info"])
	d := &Draft{Format: "verl", idMayRepeat: true, Reference: withoutFence(extra.text("reference", "solution")), Split: extra.text("split"), Task: &corev1.Task{
		Id: cmp.Or(r.has.id("task_id"), extra.id("index", "id"), r.number()), Spec: promptText(r.has["prompt"]),
	}}
	raw := object(r.has["reward_model"])["ground_truth"]
	if raw == nil {
		raw = r.has["ground_truth"]
	}
	// Some makers encode it twice.
	truth := bytes.TrimSpace(unwrap(bytes.TrimSpace(unwrap(raw))))
	if bytes.HasPrefix(truth, []byte("eJ")) {
		var err error
		if truth, err = unpackString(truth); err != nil {
			return nil, r.Errorf(`"ground_truth" %v`, err)
		}
	}
	has, items := object(truth), list(truth)
	if nested := cmp.Or(has.text("test_cases"), has.text("assert_case")); nested != "" {
		items = list([]byte(nested))
	}
	source := has.text("functional", "pytest", "test", "test_code")
	switch {
	case source != "":
	case len(items) > 0 && isText(items[0]):
		for _, item := range items {
			source += unixLines(string(unwrap(item))) + "\n"
		}
	case len(items) > 0:
		return d, d.addCases(r, caseListsIn("ground_truth", items), examples.FindStdio(d.Task.GetSpec()))
	case len(has) > 0:
		tests, err := readCaseLists(r, "reward_model.ground_truth", has)
		if err != nil {
			return nil, err
		}
		return d, d.addCases(r, tests, examples.FindStdio(d.Task.GetSpec()))
	case bytes.HasPrefix(truth, []byte("{")) && len(truth) > len("{}"):
		return nil, r.Errorf(`"ground_truth" is not valid JSON`)
	case bytes.Contains(truth, []byte("assert")):
		source = unixLines(string(truth))
	default:
		return nil, noTests(r.Row, `the task has no tests: "ground_truth" holds neither cases nor Python tests`)
	}
	d.addScript(strings.TrimSpace(source))
	return d, nil
}

// addScript makes Python that follows the answer the hidden tests.
func (d *Draft) addScript(source string) {
	prelude := contestPrelude(d.Reference)
	base := &verifierv1.Suite{Prelude: prelude, Requirements: packagesFor(prelude, d.Reference, source)}
	last := strings.LastIndexByte(source, '\n') + 1
	match := methodCheck().FindStringSubmatch(source[last:])
	if match == nil {
		if call := caseLoop().FindStringSubmatch(source[last:]); call != nil {
			base.Prelude = withoutName(prelude, call[1])
		}
		d.addTestFile(source+"\n", base)
		return
	}
	d.Task.Kind, d.Task.EntryPoint, base.Limits = corev1.TaskKind_TASK_KIND_FUNCTION, "Solution", cpu(leetCodeSeconds)
	d.addMethodCheck(source[:last], match[1], base)
}

// caseListsIn reads cases that each have an "input", an "output" and perhaps the function's name.
func caseListsIn(field string, items [][]byte) caseLists {
	tests := caseLists{field: field}
	for _, item := range items {
		if c := object(item); c["output"] != nil {
			tests.inputs, tests.outputs = append(tests.inputs, c["input"]), append(tests.outputs, c["output"])
			tests.function = cmp.Or(tests.function, c.text("fn_name"), object(c["metadata"]).text("func_name"))
		} else {
			return caseLists{field: field}
		}
	}
	return tests
}

// addCases is for training rows, which have no starter: a function may also be answered as a method of `Solution`.
func (d *Draft) addCases(r *record, tests caseLists, visible []*verifierv1.StdioCase) error {
	if len(tests.inputs) == 0 {
		return r.Errorf(`%q must hold cases that each have an "input" and an "output"`, tests.field)
	}
	if err := checkFunctionName(r, "fn_name", tests.function); err != nil {
		return err
	}
	base := &verifierv1.Suite{Prelude: liveCodeBenchPrelude, Requirements: packagesFor(d.Reference)}
	if tests.function == "" {
		stdio := tests.program(liveCodeBenchSeconds)
		if !slices.ContainsFunc(stdio.GetCases(), func(c *verifierv1.StdioCase) bool { return strings.TrimSpace(c.GetStdout()) != "" }) {
			return noTests(r.Row, "the task has no tests that expect any output, so an empty answer would pass")
		}
		d.addProgram(stdio, visible, base)
		return nil
	}
	d.Task.Kind, base.Prelude = corev1.TaskKind_TASK_KIND_FUNCTION, withoutName(base.GetPrelude(), tests.function)
	callee := fmt.Sprintf("either(lambda: %s%[2]s, lambda: %[2]s)", solutionPrefix, tests.function)
	if python.IsBuiltin(tests.function) {
		// Only as the entry point is such a name the code's.
		callee = d.poseFunction(tests.function)
	}
	calls, err := tests.looseCalls(r, callee, floatTolerance)
	if err == nil {
		d.addCalls(calls, base, liveCodeBenchSeconds)
	}
	return err
}
