package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

type evalCommand struct {
	*app
	dataset     datasetFlags
	out, file   string
	dryRun      bool
	withoutLost *bool
	modes       []string
	settings    *orchestratorv1.EvalSettings
	pacing      *generatorv1.Pacing
	roles       *roleChoices
	budget      func() *orchestratorv1.Budget
}

func newEvalCommand(a *app) *cobra.Command {
	c := &evalCommand{app: a, settings: &orchestratorv1.EvalSettings{}, pacing: &generatorv1.Pacing{}}
	cmd := &cobra.Command{
		Use:   "eval --dataset D --out DIR",
		Short: "Run a resumable experiment, and report it with intervals",
		Long: `Run every task in every mode, and write metrics, samples and an HTML report to --out.
The same command resumes an experiment that was interrupted, or that a system failure stopped.
Hidden results reach no prompt and no decision unless you pass --unsealed.`,
		Example: `  assay eval --dataset humaneval --task-limit 25 --trials 3 --out results
  assay eval --config experiment.yaml --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), cmd.Flags()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.dataset.name, "dataset", "humaneval", "a data set's name, file or folder")
	c.dataset.register(flags)
	flags.StringVar(&c.out, "out", "", "the `folder` for the results")
	flags.StringVar(&c.file, "config", "", "a YAML or JSON `file` whose keys are these flags; flags win over it")
	flags.BoolVar(&c.dryRun, "dry-run", false, "state the number of model calls, and make none")
	flags.StringSliceVar(&c.modes, "modes", nil, "the `flows`: baseline, verified, reviewed (default baseline,verified)")
	flags.StringSliceVar(&c.settings.Models, "models", nil, "the `models` to compare (default LLM_MODEL)")
	flags.StringSliceVar(&c.settings.TaskIds, "tasks", nil, "only the tasks with these `ids`")
	flags.Int32Var(&c.settings.TaskLimit, "task-limit", 0, "only the first `N` tasks")
	flags.Int32Var(&c.settings.Trials, "trials", 1, "how often to try each task in each mode")
	flags.Int32SliceVar(&c.settings.K, "k", nil, "the values of `k` for pass@k (default 1 and the number of trials)")
	flags.Uint32Var(&c.settings.Seed, "seed", 0, "seeds the model's sampling and the bootstrap")
	flags.BoolVar(&c.settings.Unsealed, "unsealed", false, "let repair know that the hidden tests failed; its figures are labelled")
	flags.Int32Var(&c.settings.Concurrency, "concurrency", 4, "how many trials run side by side")
	flags.Int32Var(&c.pacing.RequestsPerMinute, "requests-per-minute", 0, "pace model calls (default LLM_REQUESTS_PER_MINUTE)")
	flags.Int32Var(&c.pacing.TokensPerMinute, "tokens-per-minute", 0, "pace tokens (default LLM_TOKENS_PER_MINUTE)")
	c.settings.Solve = solveFlags(flags)
	c.roles, c.budget = coderFlags(flags), budgetFlags(flags)
	c.withoutLost = withoutLostFlag(flags)
	c.roles.reviewFlags(flags)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "model" || name == "mode" {
			name += "s"
		}
		return pflag.NormalizedName(name)
	})
	return cmd
}

func (c *evalCommand) run(ctx context.Context, flags *pflag.FlagSet) error {
	if err := c.complete(flags); err != nil {
		return err
	}
	pacing := c.pace()
	reviewed, overrides, err := c.applyRoles(c.roles, c.settings.GetSolve())
	if err != nil {
		return err
	}
	c.settings.Review = reviewed
	maps.Copy(overrides, pacing)
	conn, err := c.connect(overrides)
	if err != nil {
		return err
	}
	source, err := c.dataset.source(ctx, c.app, conn)
	if err != nil {
		return err
	}
	client := orchestratorv1.NewEvalServiceClient(conn)
	plan, err := client.PlanEval(ctx, &orchestratorv1.PlanEvalRequest{Dataset: source, Settings: c.settings})
	if err != nil {
		return err
	}
	if c.dryRun {
		return c.emit(plan, func(w io.Writer) { writePlan(w, plan) })
	}
	folder, err := openResults(c.out, plan.GetSpec())
	if err != nil {
		return err
	}
	run, err := c.begin(ctx, conn, folder, &orchestratorv1.StartEvalRequest{Dataset: source})
	if err != nil {
		return err
	}
	if run, err = c.await(ctx, conn, run, int(plan.GetTrialCount())); err != nil {
		return err
	}
	files, err := client.GetEvalFiles(ctx, &orchestratorv1.GetEvalFilesRequest{RunId: run.GetId()})
	if err != nil {
		return err
	}
	if err := folder.write(files.GetFiles()...); err != nil {
		return err
	}
	return c.emit(run, func(w io.Writer) {
		writeRun(w, run)
		fmt.Fprintf(w, "Results are in %s: open report.html.\n", c.out)
	})
}

// complete reads the settings file, and checks what no single flag can.
func (c *evalCommand) complete(flags *pflag.FlagSet) error {
	if c.file != "" {
		if err := setFlagsFromFile(flags, c.file); err != nil {
			return err
		}
	}
	switch {
	case c.out == "" && !c.dryRun:
		return usageErrorf("--out must name a folder for the results")
	case c.settings.GetTrials() < 1:
		return usageErrorf("--trials must be at least 1")
	case flags.Changed("task-limit") && c.settings.GetTaskLimit() < 1:
		return usageErrorf("--task-limit must be at least 1")
	}
	for _, name := range c.modes {
		at := slices.IndexFunc(allModes(), func(mode orchestratorv1.Mode) bool { return strings.EqualFold(word(mode), strings.TrimSpace(name)) })
		if at < 0 {
			return usageErrorf("--modes has %q, but the modes are baseline, verified and reviewed", name)
		}
		c.settings.Modes = append(c.settings.Modes, allModes()[at])
	}
	return nil
}

// pace returns pacing as settings of this process, so that a resumed experiment can change it.
// A server's experiment carries its pacing instead.
func (c *evalCommand) pace() config.Values {
	if c.server != "" {
		c.settings.Solve.Model.Pacing = c.pacing
		return nil
	}
	values := config.Values{}
	if limit := c.pacing.GetRequestsPerMinute(); limit != 0 {
		values["LLM_REQUESTS_PER_MINUTE"] = strconv.Itoa(int(limit))
	}
	if limit := c.pacing.GetTokensPerMinute(); limit != 0 {
		values["LLM_TOKENS_PER_MINUTE"] = strconv.Itoa(int(limit))
	}
	return values
}

// begin starts the folder's experiment, or resumes it.
func (c *evalCommand) begin(ctx context.Context, conn grpc.ClientConnInterface, folder *results, request *orchestratorv1.StartEvalRequest) (*orchestratorv1.Run, error) {
	if folder.RunID == "" {
		// The key is on disk already, so a kill between here and the save loses no run.
		request.Settings = folder.spec.GetSettings()
		request.Options = &orchestratorv1.RunOptions{IdempotencyKey: folder.Key, Budget: c.budget(), FinishWithoutLost: *c.withoutLost}
		started, err := orchestratorv1.NewEvalServiceClient(conn).StartEval(ctx, request)
		if err != nil {
			return nil, err
		}
		folder.RunID = started.GetRun().GetId()
		if err := folder.save(); err != nil || !folder.existed {
			return started.GetRun(), err
		}
	}
	resumed, err := orchestratorv1.NewRunServiceClient(conn).ResumeRun(ctx, &orchestratorv1.ResumeRunRequest{
		RunId: folder.RunID, Budget: c.budget(), FinishWithoutLost: *c.withoutLost,
	})
	if status.Code(err) == codes.NotFound {
		return nil, usageErrorf("%s belongs to run %s, which this database does not have: use the ASSAY_HOME, database or server that it was started with, or another --out", c.out, folder.RunID)
	}
	if err == nil && resumed.GetRun().GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		c.notef("Resuming run %d.", resumed.GetRun().GetNumber())
	}
	return resumed.GetRun(), err
}

func (c *evalCommand) await(ctx context.Context, conn grpc.ClientConnInterface, run *orchestratorv1.Run, total int) (*orchestratorv1.Run, error) {
	progress := c.startProgress("trials")
	defer progress.stop()
	before, err := orchestratorv1.NewEvalServiceClient(conn).GetEval(ctx, &orchestratorv1.GetEvalRequest{RunId: run.GetId()})
	if err != nil {
		return nil, err
	}
	// The record is replayed from its start, and trials that were done must not count towards the rate.
	resumedAt, done, passed := len(before.GetTrials()), 0, 0
	progress.update(resumedAt, total, "")
	run, err = c.follow(ctx, conn, run.GetId(), func(_ string, payload proto.Message) {
		if done++; payload.(*orchestratorv1.TrialScored).GetTrial().GetSuccess() {
			passed++
		}
		if done >= resumedAt {
			progress.update(done, total, fmt.Sprintf("%d passed", passed))
		}
	}, &orchestratorv1.TrialScored{})
	if status.Code(err) == codes.Aborted && run.GetState() != corev1.RunState_RUN_STATE_CANCELLED {
		err = status.Errorf(codes.Aborted, "%s\n%d of %d trials are on record. Running this command again also resumes, and writes the results.", rpc.Message(err), done, total)
	}
	return run, err
}
