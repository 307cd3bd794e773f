package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/cli/internal/predictions"
	"github.com/assay/assay/services/cli/internal/projectfiles"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

// sweBenchFlags are the flags of `score` for predictions of SWE-bench.
type sweBenchFlags struct {
	repos, python string
	images        bool
}

func (s *sweBenchFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.repos, "repos", "", "for SWE-bench: a `DIR` of git clones, each named OWNER__NAME")
	flags.BoolVar(&s.images, "images", false, "for SWE-bench: run in its published Docker images, with no clones")
	flags.StringVar(&s.python, "python", "", "for SWE-bench: build and test the clones with the Python at `PATH`")
}

// isSweBench reports whether the flags are those for SWE-bench.
func (f scoreFlags) isSweBench() bool {
	return f.sweBench != sweBenchFlags{} || f.dataset.format == "swe-bench" || strings.HasPrefix(strings.ToLower(filepath.Base(f.dataset.name)), "swe-bench")
}

// instanceScoring is a call of `score` on predictions of SWE-bench.
type instanceScoring struct {
	conn    grpc.ClientConnInterface
	flags   sweBenchFlags
	request *orchestratorv1.ScoreRequest
}

func (a *app) scoreSweBench(ctx context.Context, flags *pflag.FlagSet, name string, request *orchestratorv1.ScoreRequest, given scoreFlags) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"k", "extract", "select", "generated-tests", "seed", "start-date", "end-date", "skip-bad-rows"}, flag.Name) {
			err = usageErrorf("--%s does not apply to SWE-bench", flag.Name)
		}
	})
	if (given.sweBench.repos != "") == given.sweBench.images {
		err = usageErrorf("SWE-bench needs one of --repos DIR, a folder of clones named OWNER__NAME, and --images")
	} else if !flags.Changed("dataset") {
		err = usageErrorf("name the instances with --dataset: swe-bench-lite, swe-bench-verified or a file")
	}
	if err != nil {
		return err
	}
	rows, err := predictions.Read(name)
	if err != nil {
		return err
	}
	s := instanceScoring{conn: a.api(nil), flags: given.sweBench, request: request}
	instances, err := s.instances(ctx, given.dataset.name, rows)
	if err != nil {
		return err
	}
	out, err := createResultsFile(given.out)
	if err != nil {
		return err
	}
	progress := a.startProgress("scoring")
	var done atomic.Int32
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(int(given.workers), runtime.GOMAXPROCS(0)))
	for _, row := range rows {
		group.Go(func() error {
			defer func() { progress.update(int(done.Add(1)), len(rows), row.InstanceID) }()
			return s.score(running, row, instances[row.InstanceID])
		})
	}
	err = group.Wait()
	if progress.stop(); err != nil {
		out.abandon()
		return err
	}
	return a.reportSweBench(rows, len(instances), out)
}

// instances reads the data set, and refuses before any work a prediction that can't be scored.
func (s instanceScoring) instances(ctx context.Context, dataset string, rows []*predictions.Prediction) (map[string]*verifierv1.SweBenchInstance, error) {
	source := &verifierv1.ReadInstancesRequest{Name: dataset, Images: s.flags.images}
	if _, err := os.Stat(dataset); err == nil && dataset != "swe-bench-lite" && dataset != "swe-bench-verified" {
		if source.Files, err = userfile.ReadTree(dataset); err != nil {
			return nil, err
		}
	}
	listed, err := orchestratorv1.NewProjectServiceClient(s.conn).ListInstances(ctx, &orchestratorv1.ListInstancesRequest{Dataset: source})
	if err != nil {
		return nil, err
	}
	instances := map[string]*verifierv1.SweBenchInstance{}
	for _, instance := range listed.GetInstances() {
		instances[instance.GetInstanceId()] = instance
	}
	for _, row := range rows {
		instance := instances[row.InstanceID]
		if instance == nil {
			return nil, row.Errorf("%s has no instance %.200q", dataset, row.InstanceID)
		}
		if _, err := os.Stat(s.clone(instance)); err != nil && !s.flags.images {
			return nil, usageErrorf("%s needs a clone: git clone https://github.com/%s %s", row.InstanceID, instance.GetRepo(), s.clone(instance))
		}
	}
	return instances, nil
}

func (s instanceScoring) clone(instance *verifierv1.SweBenchInstance) string {
	return filepath.Join(s.flags.repos, strings.Replace(instance.GetRepo(), "/", "__", 1))
}

// score puts a prediction's result in its row. A failure that is this instance's alone lets the others go on.
func (s instanceScoring) score(ctx context.Context, row *predictions.Prediction, instance *verifierv1.SweBenchInstance) (err error) {
	settings := proto.CloneOf(instance.GetSettings())
	settings.Requirements, settings.Limits, settings.Python = append(settings.Requirements, s.request.GetRequirements()...), s.request.GetLimits(), s.flags.python
	request := &orchestratorv1.CheckProjectRequest{
		Project: &orchestratorv1.ProjectSource{Settings: settings}, Patch: &orchestratorv1.PatchSource{Diff: []byte(row.Patch)},
		Instance: instance, Assurance: s.request.GetAssurance(),
	}
	if !s.flags.images {
		request.Project, _, err = projectfiles.Order{Place: s.clone(instance), Base: instance.GetBaseCommit(), Settings: settings}.Upload(ctx, s.conn)
	}
	if err == nil {
		row.Result, err = projectfiles.Check(ctx, s.conn, request, func(*orchestratorv1.CheckProjectResponse) {})
	}
	if row.Failure = err; err != nil && (ctx.Err() != nil || request.GetAssurance() == outcome.Separate) {
		return err
	}
	return nil
}

// sweBenchSummary has the names of SWE-bench's own report where that has one.
type sweBenchSummary struct {
	Total          int               `json:"total_instances"`
	Submitted      int               `json:"submitted_instances"`
	Resolved       int               `json:"resolved_instances"`
	Unresolved     int               `json:"unresolved_instances"`
	ResolvedIDs    []string          `json:"resolved_ids"`
	UnresolvedIDs  []string          `json:"unresolved_ids"`
	BrokenTasks    map[string]string `json:"broken_tasks"`
	SystemFailures map[string]string `json:"system_failures"`
	Assurance      string            `json:"assurance"`
}

func (a *app) reportSweBench(rows []*predictions.Prediction, total int, out *resultsFile) (err error) {
	summary := sweBenchSummary{
		Total: total, Submitted: len(rows), ResolvedIDs: []string{}, UnresolvedIDs: []string{},
		BrokenTasks: map[string]string{}, SystemFailures: map[string]string{}, Assurance: outcome.Guarded,
	}
	for _, row := range rows {
		switch fault := row.Result.GetResult().GetTaskFault(); {
		case row.Failure != nil:
			summary.SystemFailures[row.InstanceID] = rpc.Message(row.Failure)
		case fault != "":
			summary.BrokenTasks[row.InstanceID] = fault
		case row.Result.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
			summary.ResolvedIDs = append(summary.ResolvedIDs, row.InstanceID)
		default:
			summary.UnresolvedIDs = append(summary.UnresolvedIDs, row.InstanceID)
		}
		if out != nil {
			err = cmp.Or(err, json.NewEncoder(out).Encode(row.Scored()))
		}
	}
	summary.Resolved, summary.Unresolved = len(summary.ResolvedIDs), len(summary.UnresolvedIDs)
	err = errors.Join(err, out.finish(), a.emit(summary, func(w io.Writer) {
		for _, row := range rows {
			fmt.Fprintf(w, "%-40s %s\n", safeLine(row.InstanceID, 100), safeLine(row.Sentence(), 300))
		}
		fmt.Fprintf(w, "\nresolved %d of %d (guarded), from %d predictions for %d instances\n", summary.Resolved, summary.Resolved+summary.Unresolved, len(rows), total)
		if n := len(summary.BrokenTasks); n > 0 {
			fmt.Fprintf(w, "not counted: %d, whose reference patch does not resolve them here\n", n)
		}
	}))
	if n := len(summary.SystemFailures); n > 0 && err == nil {
		return status.Errorf(codes.Internal, "%d of %d predictions met a system failure, and have no verdict", n, len(rows))
	}
	return err
}
