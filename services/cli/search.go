package cli

import (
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
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/internal/rpc"
)

func newSearchCommand(a *app) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "search PROBLEM",
		Short: "Search for a better program, on evidence that Assay recomputes",
		Long: `Has a model draft, improve and debug programs for a problem, which is a folder or one of
"assay problems". The best program, its artifact and its record are written to a folder.

To resume a search that was stopped, run the same command again.`,
		Example: "  assay search knapsack\n  assay search ./my-problem --candidates 100 --policy top-k --max-time 30m --out results",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&out, "out", "", "the `FOLDER` for the results (default: search-PROBLEM)")
	settings, budget := searchFlags(cmd.Flags()), budgetFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request := &orchestratorv1.StartSearchRequest{Options: &orchestratorv1.RunOptions{Budget: budget()}}
		if request.Settings, err = settings(); err != nil {
			return err
		}
		var problem problemOrigin
		if problem.source, problem.folder, err = problemfile.Problem(args[0]); err != nil {
			return err
		}
		request.Problem = problem.source
		folder, err := openSearchFolder(out, problem, request.GetSettings())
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

func searchFlags(flags *pflag.FlagSet) func() (*orchestratorv1.SearchSettings, error) {
	settings := &orchestratorv1.SearchSettings{Model: &generatorv1.ModelOptions{}}
	flags.Int32Var(&settings.Candidates, "candidates", 20, "how many programs to ask for")
	flags.Int32Var(&settings.Drafts, "drafts", 4, "how many of them are written from nothing")
	flags.Int32Var(&settings.Parallel, "parallel", 4, "how many are in the making at once")
	flags.Int32Var(&settings.K, "k", 3, "how many families the top-k policy builds on")
	settings.DebugDepth = flags.Int32("debug-depth", 2, "how many fixes in a row a failing program gets")
	policy := flags.String("policy", "", "what to build on: greedy, top-k or pareto (default: pareto for a Pareto problem, else greedy)")
	seed := flags.Uint32("seed", 0, "the verifier's seed (default: drawn at random)")
	flags.StringVar(&settings.Model.Model, "model", "", "the model (default: LLM_MODEL)")
	flags.Int32Var(&settings.Model.MaxTokens, "max-tokens", 0, "the most tokens in one reply")
	temperature := flags.Float64("temperature", 0, "the model's temperature")
	return func() (*orchestratorv1.SearchSettings, error) {
		for _, name := range []string{"candidates", "drafts", "parallel", "k"} {
			if count, _ := flags.GetInt32(name); count < 1 {
				return nil, usageErrorf("--%s must be at least 1", name)
			}
		}
		if *policy != "" {
			number := judgev1.AnchorPolicy_value["ANCHOR_POLICY_"+strings.ToUpper(strings.ReplaceAll(*policy, "-", "_"))]
			if settings.Policy = judgev1.AnchorPolicy(number); number == 0 {
				return nil, usageErrorf("--policy must be greedy, top-k or pareto, not %q", *policy)
			}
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

// startSearch starts the folder's search, or takes it up again.
func (a *app) startSearch(ctx context.Context, conn grpc.ClientConnInterface, request *orchestratorv1.StartSearchRequest, folder *searchFolder) (*orchestratorv1.Run, error) {
	runs, earlier := orchestratorv1.NewRunServiceClient(conn), folder.state.RunID
	if earlier != "" {
		if _, err := runs.GetRun(ctx, &orchestratorv1.GetRunRequest{RunId: earlier}); status.Code(err) == codes.NotFound {
			return nil, usageErrorf("%s holds a search that is on record in another database; use that one, or another --out", folder.path)
		}
	}
	request.Options.IdempotencyKey = folder.state.Key
	started, err := orchestratorv1.NewSearchServiceClient(conn).StartSearch(ctx, request)
	if status.Code(err) == codes.AlreadyExists {
		return nil, usageErrorf("%s holds another search: %s. Repeat its settings to resume it, or name another --out", folder.path, rpc.Message(err))
	}
	if err != nil {
		return nil, err
	}
	run := started.GetRun()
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
		a.notef("the search in %s has finished; for a new one, name another --out", folder.path)
	default:
		a.notef("resuming run %d, into %s", run.GetNumber(), folder.path)
		_, err = runs.ResumeRun(ctx, &orchestratorv1.ResumeRunRequest{RunId: run.GetId(), Budget: request.GetOptions().GetBudget()})
	}
	return run, err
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
	saved, err := folder.save(ctx, client, search)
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
	if err := a.emit(search, func(w io.Writer) { printSearch(w, search, saved) }); err != nil {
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
		if done++; candidate.GetBestId() != bestID {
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
