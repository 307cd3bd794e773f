package formats

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

//go:embed oracles/checker_script.py
var checkerScript string

// contestSeconds takes a contest's own limit, which was set for compiled code, only where it is the longer.
func contestSeconds(text string) float64 {
	seconds, _ := strconv.ParseFloat(text, 64) // Many rows give none.
	if seconds > appsSeconds {
		return min(seconds, maxSeconds)
	}
	return appsSeconds
}

// readCodeContests compares as DeepMind's harness does: by tokens, in any case, with numbers within 10⁻⁵.
func readCodeContests(r *record) (*Draft, error) {
	d := &Draft{Format: "codecontests", idMayRepeat: true, Split: r.has.text("split"), Task: &corev1.Task{
		Id: cmp.Or(r.has.id("task_id", "id", "name"), r.number()), Spec: r.statement("description"),
	}}
	if file := r.text("input_file", "output_file"); file != "" {
		return nil, r.Errorf("the task uses the file %.40q, and Assay gives a program only stdin and stdout", file)
	}
	var groups [3][]*verifierv1.StdioCase
	for i, field := range []string{"public_tests", "private_tests", "generated_tests"} {
		var err error
		if groups[i], err = readCases(r, field); err != nil {
			return nil, err
		}
	}
	stdio := &verifierv1.Stdio{
		Cases: slices.Concat(groups[:]...), Comparison: verifierv1.Comparison_COMPARISON_TOKENS, IgnoreCase: true,
		Tolerance: max(floatTolerance, statedTolerance(d.Task.GetSpec())), SecondsEach: contestSeconds(object(r.has["time_limit"]).text("seconds")),
	}
	if len(stdio.GetCases()) == 0 {
		return nil, noTests(r.Row, "the task has no tests, public, private or generated")
	}
	if !slices.ContainsFunc(stdio.GetCases(), func(c *verifierv1.StdioCase) bool { return strings.Contains(c.GetStdout(), ".") }) {
		stdio.Tolerance = 0
	}
	solutions := object(r.has["solutions"])
	sources := list(solutions["solution"])
	isPython3 := func(language []byte) bool { return string(language) == "3" || string(language) == `"PYTHON3"` }
	if at := slices.IndexFunc(list(solutions["language"]), isPython3); at >= 0 && at < len(sources) {
		d.Reference = unixLines(string(unwrap(sources[at])))
	}
	d.addProgram(stdio, groups[0], &verifierv1.Suite{Requirements: packagesFor(d.Reference)})
	return d, nil
}

// readOpenR1 reads open-r1's Codeforces problems, and its rows that have a "verification_info".
func readOpenR1(r *record) (*Draft, error) {
	d := &Draft{Format: "open-r1", idMayRepeat: true, Task: &corev1.Task{Id: cmp.Or(r.has.id("task_id", "problem_id", "id"), r.number())}}
	if r.has["official_tests"] == nil {
		return readVerificationInfo(r, d)
	}
	switch {
	case r.text("interaction_format") != "":
		return nil, r.Errorf("the task is interactive, which fixed cases can't judge")
	case r.text("input_mode") == "file":
		return nil, r.Errorf("the task uses files, and Assay gives a program only stdin and stdout")
	}
	visible, err := readCases(r, "examples")
	if err != nil {
		return nil, err
	}
	d.Task.Spec = r.statement("description")
	for _, section := range [][2]string{{"Input", "input_format"}, {"Output", "output_format"}, {"Note", "note"}} {
		if text := r.text(section[1]); text != "" {
			d.Task.Spec += "\n\n" + section[0] + "\n\n" + text
		}
	}
	stdio := &verifierv1.Stdio{
		Comparison: verifierv1.Comparison_COMPARISON_TOKENS, Tolerance: statedTolerance(d.Task.GetSpec()), SecondsEach: contestSeconds(r.has.text("time_limit")),
	}
	if stdio.Cases, err = readCases(r, "official_tests"); err != nil {
		return nil, err
	}
	if len(stdio.GetCases()) == 0 {
		return nil, noTests(r.Row, `the task has no tests under "official_tests"`)
	}
	// Its judge takes "yes" and "no" in any case.
	stdio.IgnoreCase = allowsAnyCase(d.Task.GetSpec()) || slices.ContainsFunc(stdio.GetCases(), func(c *verifierv1.StdioCase) bool {
		first, _, _ := strings.Cut(strings.TrimSpace(c.GetStdout()), "\n")
		return strings.EqualFold(first, "yes") || strings.EqualFold(first, "no")
	})
	if script := r.text("generated_checker"); script != "" {
		// A checker's cell runs text only where it is a literal of the very function that runs it.
		stdio.Checker = fmt.Sprintf("%s\n\ndef check(*texts):\n    return run_script(lambda: exec(%s, dict(globals(), __name__='__main__')), *texts)\n", checkerScript, python.Quote(script))
	}
	d.addProgram(stdio, visible, nil)
	return d, nil
}

func readVerificationInfo(r *record, d *Draft) (*Draft, error) {
	d.Task.Spec = cmp.Or(r.text("problem_statement", "problem"), promptText(r.has["prompt"]))
	d.Reference = withoutFence(r.text("gold_standard_solution"))
	if err := need(r.Row, "problem_statement", d.Task.GetSpec()); err != nil {
		return nil, err
	}
	info := object(r.has["verification_info"])
	if name := info.text("language"); name != "" && !anyPython.In(name) {
		var err error
		if r.language, err = chooseLanguage(name, r.options.Language); err != nil {
			return nil, r.Errorf("%v", err)
		}
	}
	tests := caseListsIn("verification_info", list(info["test_cases"]))
	if len(tests.inputs) == 0 {
		return nil, noTests(r.Row, `the task has no tests: "verification_info" must be an object with "test_cases"`)
	}
	return d, d.addCases(r, tests, examples.FindStdio(d.Task.GetSpec()))
}

// withoutFence returns the code inside a Markdown fence, or else all of the text.
func withoutFence(text string) string {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "```") {
		_, code, _ := strings.Cut(trimmed, "\n")
		return strings.TrimSuffix(code, "```")
	}
	return text
}
