package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// writeJUnit writes a project's check so that the file has a failure exactly when the verdict is not accepted.
// A test that is already failing, or flaky, is skipped, with that reason.
func writeJUnit(w io.Writer, name string, response *orchestratorv1.CheckProjectResponse) error {
	judgement := response.GetResult().GetJudgement()
	against, excused := map[string]string{}, map[string]string{}
	note := func(into map[string]string, label string, tests []*judgev1.TestChange) {
		for _, test := range tests {
			into[test.GetId()] = fmt.Sprintf("%s (base: %s, patch: %s)", label, test.GetOnBase(), test.GetWithPatch())
		}
	}
	note(against, "must pass", judgement.GetUnmet())
	note(against, "broken", judgement.GetBroken())
	note(excused, "already failing", judgement.GetAlreadyFailing())
	note(excused, "flaky", judgement.GetFlaky())

	tests, ran := slices.Clone(response.GetTests()), map[string]bool{}
	for _, test := range tests {
		ran[test.GetId()] = true
	}
	for _, id := range slices.Sorted(maps.Keys(against)) {
		if !ran[id] {
			tests = append(tests, &corev1.ProjectTest{Id: id})
		}
	}
	suite, seconds := junit.Testsuite{Name: name}, 0.0
	suite.AddProperty("verdict", word(response.GetVerdict()))
	suite.AddProperty("assurance", response.GetAssurance())
	for _, test := range tests {
		suite.AddTestcase(junitCase(test, against[test.GetId()], excused[test.GetId()]))
		seconds += test.GetSeconds()
	}
	if response.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED && suite.Failures+suite.Errors == 0 {
		detail := append(slices.Clone(judgement.GetTampering()), response.GetResult().GetBase().GetOutput(), response.GetResult().GetPatched().GetOutput())
		suite.AddTestcase(junit.Testcase{Classname: "assay", Name: "verdict", Error: junitResult(response.GetMessage(), strings.Join(detail, "\n"))})
	}
	suite.Time = fmt.Sprintf("%.3f", seconds)
	var suites junit.Testsuites
	suites.AddSuite(suite)
	_, err := io.WriteString(w, xml.Header)
	return cmp.Or(err, suites.WriteXML(w))
}

func junitCase(test *corev1.ProjectTest, against, excused string) junit.Testcase {
	found := junit.Testcase{Name: test.GetId(), Time: fmt.Sprintf("%.3f", test.GetSeconds())}
	place, _, _ := strings.Cut(test.GetId(), "[")
	if at := strings.LastIndex(place, "::"); at >= 0 {
		// The class is spelled as pytest spells it, so that a history of results goes on.
		found.Classname = strings.NewReplacer(".py::", ".", "::", ".", "/", ".").Replace(strings.TrimSuffix(place[:at], ".py"))
		found.Name = test.GetId()[at+2:]
	}
	switch ended := test.GetOutcome(); {
	case against != "", ended == outcome.TestFailed && excused == "":
		found.Failure = junitResult(cmp.Or(against, ended), test.GetMessage())
	case excused != "", ended == outcome.TestSkipped, ended == outcome.TestXFailed:
		found.Skipped = junitResult(cmp.Or(excused, ended), test.GetMessage())
	case outcome.TestFails(ended):
		found.Error = junitResult(ended, test.GetMessage())
	}
	return found
}

// junitResult spells out the characters that XML can't hold.
func junitResult(message, detail string) *junit.Result {
	return &junit.Result{Message: message, Data: strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`).Replace(safe(strings.TrimSpace(detail)))}
}
