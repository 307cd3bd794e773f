package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/searchbudget"
	"github.com/assay/assay/services/internal/userfile"
)

func newSearchCommand(a *app) *cobra.Command {
	var out string
	var from []string
	cmd := &cobra.Command{
		Use:   "search PROBLEM",
		Short: "Search for a better program, on evidence that Assay recomputes",
		Long: `Has a model improve and debug programs for a problem, which is a folder or one of "assay problems".
It starts from your program, or else from drafts. The best program, its artifact and its record
are written to a folder.

To resume a search that was stopped, run the same command again. To have a finished one go on,
name its --out, and raise --candidates or the budget that ended it.`,
		Example: "  assay search knapsack --from naive.py\n  assay search ./my-problem --candidates 100 --policy islands --max-time 30m --out results",
		Args:    cobra.ExactArgs(1),
	}
	flags, request := cmd.Flags(), &orchestratorv1.StartSearchRequest{}
	flags.StringVar(&out, "out", "", "the `FOLDER` for the results (default: search-PROBLEM)")
	flags.StringArrayVar(&from, "from", nil, "a `PROGRAM` to start from; repeat it for several (default: the problem's initial_program)")
	cellFlags(flags, &request.Assurance, &request.Requirements)
	languageFlag(flags, &request.Language, "the programs, if neither --from nor the problem tells it")
	settings, budget := searchFlags(flags), budgetFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.Options = &orchestratorv1.RunOptions{Budget: budget()}
		if request.Settings, err = settings(); err != nil {
			return err
		}
		var problem problemOrigin
		if problem.source, problem.folder, err = problemfile.Problem(args[0]); err != nil {
			return err
		}
		request.Problem = problem.source
		if request.Starts, err = readStarts(from); err != nil {
			return err
		}
		hasStart := len(from) > 0 || slices.ContainsFunc(problem.source.GetFiles(), func(f *corev1.File) bool { return problemfile.IsStart(f.GetPath()) })
		if hasStart && !flags.Changed("drafts") {
			request.Settings.Drafts = 0
		} else if drafts := request.GetSettings().GetDrafts(); drafts < 0 || drafts == 0 && !hasStart {
			return usageErrorf("--drafts must be at least 1, or 0 beside a program to start from")
		}
		folder, err := openSearchFolder(out, problem, request)
		if err != nil {
			return err
		}
		conn := a.api(nil)
		run, err := a.startSearch(cmd.Context(), conn, request, folder)
		if err != nil {
			return err
		}
		return a.finishSearch(cmd.Context(), conn, run, folder)
	}
	return cmd
}

func readStarts(names []string) (starts []*verifierv1.StartingProgram, err error) {
	for _, name := range names {
		file, err := userfile.Read(name)
		if err != nil {
			return nil, err
		}
		start, err := problemfile.StartingProgram(name, file.GetContent())
		if err != nil {
			return nil, err
		}
		starts = append(starts, start)
	}
	return starts, nil
}

func searchFlags(flags *pflag.FlagSet) func() (*orchestratorv1.SearchSettings, error) {
	settings := &orchestratorv1.SearchSettings{Model: &generatorv1.ModelOptions{}}
	flags.Int32Var(&settings.Candidates, "candidates", 20, "how many programs to ask for")
	flags.Int32Var(&settings.Drafts, "drafts", 4, "how many of them are written from nothing; none beside a starting program")
	flags.Int32Var(&settings.Parallel, "parallel", 4, "how many are in the making at once")
	flags.Int32Var(&settings.K, "k", 3, "how many families the top-k policy builds on")
	settings.DebugDepth = flags.Int32("debug-depth", 2, "how many fixes in a row a failing program gets")
	policy := flags.String("policy", "", "what to build on: greedy, top-k, pareto or islands (default: what suits the problem)")
	flags.Int32Var(&settings.Islands, "islands", 0, "how many islands the islands policy keeps (default 3)")
	others := flags.Int32("others", 2, "how many other programs a prompt shows beside the one to improve")
	flags.Int32Var(&settings.Repeats, "repeats", 0, "for a noisy objective, the most measurements of a possible new best (default 32)")
	seed := flags.Uint32("seed", 0, "the verifier's seed (default: drawn at random)")
	models := flags.StringSlice("model", nil, "the `MODEL`; repeat it for several that share the search (default: LLM_MODEL)")
	flags.Int32Var(&settings.Model.MaxTokens, "max-tokens", 0, "the most tokens in one reply")
	temperature := flags.Float64("temperature", 0, "the model's temperature")
	return func() (*orchestratorv1.SearchSettings, error) {
		for _, name := range []string{"candidates", "parallel", "k"} {
			if count, _ := flags.GetInt32(name); count < 1 {
				return nil, usageErrorf("--%s must be at least 1", name)
			}
		}
		if *policy != "" {
			number := judgev1.AnchorPolicy_value["ANCHOR_POLICY_"+strings.ToUpper(strings.ReplaceAll(*policy, "-", "_"))]
			if settings.Policy = judgev1.AnchorPolicy(number); number == 0 {
				return nil, usageErrorf("--policy must be greedy, top-k, pareto or islands, not %q", *policy)
			}
		}
		if len(*models) == 1 {
			settings.Model.Model = (*models)[0]
		} else {
			settings.Models = *models
		}
		if flags.Changed("others") {
			settings.Others = others
		}
		if flags.Changed("seed") {
			settings.Seed = seed
		}
		if flags.Changed("temperature") {
			settings.Model.Temperature = temperature
		}
		return settings, nil
	}
}

// startSearch starts the folder's search, takes it up again, or has it go on from where it finished.
func (a *app) startSearch(ctx context.Context, conn grpc.ClientConnInterface, request *orchestratorv1.StartSearchRequest, folder *searchFolder) (*orchestratorv1.Run, error) {
	runs, earlier := orchestratorv1.NewRunServiceClient(conn), folder.state.RunID
	if earlier != "" {
		found, err := runs.GetRun(ctx, &orchestratorv1.GetRunRequest{RunId: earlier})
		if status.Code(err) == codes.NotFound {
			return nil, usageErrorf("%s holds a search that is on record in another database; use that one, or another --out", folder.path)
		}
		if asksForMore(request, found.GetRun()) {
			folder.goOn()
			earlier = ""
		} else if frozen := (&orchestratorv1.SearchSpec{}); found.GetRun().GetSpec().UnmarshalTo(frozen) == nil {
			// The default may have changed since the search began, as it does between releases.
			model := request.GetSettings().GetModel()
			model.MaxTokens = cmp.Or(model.GetMaxTokens(), frozen.GetSettings().GetModel().GetMaxTokens())
		}
	}
	request.Continues = folder.state.Continues
	request.Options.IdempotencyKey = folder.state.Key
	started, err := orchestratorv1.NewSearchServiceClient(conn).StartSearch(ctx, request)
	if status.Code(err) == codes.AlreadyExists {
		return nil, usageErrorf("%s holds another search: %s. Repeat its settings to resume it, or name another --out", folder.path, rpc.Message(err))
	}
	if err != nil {
		return nil, err
	}
	run, spec := started.GetRun(), &orchestratorv1.SearchSpec{}
	if err := run.GetSpec().UnmarshalTo(spec); err != nil {
		return nil, err
	}
	switch {
	case earlier == "":
		folder.state.RunID = run.GetId()
		if err := folder.saveState(); err != nil {
			// Nobody could collect its results.
			_, _ = runs.CancelRun(ctx, &orchestratorv1.CancelRunRequest{RunId: run.GetId()})
			return nil, err
		}
		a.notef("searching %s as run %d, into %s", run.GetSubject(), run.GetNumber(), folder.path)
	case run.GetState() == corev1.RunState_RUN_STATE_COMPLETED:
		a.notef("the search in %s has finished. To go on, raise --candidates or its budget; for a new one, name another --out", folder.path)
	default:
		a.notef("resuming run %d, into %s", run.GetNumber(), folder.path)
		resume := &orchestratorv1.ResumeRunRequest{RunId: run.GetId()}
		if resume.Budget, err = searchbudget.Left(request.GetOptions().GetBudget(), spec.GetEarlier()); err == nil {
			_, err = runs.ResumeRun(ctx, resume)
		}
	}
	return run, err
}

// asksForMore reports whether a request gives a finished search more candidates, or another budget than the one that ended it.
func asksForMore(request *orchestratorv1.StartSearchRequest, run *orchestratorv1.Run) bool {
	spec, result := &orchestratorv1.SearchSpec{}, &orchestratorv1.SearchResult{}
	if run.GetState() != corev1.RunState_RUN_STATE_COMPLETED || run.GetSpec().UnmarshalTo(spec) != nil || run.GetResult().UnmarshalTo(result) != nil {
		return false
	}
	budget, err := searchbudget.Left(request.GetOptions().GetBudget(), spec.GetEarlier())
	return request.GetSettings().GetCandidates() > spec.GetSettings().GetCandidates() || result.GetOutOfBudget() && err == nil && !proto.Equal(budget, run.GetBudget())
}

// finishSearch follows a search and saves its results, also those of one that stops short.
func (a *app) finishSearch(ctx context.Context, conn grpc.ClientConnInterface, run *orchestratorv1.Run, folder *searchFolder) error {
	stopped, stopErr := a.followSearch(ctx, conn, run)
	if ctx.Err() != nil {
		return status.Errorf(codes.Aborted, "interrupted. Nothing is lost: run the command again, with --out %s", folder.path)
	}
	if stopped == nil {
		return stopErr
	}
	client := orchestratorv1.NewSearchServiceClient(conn)
	search, err := client.GetSearch(ctx, &orchestratorv1.GetSearchRequest{RunId: run.GetId()})
	if err != nil {
		return err
	}
	saved, diff, err := folder.save(ctx, client, search)
	if err != nil {
		return err
	}
	a.noteVerifierFailure(ctx, client, search)
	switch {
	case stopErr != nil:
		if len(saved) > 0 {
			a.notef("the best so far is in %s", folder.path)
		}
		if stopped.GetState() != corev1.RunState_RUN_STATE_CANCELLED {
			a.notef("to go on once the cause is mended, run this command again")
		}
		return stopErr
	case stopped.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM:
		return status.Error(codes.Internal, stopped.GetMessage())
	}
	if err := a.emit(search, func(w io.Writer) { printSearch(w, search, saved, diff) }); err != nil {
		return err
	}
	return verdictError(stopped.GetVerdict())
}

// followSearch shows the best so far until the run stops.
func (a *app) followSearch(ctx context.Context, conn grpc.ClientConnInterface, run *orchestratorv1.Run) (*orchestratorv1.Run, error) {
	spec := &orchestratorv1.SearchSpec{}
	if err := run.GetSpec().UnmarshalTo(spec); err != nil {
		return nil, err
	}
	total, done, best := int(spec.GetSettings().GetCandidates()), 0, "nothing feasible yet"
	progress := a.startProgress("searching")
	defer progress.stop()
	progress.update(0, total, "")
	scores, bestID := map[string]string{}, ""
	return a.follow(ctx, conn, run.GetId(), func(_ string, payload proto.Message) {
		candidate, _ := payload.(*orchestratorv1.SearchCandidate)
		scores[candidate.GetId()] = problemtext.Score(spec.GetProblem().GetJudge(), candidate.GetObservations())
		if means := candidate.GetRepeated().GetValues(); len(means) > 0 {
			scores[candidate.GetId()] = problemtext.Measured(means)
		}
		if candidate.GetMove() != orchestratorv1.SearchMove_SEARCH_MOVE_START {
			done++
		}
		if candidate.GetBestId() != bestID {
			bestID = candidate.GetBestId()
			best = "best " + scores[bestID]
			if progress.terminal {
				fmt.Fprint(a.stderr, "\r\x1b[K")
			}
			a.notef("%d/%d best so far: %s, %s", done, total, bestID, scores[bestID])
		}
		progress.update(done, total, best)
	}, &orchestratorv1.SearchCandidate{})
}

// noteVerifierFailure shows the last failure of the problem's verifier, whose detail is not in the search's summary.
func (a *app) noteVerifierFailure(ctx context.Context, client orchestratorv1.SearchServiceClient, search *orchestratorv1.GetSearchResponse) {
	for _, candidate := range slices.Backward(search.GetCandidates()) {
		if candidate.GetFailureKind() != corev1.FailureKind_FAILURE_KIND_SYSTEM {
			continue
		}
		why := strings.Join(candidate.GetReasons(), "; ")
		found, err := client.GetSearchCandidate(ctx, &orchestratorv1.GetSearchCandidateRequest{RunId: search.GetRun().GetId(), CandidateId: candidate.GetId()})
		if detail := found.GetExecution().GetDetail().GetMessage(); err == nil && detail != "" {
			why = detail
		}
		a.notef("warning: %s has no score: %s", candidate.GetId(), why)
		return
	}
}
