package formats

import (
	_ "embed"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
)

// leetCodeSeconds is for all of a task's tests, of which there are often a hundred.
const leetCodeSeconds = 20

//go:embed preludes/nodes.py
var nodesPrelude string

// readLeetCode reads LeetCodeDataset, whose "prompt" is the code that runs ahead of an answer.
func readLeetCode(r *record) (*Draft, error) {
	meta := object(r.has["meta"]) // Its first releases have these fields one level down.
	d := &Draft{Format: "leetcode", Reference: r.text("completion"), Split: r.has.text("difficulty"), Date: r.date("estimated_date"), Task: &corev1.Task{
		Id: r.has.id("task_id", "question_id"), Kind: corev1.TaskKind_TASK_KIND_FUNCTION, EntryPoint: "Solution",
		Spec: r.text("problem_description", "query", "src"), Starter: r.text("starter_code"),
	}}
	if d.Task.GetStarter() == "" {
		d.Task.Starter = meta.text("lang_code")
	}
	if err := need(r.Row, "task_id", d.Task.GetId()); err != nil {
		return nil, err
	}
	method, tests := strings.TrimPrefix(strings.TrimSpace(r.text("entry_point")), solutionPrefix), r.text("test")
	if method == "" || python.Name(method) != method {
		return nil, r.Errorf(`"entry_point" must be like Solution().twoSum, not %.60q`, r.text("entry_point"))
	}
	if tests == "" {
		return nil, noTests(r.Row, `the task has no "test"`)
	}
	prelude := promptText(r.has["prompt"])
	if !isText(r.has["prompt"]) || !isCode(prelude) {
		prelude = contestPrelude(d.Reference)
	}
	base := &verifierv1.Suite{Prelude: prelude, Requirements: packagesFor(prelude, d.Reference), Limits: cpu(leetCodeSeconds)}
	d.addFoundExamples(method, base)
	d.addMethodCheck(tests, method, base)
	return d, nil
}

// contestPrelude is for rows that bring none. LeetCode also supplies sorted containers, which are
// installed only for a task whose reference needs them.
func contestPrelude(reference string) string {
	prelude := liveCodeBenchPrelude + "\n" + nodesPrelude
	if mentions(reference, "sortedlist(", "sorteddict(", "sortedset(") {
		prelude += "\nfrom sortedcontainers import SortedDict, SortedList, SortedSet\n"
	}
	return prelude
}

// addMethodCheck makes a function `check(candidate)` for a method of `Solution` the hidden tests. Where
// it is only asserts, each becomes a test of its own.
func (d *Draft) addMethodCheck(source, method string, base *verifierv1.Suite) {
	suite := d.add("hidden", base)
	if mentions(source, "_node(", "node(", "is_same_", "inf") {
		// The tests must not get these from the code.
		suite.Setup = "from math import inf\n" + nodesPrelude
	}
	lines := strings.Split(strings.TrimSpace(source), "\n")
	var tests []string
	for _, line := range lines[1:] {
		test, isAssert := strings.CutPrefix(line, "    assert ")
		before, after, calls := strings.Cut(test, "candidate(")
		if !isAssert || !calls || strings.Contains(after, "candidate(") || strings.ContainsAny(before, `"'`) {
			tests = nil
			break
		}
		tests = append(tests, "assert "+before+solutionPrefix+method+"("+after)
	}
	if tests != nil && lines[0] == "def check(candidate):" {
		suite.Body = statements(tests, 0)
	} else {
		suite.Body = testFile(source+"\n\ncheck("+solutionPrefix+method+")\n", verifierv1.TestStyle_TEST_STYLE_ASSERTS)
	}
}
