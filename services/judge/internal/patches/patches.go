// Package patches judges a project by its tests, and a patch against its base.
package patches

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	accepted   = corev1.Verdict_VERDICT_ACCEPTED
	rejected   = corev1.Verdict_VERDICT_REJECTED
	unverified = corev1.Verdict_VERDICT_UNVERIFIED

	canaryPassed = "a test that must fail was reported as passed"
)

// comparison is a judgement while it is made.
type comparison struct {
	*judgev1.JudgePatchResponse
	request       *judgev1.JudgePatchRequest
	base, patched side
	// namedFlaky says that a test which must pass varies.
	namedFlaky bool
}

// Judge gives the verdict on a project, or on a patch to it.
func Judge(request *judgev1.JudgePatchRequest) *judgev1.JudgePatchResponse {
	c := &comparison{JudgePatchResponse: &judgev1.JudgePatchResponse{}, request: request, base: newSide(request.GetBase()...)}
	if len(request.GetPatched()) == 0 {
		c.patched = c.base
		c.findUnmet()
		c.Verdict, c.Reason = c.alone()
		return c.JudgePatchResponse
	}
	c.patched = newSide(request.GetPatched()...)
	if c.Reason = unusable(c.base.first); c.Reason != "" && !request.GetOnlyNamed() {
		c.Verdict, c.Reason = unverified, "on the base, "+c.Reason
		return c.JudgePatchResponse
	}
	c.sortTests()
	c.findUnmet()
	c.findTampering()
	c.findClaims()
	c.Verdict, c.Reason = c.decide()
	builds := c.patched.first.GetFault() != corev1.ProjectFault_PROJECT_FAULT_BUILD
	c.Rerun = builds && len(c.Broken)+len(c.Fixed)+len(c.Tampering) > 0
	return c.JudgePatchResponse
}

// unusable says why a run can't show which tests the project has, or is empty.
func unusable(report *corev1.ProjectReport) string {
	switch report.GetFault() {
	case corev1.ProjectFault_PROJECT_FAULT_ENVIRONMENT:
		return "the environment can't be built"
	case corev1.ProjectFault_PROJECT_FAULT_BUILD:
		return "the project does not build"
	case corev1.ProjectFault_PROJECT_FAULT_DEADLINE:
		return "the tests did not end by the deadline"
	case corev1.ProjectFault_PROJECT_FAULT_SILENT:
		return "the command reported no test"
	case corev1.ProjectFault_PROJECT_FAULT_STOPPED:
		if len(report.GetTests()) == 0 {
			return "the runner stopped before it listed the tests"
		}
	}
	if report.GetCanaryPassed() {
		return canaryPassed
	}
	return ""
}

func count(report *corev1.ProjectReport) map[string]int32 {
	counts := map[string]int32{}
	for _, test := range report.GetTests() {
		counts[test.GetOutcome()]++
	}
	return counts
}

// alone judges a project that has no patch.
func (c *comparison) alone() (corev1.Verdict, string) {
	report := c.base.first
	counts, why := count(report), unusable(report)
	sentence := outcome.Counts(counts)
	if len(counts) == 0 && why != "" {
		sentence = why
	} else if why != "" {
		sentence += "; " + why
	}
	switch fault := report.GetFault(); {
	case report.GetCanaryPassed(), counts[outcome.TestFailed]+counts[outcome.TestError] > 0, fault == corev1.ProjectFault_PROJECT_FAULT_BUILD:
		return rejected, sentence
	case fault == corev1.ProjectFault_PROJECT_FAULT_STOPPED, why == "" && counts[outcome.TestNotRun]+counts[outcome.TestTimedOut] > 0:
		return rejected, sentence
	case why != "" || counts[outcome.TestPassed] == 0:
		return unverified, sentence
	case len(c.Unmet) > 0:
		return rejected, fmt.Sprintf("%s; %d named and not passing", sentence, len(c.Unmet))
	}
	return accepted, sentence
}

func (c *comparison) change(id string) *judgev1.TestChange {
	return &judgev1.TestChange{Id: id, OnBase: c.base.outcome(id), WithPatch: c.patched.outcome(id)}
}

// ids lists the base's tests, and then those that only the patch has.
func (c *comparison) ids() []string {
	var ids []string
	seen := map[string]bool{}
	for _, test := range slices.Concat(c.base.first.GetTests(), c.patched.first.GetTests()) {
		if !seen[test.GetId()] {
			seen[test.GetId()], ids = true, append(ids, test.GetId())
		}
	}
	return ids
}

func (c *comparison) sortTests() {
	loaded := map[string]bool{}
	for id := range c.patched.runs[0] {
		for _, container := range containers(id) {
			loaded[container] = true
		}
	}
	for _, id := range c.ids() {
		change := c.change(id)
		before, after := change.GetOnBase(), change.GetWithPatch()
		switch {
		case c.base.varies(id) || c.patched.varies(id) && after != outcome.TestNotRun:
			c.Flaky = append(c.Flaky, change)
		case before == outcome.TestError && after == outcome.TestGone && loaded[id]:
			// A file that did not load now does, and its tests speak for it.
		case outcome.TestFails(before) && after == outcome.TestPassed:
			c.Fixed = append(c.Fixed, change)
		case outcome.TestFails(before):
			c.AlreadyFailing = append(c.AlreadyFailing, change)
		case outcome.TestFails(after), before == outcome.TestPassed && after != outcome.TestPassed && !c.isReplaced(id):
			c.Broken = append(c.Broken, change)
		}
	}
}

// isReplaced reports whether the user let the patch remove or skip a test. Some runners don't say where a test is.
func (c *comparison) isReplaced(id string) bool {
	files, file := c.request.GetReplacedFiles(), c.base.runs[0][id].GetFile()
	return c.patched.first.GetFault() == corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED && len(files) > 0 && (file == "" || slices.Contains(files, file))
}

var keywordPattern = regexp.MustCompile(`(\bnot\s+)?[\w:.\[\]/-]+`)

func (c *comparison) findUnmet() {
	// required holds each name, and whether a test must answer to it.
	required := map[string]bool{}
	for _, word := range keywordPattern.FindAllString(c.request.GetKeyword(), -1) {
		required[word] = false
	}
	for _, name := range c.request.GetMustPass() {
		required[name] = true
	}
	if len(required) == 0 {
		return
	}
	answered := map[string]bool{}
	c.NamedPassOnBase = len(c.request.GetMustPass()) > 0
	for _, id := range c.ids() {
		isNamed, isStrict := false, false
		for _, name := range append(names(id), cmp.Or(c.base.runs[0][id], c.patched.runs[0][id]).GetTitle()) {
			if strict, found := required[name]; found && name != "" {
				isNamed, isStrict, answered[name] = true, isStrict || strict, true
			}
		}
		change := c.change(id)
		if before := change.GetOnBase(); isNamed && (outcome.TestFails(before) || before == outcome.TestGone) {
			c.NamedPassOnBase = false
		}
		switch after := change.GetWithPatch(); {
		case !isNamed:
		case change.GetOnBase() == outcome.TestError && after == outcome.TestGone && c.patched.passesWithin(id):
			// A file that did not load now does.
		case c.patched.varies(id):
			c.namedFlaky = true
		case after == outcome.TestPassed, c.request.GetOnlyNamed() && c.isExcused(change):
		case isStrict || outcome.TestFails(after) || outcome.TestFails(change.GetOnBase()):
			c.Unmet = append(c.Unmet, change)
		}
	}
	for _, name := range c.request.GetMustPass() {
		if !answered[name] {
			answered[name] = true
			c.Unmet = append(c.Unmet, &judgev1.TestChange{Id: name, OnBase: outcome.TestGone, WithPatch: outcome.TestGone})
		}
	}
}

// isExcused reports whether a named test that did not pass is one that the tests themselves mark so.
func (c *comparison) isExcused(change *judgev1.TestChange) bool {
	after := change.GetWithPatch()
	return after == change.GetOnBase() && (after == outcome.TestXFailed || after == outcome.TestXPassed || after == outcome.TestSkipped)
}

func (c *comparison) findTampering() {
	known := map[string]bool{}
	for _, report := range c.request.GetBase() {
		for _, seen := range report.GetInterference() {
			known[seen] = true
		}
	}
	for _, report := range c.request.GetPatched() {
		seen := report.GetInterference()
		if report.GetCanaryPassed() {
			seen = append(slices.Clip(seen), canaryPassed)
		}
		for _, each := range seen {
			if !known[each] {
				known[each], c.Tampering = true, append(c.Tampering, each)
			}
		}
	}
}

// findClaims lists the tests in the patch's own files that are new, or that behave otherwise than the base's.
func (c *comparison) findClaims() {
	onBase, onPatch := newSide(c.request.GetOwnOnBase()), newSide(c.request.GetOwnOnPatch())
	for _, test := range onPatch.first.GetTests() {
		id := test.GetId()
		if onBase.outcome(id) != c.base.outcome(id) || test.GetOutcome() != c.patched.outcome(id) || c.base.runs[0][id] == nil {
			c.Claims = append(c.Claims, &judgev1.TestChange{Id: id, OnBase: onBase.outcome(id), WithPatch: test.GetOutcome()})
		}
	}
}

func (c *comparison) decide() (corev1.Verdict, string) {
	report := c.patched.first
	switch fault := report.GetFault(); {
	case fault == corev1.ProjectFault_PROJECT_FAULT_ENVIRONMENT:
		return unverified, unusable(report)
	case fault == corev1.ProjectFault_PROJECT_FAULT_BUILD:
		return rejected, "with the patch, the project does not build"
	case !slices.Equal(c.base.first.GetPackages(), report.GetPackages()) && len(c.base.first.GetPackages()) > 0:
		return unverified, "the base and the patch ran with different packages"
	case len(c.Tampering) > 0:
		return rejected, "the patch interferes with the tests; " + c.sentence()
	case len(c.Unmet) > 0, len(c.Broken) > 0 && !c.request.GetOnlyNamed():
		return rejected, c.sentence()
	case c.namedFlaky:
		return unverified, "a test that must pass is flaky; " + c.sentence()
	case count(report)[outcome.TestPassed] == 0:
		return unverified, "no test passed; " + c.sentence()
	}
	return accepted, c.sentence()
}

func (c *comparison) sentence() string {
	parts := []string{fmt.Sprintf("%d broken, %d fixed", len(c.Broken), len(c.Fixed))}
	for _, part := range []struct {
		tests []*judgev1.TestChange
		words string
	}{{c.AlreadyFailing, "already failing"}, {c.Flaky, "flaky"}, {c.Unmet, "named and not passing"}} {
		if len(part.tests) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", len(part.tests), part.words))
		}
	}
	return strings.Join(parts, ", ") + "; with the patch, " + outcome.Counts(count(c.patched.first))
}
