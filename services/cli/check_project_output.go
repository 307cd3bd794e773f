package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// How much of a project's result is printed. --json has it all.
const (
	listedTests     = 20
	explainedTests  = 5
	linesPerMessage = 25
)

func printProjectCheck(w io.Writer, response *orchestratorv1.CheckProjectResponse) {
	printLabelled(w, "packages", safeLine(strings.Join(response.GetPackages(), " "), 600))
	writeProjectResult(w, response.GetResult())
	for _, caveat := range response.GetCaveats() {
		printLabelled(w, "note", caveat)
	}
	fmt.Fprintf(w, "%s: %s (run %d)\n", strings.ToUpper(word(response.GetVerdict())), response.GetMessage(), response.GetRun().GetNumber())
}

// writeProjectResult sets every word of the project's own off by a label or an indent, so that none can pose as the verdict.
func writeProjectResult(w io.Writer, result *orchestratorv1.ProjectResult) {
	judgement, last := result.GetJudgement(), cmp.Or(result.GetPatched(), result.GetBase())
	messages := map[string]string{}
	for _, test := range last.GetFailures() {
		messages[test.GetId()] = test.GetMessage()
	}
	explained := 0
	explain := func(id string) {
		if message := messages[id]; message != "" && explained < explainedTests {
			printLabelled(w, "message", lastLines(message, linesPerMessage))
			delete(messages, id)
			explained++
		}
	}
	list := func(label string, tests []*judgev1.TestChange, withMessages bool) {
		for _, test := range tests[:min(len(tests), listedTests)] {
			fmt.Fprintf(w, "%-16s %s (base: %s, patch: %s)\n", label, safeLine(test.GetId(), 200), test.GetOnBase(), test.GetWithPatch())
			if withMessages {
				explain(test.GetId())
			}
		}
		if len(tests) > listedTests {
			fmt.Fprintf(w, "%-16s and %d more\n", label, len(tests)-listedTests)
		}
	}
	list("fixed", judgement.GetFixed(), false)
	list("own test", judgement.GetClaims(), false)
	list("already failing", judgement.GetAlreadyFailing(), false)
	list("flaky", judgement.GetFlaky(), false)
	list("broken", judgement.GetBroken(), true)
	list("must pass", judgement.GetUnmet(), true)
	for _, seen := range judgement.GetTampering()[:min(len(judgement.GetTampering()), listedTests)] {
		fmt.Fprintf(w, "%-16s %s\n", "tampering", safeLine(seen, 300))
	}
	if result.GetPatched() == nil && len(judgement.GetAlreadyFailing()) == 0 {
		for _, test := range last.GetFailures()[:min(len(last.GetFailures()), listedTests)] {
			fmt.Fprintf(w, "%-16s %s\n", test.GetOutcome(), safeLine(test.GetId(), 200))
			explain(test.GetId())
		}
	}
	printLabelled(w, "output", lastLines(last.GetOutput(), linesPerMessage))
	printLabelled(w, "try", map[corev1.ProjectFault]string{
		corev1.ProjectFault_PROJECT_FAULT_ENVIRONMENT: "--group, --extra or --requirements to choose other packages, --python for another Python, or --image",
		corev1.ProjectFault_PROJECT_FAULT_DEADLINE:    "a longer --deadline, or fewer tests with -k",
		corev1.ProjectFault_PROJECT_FAULT_SILENT:      "a command that runs pytest or unittest, or that writes JUnit XML to $ASSAY_JUNIT",
	}[result.GetBase().GetFault()])
}

func lastLines(text string, most int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
