package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/userfile"
)

func newFixCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [DIR]",
		Short: "Have a model fix a project's failing tests or an issue, and verify its patch",
		Long: `Have a model fix a project's failing tests, or an issue. For an issue it first writes a test that fails.
The result is a patch that git apply takes. Nothing in the folder changes without --apply.`,
		Example: `  assay fix --out fix.patch
  assay fix . --must-pass test_parse --apply
  assay fix ../library --issue issue.md`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	request := &orchestratorv1.StartFixRequest{Options: &orchestratorv1.RunOptions{}}
	issue := flags.String("issue", "", "what is wrong: a `TEXT_OR_FILE`, or - for stdin")
	out := flags.String("out", "", "write the patch to `FILE`, unless it is rejected")
	apply := flags.Bool("apply", false, "make the patch's changes in the folder, if it is accepted")
	flags.StringArrayVar(&request.MustPass, "must-pass", nil, "a `TEST` to fix, by its id or name; may be repeated (default: all that fail, unless there is an issue)")
	var place projectFlags
	place.register(flags)
	languageFlag(flags, &place.settings.Language, "the project, if it has several")
	settings := modelFlags(flags)
	attemptFlags(flags, settings)
	oneRunFlags(flags, settings.Model, request.Options)
	roles, budget := coderFlags(flags), budgetFlags(flags)
	flags.Lookup("coder").Usage = "the `kind` of coder: tools (the default: a loop that lists, reads and searches files) or command (LLM_COMMAND)"
	flags.Lookup("max-tool-calls").Usage = "the most tool calls for one attempt (default 20)"

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, folder := cmd.Context(), append(args, ".")[0]
		if info, err := os.Stat(folder); *apply && err == nil && !info.IsDir() {
			return usageErrorf("--apply changes a folder, and %s is a file: use --out", folder)
		}
		if roles.coder == "call" {
			return usageErrorf("a coder needs tools to read a project: --coder must be tools or command")
		}
		if flags.Changed("issue") {
			if request.Issue, err = a.readIssue(*issue); err != nil {
				return err
			}
		}
		_, overrides, err := a.applyRoles(roles, settings)
		if err != nil {
			return err
		}
		request.Settings = &orchestratorv1.FixSettings{Model: settings.GetModel(), Candidates: settings.GetCandidates(), MaxRepairs: settings.MaxRepairs, ToolCalls: roles.toolCalls}
		request.Assurance, request.Options.Budget = settings.GetAssurance(), budget()
		place.settings.Requirements, place.settings.Limits = settings.GetRequirements(), settings.GetLimits()
		conn := a.api(overrides)
		if request.Project, _, err = place.upload(ctx, a, conn, folder); err != nil {
			return err
		}
		// It is made after the upload, so that it is no part of the project.
		file, err := createResultsFile(*out)
		if err != nil {
			return err
		}
		run, result, err := a.fix(ctx, conn, request)
		if err != nil {
			file.abandon()
			return err
		}
		err = cmp.Or(a.emit(run, func(w io.Writer) { writeRun(w, run) }), a.savePatch(file, run, result))
		if *apply {
			err = cmp.Or(err, a.applyPatch(ctx, folder, run, result))
		}
		return cmp.Or(err, verdictError(run.GetVerdict()))
	}
	return cmd
}

// readIssue takes a word that ends like a text file's name for one, so that a mistyped name does not become the issue.
func (a *app) readIssue(given string) (text string, err error) {
	info, statErr := os.Stat(given)
	isWord := len(strings.Fields(given)) == 1
	switch {
	case given == "-":
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(a.stdin, 4<<20)); err == nil {
			text, err = userfile.Text("stdin", data)
		}
	case isWord && strings.Contains(given, "://"):
		return "", usageErrorf("--issue takes the issue's text or a file, and fetches no address")
	case statErr == nil && !info.IsDir(), isWord && slices.Contains([]string{".md", ".txt", ".rst"}, strings.ToLower(filepath.Ext(given))):
		text, err = userfile.ReadText(given)
	default:
		text, err = userfile.Text("--issue", []byte(given))
	}
	if err == nil && strings.TrimSpace(text) == "" {
		return "", usageErrorf("the issue is empty")
	}
	return text, err
}

func (a *app) fix(ctx context.Context, conn grpc.ClientConnInterface, request *orchestratorv1.StartFixRequest) (*orchestratorv1.Run, *orchestratorv1.FixResult, error) {
	started, err := orchestratorv1.NewFixServiceClient(conn).StartFix(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	run, err := a.runToEnd(ctx, conn, started.GetRun())
	if err != nil {
		return nil, nil, err
	}
	result := &orchestratorv1.FixResult{}
	return run, result, run.GetResult().UnmarshalTo(result)
}
