package projects

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

var (
	cargoTarget  = regexp.MustCompile(`^\s+(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$`)
	cargoResult  = regexp.MustCompile(`^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)`)
	cargoSection = regexp.MustCompile(`^---- (.+) stdout ----$`)
	cargoLine    = regexp.MustCompile(`\s*\(line (\d+)\)`)
)

// cargoOutput reads what `cargo test` prints, a target at a time. Stable Rust has no other report.
type cargoOutput struct {
	into        *results
	witnessName string
	// witnessed lists the files that were given a last test.
	witnessed []string
	isBuilt   bool
	target    *cargoRun
}

// cargoRun is the run of one target: a library's tests, a file of tests, or a crate's examples.
type cargoRun struct {
	name, file            string
	tests                 []*corev1.ProjectTest
	hasHarness, hasFailed bool
	isWitnessed           bool
	// section is the test whose output is being printed.
	section *corev1.ProjectTest
	printed string
}

func (c *cargoOutput) read(raw []byte) {
	line := strings.TrimRight(string(raw), "\r")
	if match := cargoTarget.FindStringSubmatch(line); match != nil {
		c.endTarget()
		c.target = &cargoRun{name: match[2], file: match[1]}
		if match[3] != "" {
			c.target.name = match[3] + " docs"
		}
		c.into.began, c.into.latest = 1, strings.ToValidUTF8(c.target.name, "?")
	} else if c.target != nil {
		c.target.read(line, c.witnessName, c.into)
	} else if line == "assay: built" {
		c.isBuilt = true
	} else if seen, isOwn := strings.CutPrefix(line, "assay: "); isOwn {
		c.into.see(seen)
	}
}

func (t *cargoRun) read(line, witness string, into *results) {
	t.printed = tail(t.printed + line + "\n")
	result, section := cargoResult.FindStringSubmatch(line), cargoSection.FindStringSubmatch(line)
	switch {
	case section != nil:
		t.section = nil
		if at := slices.IndexFunc(t.tests, func(test *corev1.ProjectTest) bool { return test.GetId() == section[1] }); at >= 0 {
			t.section = t.tests[at]
		}
	case line == "failures:":
		t.section = nil
	case t.section != nil:
		t.section.Message = tail(t.section.GetMessage() + line + "\n")
	case result != nil && strings.HasSuffix(result[1], witness):
		t.isWitnessed = true
		into.canaryPassed = into.canaryPassed || result[2] == "FAILED"
	case result != nil:
		ended := map[string]string{"ok": outcome.TestPassed, "FAILED": outcome.TestFailed, "ignored": outcome.TestSkipped}[result[2]]
		t.tests = append(t.tests, &corev1.ProjectTest{Id: result[1], Outcome: ended})
	case strings.HasPrefix(line, "running "):
		t.hasHarness = true
	case strings.HasPrefix(line, "error: test failed"), strings.HasPrefix(line, "error: doctest failed"):
		t.hasFailed = true
	}
}

func (c *cargoOutput) endTarget() {
	t := c.target
	if t == nil {
		return
	}
	// An example is named by its line, which any edit moves. Its place among its item's examples is steadier.
	lineOf := func(test *corev1.ProjectTest) (line int) {
		if match := cargoLine.FindStringSubmatch(test.GetId()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		return line
	}
	slices.SortStableFunc(t.tests, func(a, b *corev1.ProjectTest) int { return lineOf(a) - lineOf(b) })
	examples, isExplained := map[string]int{}, false
	for _, test := range t.tests {
		if lineOf(test) > 0 {
			item := cargoLine.ReplaceAllString(test.GetId(), "")
			examples[item]++
			test.Id = fmt.Sprintf("%s (example %d)", item, examples[item])
		}
		test.Id, isExplained = t.name+"::"+test.GetId(), isExplained || outcome.TestFails(test.GetOutcome())
		c.into.finish(test)
	}
	hasWitness := t.file != "" && slices.ContainsFunc(c.witnessed, func(name string) bool { return strings.HasSuffix(name, t.file) })
	switch {
	case t.hasFailed && !isExplained:
		c.into.finish(&corev1.ProjectTest{Id: t.name, Outcome: outcome.TestError, Message: t.printed})
	case !t.hasFailed && !t.hasHarness && t.file != "":
		c.into.finish(&corev1.ProjectTest{Id: t.name, Outcome: outcome.TestPassed})
	case !t.hasFailed && hasWitness && !t.isWitnessed:
		c.into.see("the tests of " + t.name + " exited before the last of them")
	}
}

func (c *cargoOutput) end(result *sandboxv1.CellResult) error {
	c.endTarget()
	if result.GetEnding() != sandboxv1.Ending_ENDING_EXITED {
		return nil
	}
	if c.into.ended = c.into.began; !c.isBuilt {
		return &fault{corev1.ProjectFault_PROJECT_FAULT_BUILD, outputOf(result)}
	}
	return nil
}
