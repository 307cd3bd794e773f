package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	maxScoreWorkers    = 1024
	largeFileGCPercent = 40
	packFrom           = 8 << 20
)

// scoreFlags are the flags of `score` that are not fields of its request as they stand.
type scoreFlags struct {
	dataset             datasetFlags
	sweBench            sweBenchFlags
	out, generatedTests string
	workers             int32
}

func newScoreCommand(a *app) *cobra.Command {
	var given scoreFlags
	request := &orchestratorv1.ScoreRequest{}
	command := &cobra.Command{
		Use:   "score SAMPLES",
		Short: "Verify a file of samples and estimate pass@k; needs no model",
		Long: `Runs each sample against its task's hidden tests. SAMPLES holds JSON objects, each with a
"task_id" and either a "completion" (as for openai/human-eval) or a "solution" (as for EvalPlus), or is
in LiveCodeBench's layout. If it stops short, the same command goes on from there.`,
		Example: `  assay score samples.jsonl --out results.jsonl
  assay score replies.jsonl.gz --dataset mbpp+ --extract
  assay score samples.jsonl --select confidence --generated-tests tests.jsonl
  assay score predictions.jsonl --dataset swe-bench-lite --repos clones`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("workers") && (given.workers < 1 || given.workers > maxScoreWorkers) {
				return usageErrorf("--workers must be from 1 to %d", maxScoreWorkers)
			}
			if given.isSweBench() {
				return a.scoreSweBench(cmd.Context(), cmd.Flags(), args[0], request, given)
			}
			if err := readScore(request, args[0], given); err != nil {
				return err
			}
			return a.score(cmd.Context(), request, given)
		},
	}
	flags := command.Flags()
	flags.StringVar(&given.dataset.name, "dataset", "humaneval", "the tasks: a data set's `NAME`, a file or folder, or hf://datasets/OWNER/NAME/PATH")
	given.dataset.register(flags)
	given.sweBench.register(flags)
	flags.BoolVar(&request.Restart, "restart", false, "start again, where the same command stopped short and could go on")
	flags.StringVar(&given.out, "out", "", "write each sample with its result to `FILE`, in input order")
	flags.Int32SliceVar(&request.K, "k", nil, "the `K,…` of pass@k (default: those of 1,10,100 that there are samples for)")
	flags.Int32Var(&given.workers, "workers", 0, "run `N` samples side by side (default: one for each core)")
	flags.BoolVar(&request.Extract, "extract", false, "the samples are raw replies: extract their code")
	choiceFlag(flags, &request.Select, "select", "select one sample of each task by a `RULE`",
		judgev1.Rule_RULE_EXAMPLES, judgev1.Rule_RULE_AGREEMENT, judgev1.Rule_RULE_OUTPUTS, judgev1.Rule_RULE_CONFIDENCE)
	flags.StringVar(&given.generatedTests, "generated-tests", "", "a `FILE` of model-written tests, for --select")
	flags.Uint32Var(&request.Seed, "seed", 0, "the seed of Python's random module, and of the intervals")
	cellFlags(flags, &request.Assurance, &request.Requirements)
	request.Limits = limitFlags(flags, "each sample")
	return command
}

func readScore(request *orchestratorv1.ScoreRequest, samples string, given scoreFlags) (err error) {
	if slices.ContainsFunc(request.GetK(), func(k int32) bool { return k < 1 }) {
		return usageErrorf("--k takes whole numbers from 1, such as 1,10")
	}
	request.SummaryOnly = given.out == ""
	if request.Samples, err = readPacked(samples); err != nil {
		return err
	}
	if given.generatedTests != "" {
		if request.GeneratedTests, err = userfile.Read(given.generatedTests); err != nil {
			return err
		}
	}
	return nil
}

// readPacked reads a file for upload, and gzips a large one as it does: every hop copies a request.
func readPacked(name string) (*corev1.File, error) {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() < packFrom || info.Size() > userfile.MaxTextBytes || slices.Contains([]string{".gz", ".parquet"}, strings.ToLower(filepath.Ext(name))) {
		return userfile.Read(name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // Only an unknown level fails.
	_, err = io.Copy(packer, file)
	err = errors.Join(err, packer.Close())
	return &corev1.File{Path: filepath.Base(name), Content: packed.Bytes()}, err
}

func (a *app) score(ctx context.Context, request *orchestratorv1.ScoreRequest, given scoreFlags) error {
	if len(request.GetSamples().GetContent()) >= packFrom {
		// Most of the heap is then bytes, which cost the collector nothing to keep and much memory to double.
		defer debug.SetGCPercent(debug.SetGCPercent(largeFileGCPercent))
	}
	if !signal.Ignored(syscall.SIGHUP) {
		// A closed terminal then pauses the run, as an interrupt does.
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	out, err := createResultsFile(given.out)
	if err != nil {
		return err
	}
	last, err := a.streamScore(ctx, request, given, out)
	if err != nil {
		if kept := out.abandon(); kept != "" {
			a.notef("the first %d results are in %s, and the same command goes on from there", out.rows, kept)
		}
		return err
	}
	if last.GetKept() > 0 {
		a.notef("went on with run %d, which had the results of %d samples", last.GetRun().GetNumber(), last.GetKept())
	}
	if err := errors.Join(out.finish(), a.printScore(last)); err != nil {
		return err
	}
	if n := last.GetSummary().GetSystemFailures(); n > 0 {
		return status.Errorf(codes.Internal, "%d of %d samples met a system failure, and have no verdict", n, last.GetTotal())
	}
	return nil
}

// streamScore returns the stream's last message.
func (a *app) streamScore(ctx context.Context, request *orchestratorv1.ScoreRequest, given scoreFlags, out *resultsFile) (*orchestratorv1.ScoreResponse, error) {
	var overrides config.Values
	workers := given.workers
	if request.Workers = workers; workers > 0 && a.server == "" {
		// Here the sandbox keeps to the number, so a second sample can wait ready for each of its slots.
		overrides, request.Workers = config.Values{"ASSAY_SANDBOX_SLOTS": strconv.Itoa(int(workers))}, 2*workers
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn := a.api(overrides)
	var err error
	if request.Dataset, err = given.dataset.source(ctx, a, conn); err != nil {
		return nil, err
	}
	progress := a.startProgress("scoring")
	defer progress.stop()
	stream, err := orchestratorv1.NewScoreServiceClient(conn).Score(ctx, request)
	if err != nil {
		return nil, err
	}
	request.Reset() // The files are on their way, and may be large.
	for {
		response, err := stream.Recv()
		if err != nil || response.GetSummary() != nil {
			return response, err
		}
		progress.update(int(response.GetDone()), int(response.GetTotal()), "")
		if err := out.writeResults(response.GetResults()); err != nil {
			return nil, err
		}
	}
}
