package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli/internal/checkfiles"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/observe"
)

func newReviewCommand(a *app) *cobra.Command {
	request := &orchestratorv1.StartReviewRequest{Options: &orchestratorv1.RunOptions{}}
	cmd := &cobra.Command{
		Use:   "review {CODE_FILE --spec FILE | DIR --base REF | DIR --patch FILE}",
		Short: "Have a model review code or a change, and run what it claims",
		Long: `Runs your tests, if any, and then has a reviewer look for defects. A finding's reproducer runs in
the sandbox. A fixed rule, not the model, decides whether the code is flagged; flagged code gets
one suggested revision. CODE_FILE is never changed.

With --base or --patch it reviews a change to a project, once that breaks none of the project's
tests. Each reproducer then runs on the base and on the patch.`,
		Example: `  assay review slug.py --spec slug.md --tests test_slug.py
  assay review slug.py --spec slug.md --require-reproduced --out slug_revised.py
  assay review . --base origin/main`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	spec := flags.String("spec", "", "a text `FILE` that says what the code should do")
	tests := flags.StringArray("tests", nil, "a test `FILE` or folder, which the reviewer also sees; may be repeated")
	out := flags.String("out", "", "write an accepted revision to this `FILE`")
	settings := modelFlags(flags)
	oneRunFlags(flags, settings.Model, request.Options)
	flags.Lookup("model").Usage = "the model that revises (default LLM_MODEL)"
	roles, budget := commandFlags(flags), budgetFlags(flags)
	roles.reviewFlags(flags)
	languageFlag(flags, &roles.review.Language, "the code, if its ending misleads")
	flags.BoolVar(&roles.review.NoRevision, "no-revision", false, "only review")
	change := newChangeReview(flags)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := change.refuseMisplaced(flags); err != nil {
			return err
		}
		reviewed, overrides, err := a.applyRoles(roles, settings)
		if err != nil {
			return err
		}
		conn := a.api(overrides)
		request.Settings, request.Options.Budget = reviewed, budget()
		var run *orchestratorv1.Run
		if change.isAsked() {
			run, err = change.start(cmd.Context(), a, conn, args[0], *spec, request)
		} else if err = a.readReview(request, reviewed.GetLanguage(), args[0], *spec, *tests, *out); err == nil {
			var started *orchestratorv1.StartReviewResponse
			started, err = orchestratorv1.NewReviewServiceClient(conn).StartReview(cmd.Context(), request)
			run = started.GetRun()
		}
		if err != nil {
			return err
		}
		if run, err = a.runToEnd(cmd.Context(), conn, run); err != nil {
			return err
		}
		if err := a.emit(run, func(w io.Writer) { writeRun(w, run) }); err != nil {
			return err
		}
		return cmp.Or(a.saveRevision(run, *out), verdictError(run.GetVerdict()))
	}
	return cmd
}

func (a *app) readReview(request *orchestratorv1.StartReviewRequest, named, code, spec string, tests []string, out string) (err error) {
	if info, err := os.Stat(code); err == nil && info.IsDir() {
		return usageErrorf("%s is a folder: name the change to review with --base REF or --patch FILE", code)
	}
	if spec == "" {
		return usageErrorf("review needs to know what the code should do: add --spec FILE")
	}
	if request.Code, err = readSource(code); err != nil {
		return err
	}
	if request.Spec, err = readSource(spec); err != nil {
		return err
	}
	described, err := language.Choose(named, code)
	if err != nil {
		return err
	}
	if name := filepath.Base(code); slices.Contains(described.Endings, filepath.Ext(name)) {
		request.FileName = name
	}
	if out != "" {
		if folder, err := os.Stat(filepath.Dir(out)); err != nil || !folder.IsDir() {
			return usageErrorf("--out is in %s, which is not a folder", filepath.Dir(out))
		}
		target, _ := os.Stat(out) // It need not exist.
		for _, name := range append([]string{code, spec}, tests...) {
			if input, err := os.Stat(name); err == nil && target != nil && os.SameFile(input, target) {
				return usageErrorf("--out would overwrite %s: name another file", name)
			}
		}
	}
	if len(tests) == 0 {
		return nil
	}
	upload, err := checkfiles.ReadIn(named, code, tests)
	if err != nil {
		return err
	}
	for _, note := range upload.Notes {
		a.notef("note: %s", note)
	}
	request.Tests = upload.Tests
	return nil
}

func (a *app) saveRevision(run *orchestratorv1.Run, out string) error {
	result := &orchestratorv1.ReviewResult{}
	if err := run.GetResult().UnmarshalTo(result); err != nil || out == "" {
		return err
	}
	if result.GetEnding() != orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISED {
		a.notef("There is no revision to write to %s.", out)
		return nil
	}
	return os.WriteFile(out, []byte(result.GetCode()), 0o666)
}

// writeReview prints how each attempt did, the findings, and any code that a model wrote.
func writeReview(w io.Writer, result *orchestratorv1.ReviewResult) {
	if result.GetProject() != nil {
		writeProjectResult(w, result.GetProject())
	}
	for _, attempt := range result.GetAttempts() {
		fmt.Fprintf(w, "  %s\n", attemptLine(attempt, observe.Examples, observe.Hidden))
		writeFailedTests(w, attempt, observe.Examples, "    ")
	}
	for i, found := range result.GetFindings() {
		finding, decision := found.GetFinding(), "does not meet the rule"
		if found.GetFlagging() {
			decision = "flags the code"
		}
		fmt.Fprintf(w, "\nFinding %d (%s severity, confidence %g): %s\n", i+1, word(finding.GetSeverity()), finding.GetConfidence(), decision)
		printLabelled(w, "claim", finding.GetDescription())
		printLabelled(w, "file", finding.GetReproducerPath())
		printLabelled(w, "test", finding.GetReproducer())
		label := "before"
		if result.GetProject() != nil {
			label = "result"
		}
		printLabelled(w, label, strings.TrimSuffix(word(found.GetReproduction())+": "+safeLine(found.GetDetail(), 200), ": "))
		for _, test := range found.GetTests()[:min(len(found.GetTests()), explainedTests)] {
			printLabelled(w, "ran", fmt.Sprintf("%s (base: %s, patch: %s)", safeLine(test.GetId(), 200), test.GetOnBase(), test.GetWithPatch()))
		}
		printLabelled(w, "message", lastLines(found.GetFailure().GetMessage(), linesPerMessage))
		if found.Cured != nil {
			printLabelled(w, "after", map[bool]string{true: "cured", false: "not cured"}[found.GetCured()])
		}
	}
	if result.GetEnding() == orchestratorv1.ReviewEnding_REVIEW_ENDING_REVISED || result.GetTaskId() != "" && result.GetCode() != "" {
		fmt.Fprintf(w, "\n%s:\n\n%s\n", result.GetSelectedId(), strings.TrimSpace(result.GetCode()))
	}
	if result.GetUnsandboxed() {
		fmt.Fprintln(w, "\nAn external command took part, outside the sandbox.")
	}
	fmt.Fprintln(w)
}
