package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/cli/internal/checkfiles"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/snapshot"
	"github.com/assay/assay/services/internal/userfile"
)

// checkPaths are the files that the flags of `check` name.
type checkPaths struct {
	tests              []string
	reference, checker string
}

func newCheckCommand(a *app) *cobra.Command {
	var paths checkPaths
	var project *projectCheck
	request := &orchestratorv1.CheckRequest{}
	command := &cobra.Command{
		Use:   "check {DIR | CODE --tests FILE}",
		Short: "Verify a project, a patch, or a file against your tests; needs no model",
		Long: `Builds DIR, a project's folder or source archive, in a sandbox and runs its own tests. With --patch
or --base it judges a change by the base's tests: what it breaks and what it fixes.

With --tests, it runs CODE, a file or a folder, in a sandbox, and your tests in another. The verdict
is made where the code can't reach it. Tests that share files, mocks or threads with the code
also run in one guarded cell with it, and --assurance guarded accepts a pass from there.

The tests may be bare asserts, check(candidate), doctest, unittest or pytest; stdin/stdout
pairs, as NAME.in beside NAME.out or as JSON; or, with --reference, one call's arguments a line.
Code in another language takes such pairs, or tests in its own habits, whose verdict is guarded.`,
		Example: `  assay check .
  assay check . --base origin/main --junit results.xml
  assay check solution.py --tests test_solution.py
  assay check src/shapes --tests tests --requirements requirements.txt
  assay check slug.go --tests slug_test.go
  assay check main.py --tests cases --tolerance 1e-6`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			isProject := len(paths.tests) == 0 && snapshot.IsProject(args[0])
			if err := project.refuseMisplaced(cmd.Flags(), isProject); err != nil {
				return err
			}
			if isProject {
				return a.checkProject(cmd.Context(), args[0], project, request)
			}
			if err := a.readCheck(request, args[0], paths); err != nil {
				return err
			}
			return a.check(cmd.Context(), request)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&paths.tests, "tests", nil, "a test `FILE` or folder; may be repeated")
	cellFlags(flags, &request.Assurance, &request.Requirements)
	languageFlag(flags, &request.Language, "the code, if its ending misleads")
	flags.BoolVar(&request.SameCell, "same-cell", false, "run tests and code only in one guarded cell; implies --assurance guarded")
	flags.StringVar(&request.EntryPoint, "entry-point", "", "the `NAME` of the function under test, for tests that do not name it")
	flags.BoolVar(&request.FailFast, "fail-fast", false, "stop at the first failure")
	flags.Uint32Var(&request.Seed, "seed", 0, "the seed of Python's random module")
	flags.StringVar(&paths.reference, "reference", "", "a solution `FILE` that gives the expected answers")
	flags.StringVar(&paths.checker, "checker", "", "a Python `FILE` that decides whether an answer is right")
	flags.Float64Var(&request.Tolerance, "tolerance", 0, "how far numbers in stdout may differ, absolutely or relatively")
	choiceFlag(flags, &request.Comparison, "compare", "compare stdout by this `UNIT`",
		verifierv1.Comparison_COMPARISON_TOKENS, verifierv1.Comparison_COMPARISON_LINES)
	choiceFlag(flags, &request.Style, "style", "the tests' `STYLE`, if the content misleads",
		verifierv1.TestStyle_TEST_STYLE_ASSERTS, verifierv1.TestStyle_TEST_STYLE_CHECK, verifierv1.TestStyle_TEST_STYLE_DOCTEST,
		verifierv1.TestStyle_TEST_STYLE_UNITTEST, verifierv1.TestStyle_TEST_STYLE_PYTEST)
	request.Limits = limitFlags(flags, "the code")
	project = newProjectCheck(flags)
	return command
}

func (a *app) readCheck(request *orchestratorv1.CheckRequest, code string, paths checkPaths) error {
	if len(paths.tests) == 0 {
		return usageErrorf("check needs tests: add --tests FILE, or name a project's folder")
	}
	upload, err := checkfiles.ReadIn(request.GetLanguage(), code, paths.tests)
	if err != nil {
		return err
	}
	request.Files, request.TestFiles, request.Language = upload.Code, upload.Tests, upload.Language
	for _, note := range upload.Notes {
		a.notef("note: %s", note)
	}
	if request.Reference, err = readSource(paths.reference); err != nil {
		return err
	}
	request.Checker, err = readSource(paths.checker)
	return err
}

// readSource reads the file that an optional flag names.
func readSource(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	source, err := userfile.ReadText(name)
	if err == nil && strings.TrimSpace(source) == "" {
		err = userfile.Errorf(name, 0, "is empty")
	}
	return source, err
}

func (a *app) check(ctx context.Context, request *orchestratorv1.CheckRequest) error {
	progress := a.startProgress("checking")
	// A message type's tables are built on first use. That can be done while the server works.
	go proto.Size(&orchestratorv1.CheckResponse{Run: &orchestratorv1.Run{}, Execution: &corev1.Execution{Detail: &corev1.ExecutionDetail{}}})
	response, err := orchestratorv1.NewCheckServiceClient(a.api(nil)).Check(ctx, request)
	progress.stop()
	if err != nil {
		return err
	}
	if err := a.emit(response, func(w io.Writer) { printCheck(w, response) }); err != nil {
		return err
	}
	return verdictError(response.GetVerdict())
}

// printCheck sets every word of the code's own off by an indent, so that none can pose as the verdict.
func printCheck(w io.Writer, response *orchestratorv1.CheckResponse) {
	execution := response.GetExecution()
	detail := execution.GetDetail()
	tests := slices.SortedFunc(slices.Values(detail.GetTests()), func(a, b *corev1.TestDetail) int { return cmp.Compare(a.GetIndex(), b.GetIndex()) })
	listed := map[outcome.Outcome]int{}
	for _, test := range tests {
		printTestOutcome(w, test)
		listed[outcome.OfTest(test)]++
	}
	for _, each := range []outcome.Outcome(outcome.All) {
		if rest := outcome.Of(execution.GetTests()).Count(each) - listed[each]; rest > 0 {
			fmt.Fprintf(w, "%-10s %d more\n", each, rest)
		}
	}
	if response.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED {
		if listed[outcome.Passed]+listed[outcome.NotRun] == len(tests) {
			printLabelled(w, "cause", cmp.Or(detail.GetMessage(), word(execution.GetCause())))
		}
		printLabelled(w, "stdout", detail.GetStdout())
		printLabelled(w, "stderr", detail.GetStderr())
	}
	for _, event := range execution.GetSafetyEvents() {
		printLabelled(w, "safety", strings.TrimSuffix(event.GetKind()+": "+event.GetDetail(), ": "))
	}
	for _, caveat := range execution.GetCaveats() {
		printLabelled(w, "note", caveat)
	}
	fmt.Fprintf(w, "%s: %s (run %d)\n", strings.ToUpper(word(response.GetVerdict())), response.GetMessage(), response.GetRun().GetNumber())
}

func printTestOutcome(w io.Writer, test *corev1.TestDetail) {
	name := cmp.Or(test.GetName(), test.GetInput(), fmt.Sprintf("test %d", test.GetIndex()+1))
	fmt.Fprintf(w, "%-10s %s\n", outcome.OfTest(test), safeLine(name, 160))
	if outcome.OfTest(test) == outcome.Passed {
		return
	}
	if test.GetInput() != safeLine(name, 160) {
		printLabelled(w, "input", test.GetInput())
	}
	printLabelled(w, "expected", test.GetExpected())
	printLabelled(w, "actual", test.GetActual())
	printLabelled(w, "message", test.GetMessage())
}

func printLabelled(w io.Writer, label, text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\n")) {
		fmt.Fprintf(w, "  %-8s   %s\n", label, strings.TrimRight(line, "\r\n"))
		label = ""
	}
}
