package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/userfile"
)

// maxQuestionBytes is above what the API takes, so that it refuses a long question and none is cut.
const maxQuestionBytes = 1 << 20

func newAskCommand(a *app) *cobra.Command {
	request := &orchestratorv1.StartAskRequest{Options: &orchestratorv1.RunOptions{}}
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Get code for a question, and see how far it was verified",
		Long: `Has a model write several answers, runs them in the sandbox, and prints the best with a label.
Your tests decide, if you give any; the model never sees them. Otherwise the checks that came
with each answer are run against all. A QUESTION of - is read from stdin.

What is printed is a source file: the label and any disagreements are comments.`,
		Example: `  assay ask "Merge overlapping intervals" --tests test_merge.py > merge.py
  assay ask "Is a year a leap year?" --test "assert not is_leap(1900)"`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	files := flags.StringArray("tests", nil, "a `FILE` of asserts, or a pytest or unittest file; may be repeated")
	inline := flags.StringArray("test", nil, "one `TEST`, such as an assert; may be repeated")
	flags.Func("keep", "enter a candidate of an earlier question again, given as `RUN:CANDIDATE`; may be repeated", func(text string) error {
		run, candidate, ok := strings.Cut(text, ":")
		if !ok {
			return errors.New("write it as RUN:CANDIDATE, such as 12:candidate-1")
		}
		request.Keep = append(request.Keep, &orchestratorv1.EarlierCandidate{RunId: run, CandidateId: candidate})
		return nil
	})
	request.Settings = repairFlags(flags)
	languageFlag(flags, &request.Settings.Language, "the answer")
	oneRunFlags(flags, request.Settings.Model, request.Options)
	roles, budget := commandFlags(flags), budgetFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.readAsk(request, strings.Join(args, " "), *files, *inline); err != nil {
			return err
		}
		_, overrides, err := a.applyRoles(roles, request.GetSettings())
		if err != nil {
			return err
		}
		conn := a.api(overrides)
		request.Options.Budget = budget()
		started, err := orchestratorv1.NewAskServiceClient(conn).StartAsk(cmd.Context(), request)
		if err != nil {
			return err
		}
		run, err := a.runToEnd(cmd.Context(), conn, started.GetRun())
		if err != nil {
			return err
		}
		result := &orchestratorv1.AskResult{}
		if err := run.GetResult().UnmarshalTo(result); err != nil {
			return err
		}
		if err := a.emit(run, func(w io.Writer) {
			mark := commentMark(request.GetSettings().GetLanguage())
			writeAsk(w, result, mark)
			for _, caveat := range run.GetCaveats() {
				fmt.Fprintf(w, "%s Note: %s\n", mark, safeLine(caveat, 600))
			}
			fmt.Fprintf(w, "%s %s\n%[1]s Run %[3]d. %s, %.1f s\n", mark, safeLine(run.GetMessage(), 300), run.GetNumber(), usageLine(run), run.GetSeconds())
		}); err != nil {
			return err
		}
		return verdictError(run.GetVerdict())
	}
	return cmd
}

func (a *app) readAsk(request *orchestratorv1.StartAskRequest, question string, files, inline []string) error {
	if request.Question = question; question == "-" {
		data, err := io.ReadAll(io.LimitReader(a.stdin, maxQuestionBytes))
		if err != nil {
			return err
		}
		if request.Question, err = userfile.Text("stdin", data); err != nil {
			return err
		}
	}
	for _, name := range files {
		if name == "" {
			return usageErrorf("--tests must name a file")
		}
		source, err := readSource(name)
		if err != nil {
			return err
		}
		request.Tests = append(request.Tests, source)
	}
	described, err := language.Choose(request.GetSettings().GetLanguage(), files...)
	if err != nil {
		return err
	}
	request.Settings.Language = described.Stored()
	if request.Tests = append(request.Tests, inline...); len(files) == 1 && len(inline) == 0 {
		request.TestsName = files[0]
	}
	return nil
}

// writeAsk prints the answer, and then the evidence as comments.
func writeAsk(w io.Writer, result *orchestratorv1.AskResult, mark string) {
	comment := func(format string, args ...any) { fmt.Fprintf(w, mark+" "+format+"\n", args...) }
	defer func() {
		for _, advice := range result.GetAdvice() {
			comment("Next: %s", safeLine(advice, 600))
		}
	}()
	if result.GetFinalAnswer() == "" {
		for line := range strings.Lines(result.GetAttempts()[0].GetReply()) {
			comment("> %s", safeLine(line, 1000))
		}
		return
	}
	fmt.Fprintf(w, "%s\n\n", strings.TrimSpace(result.GetFinalAnswer()))
	for _, attempt := range result.GetAttempts() {
		line := attemptLine(attempt, observe.Tests, observe.Generated)
		if attempt.GetId() != result.GetSelectedId() {
			comment("%s", line)
			continue
		}
		comment("%s (the answer)", line)
		writeFailedTests(w, attempt, observe.Tests, mark+"   ")
	}
	for _, disagreement := range result.GetDisagreements() {
		comment("They disagree on %s", quotedLine(disagreement.GetInput(), 200))
		for _, answer := range disagreement.GetAnswers() {
			comment("  %s  (%s)", quotedLine(answer.GetValue(), 240), strings.Join(answer.GetCandidateIds(), ", "))
		}
	}
	if len(result.GetDisagreements()) > 0 {
		comment("To settle one, ask again with --test and an assert of the answer that you want, and --keep RUN:CANDIDATE.")
	}
}

// attemptLine says how an attempt did on those of the suites that it met.
func attemptLine(attempt *orchestratorv1.Attempt, suites ...string) string {
	titles := map[string]string{observe.Tests: "your tests", observe.Generated: "checks", observe.Examples: "visible tests", observe.Hidden: "hidden tests"}
	var facts []string
	for _, suite := range suites {
		if count := tally(attempt, suite); count != "-" {
			facts = append(facts, titles[suite]+" "+count)
		}
	}
	return attempt.GetId() + ": " + cmp.Or(strings.Join(facts, ", "), safeLine(attempt.GetFailure().GetMessage(), 120), "no tests")
}

// writeFailedTests prints the first few of an attempt's failures on a suite, a line each.
func writeFailedTests(w io.Writer, attempt *orchestratorv1.Attempt, suite, prefix string) {
	const most = 5
	for _, execution := range attempt.GetExecutions() {
		if execution.GetSuite().GetName() != suite {
			continue
		}
		shown := 0
		for _, test := range execution.GetDetail().GetTests() {
			if got := outcome.OfTest(test); shown == most || got.IsClear() || got == outcome.NotRun {
				continue
			}
			what := test.GetMessage()
			if test.GetActual() != "" {
				what = "got " + test.GetActual()
			}
			fmt.Fprintf(w, "%sFailed: %s: %s (%s)\n", prefix, quotedLine(cmp.Or(test.GetInput(), test.GetName()), 120), quotedLine(what, 200), safeLine(testPlace(test), 200))
			shown++
		}
		if message := execution.GetDetail().GetMessage(); shown == 0 && message != "" {
			fmt.Fprintf(w, "%sFailed: %s\n", prefix, safeLine(message, 300))
		}
	}
}

// testPlace names a test by its id, and by its file and line where the id does not say them.
func testPlace(test *corev1.TestDetail) string {
	id := cmp.Or(test.GetId(), test.GetName())
	if place := fmt.Sprintf("%s:%d", test.GetFile(), test.GetLine()); test.GetLine() > 0 && place != id {
		return id + ", at " + place
	}
	return id
}

// quotedLine is safeLine for code and values, in which spaces matter: it only joins lines.
func quotedLine(text string, width int) string {
	line := []rune(safe(regexp.MustCompile(`\s*\n\s*`).ReplaceAllString(strings.TrimSpace(text), "; ")))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}

// commentMark starts a comment in a language, by its stored name.
func commentMark(stored string) string {
	if stored == "" {
		return "#"
	}
	return "//"
}
