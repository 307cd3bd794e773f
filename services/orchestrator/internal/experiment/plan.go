package experiment

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/review"
)

const (
	defaultConcurrency = 4
	maxTrials          = 200_000
)

// PlanEval implements EvalService.
func (s *Server) PlanEval(ctx context.Context, request *orchestratorv1.PlanEvalRequest) (*orchestratorv1.PlanEvalResponse, error) {
	spec, err := s.freeze(ctx, request.GetDataset(), request.GetSettings())
	if err != nil {
		return nil, err
	}
	settings := spec.GetSettings()
	plan := &orchestratorv1.PlanEvalResponse{Spec: spec, TrialCount: int32(trialCount(settings))}
	each := plan.GetTrialCount() / int32(len(settings.GetModes()))
	for _, mode := range settings.GetModes() {
		least, most := calls(mode, settings)
		plan.MinCalls += each * least
		plan.MaxCalls += each * most
	}
	return plan, nil
}

func trialCount(settings *orchestratorv1.EvalSettings) int {
	return len(settings.GetModels()) * len(settings.GetTaskIds()) * int(settings.GetTrials()) * len(settings.GetModes())
}

// calls returns how many model calls one trial makes.
func calls(mode orchestratorv1.Mode, settings *orchestratorv1.EvalSettings) (least, most int32) {
	solve := settings.GetSolve()
	writing := 1 + solve.GetToolCalls()
	switch mode {
	case orchestratorv1.Mode_MODE_BASELINE:
		return 1, writing
	case orchestratorv1.Mode_MODE_REVIEWED:
		if settings.GetReview().GetNoRevision() {
			return 1, writing + 1
		}
		return 1, writing + 2
	default:
		tests := min(solve.GetGeneratedTests(), 1)
		return tests + solve.GetCandidates(), tests + solve.GetCandidates()*writing + solve.GetMaxRepairs()
	}
}

// freeze fills in every default and names every task, so that equal experiments have equal specs.
func (s *Server) freeze(ctx context.Context, source *verifierv1.DatasetSource, asked *orchestratorv1.EvalSettings) (*orchestratorv1.EvalSpec, error) {
	source = userfile.InLanguage(source, asked.GetSolve().GetLanguage())
	imported, err := s.engine.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: source, TaskIds: asked.GetTaskIds()})
	if err != nil {
		return nil, err
	}
	checked := map[string]bool{}
	for _, task := range imported.GetTasks() {
		if name := task.GetLanguage(); !checked[name] {
			if _, err := contest.NeedLanguage(ctx, s.engine.Verifier, name); err != nil {
				return nil, err
			}
			checked[name] = true
		}
	}
	settings := &orchestratorv1.EvalSettings{}
	proto.Merge(settings, asked)
	settings.TaskIds, settings.TaskLimit = nil, 0
	for _, task := range imported.GetTasks() {
		if limit := int(asked.GetTaskLimit()); limit == 0 || len(settings.TaskIds) < limit {
			settings.TaskIds = append(settings.TaskIds, task.GetId())
		}
	}
	if len(settings.GetModes()) == 0 {
		settings.Modes = []orchestratorv1.Mode{orchestratorv1.Mode_MODE_BASELINE, orchestratorv1.Mode_MODE_VERIFIED}
	}
	slices.Sort(settings.Modes)
	settings.Trials = cmp.Or(settings.GetTrials(), 1)
	settings.Concurrency = cmp.Or(settings.GetConcurrency(), defaultConcurrency)
	if len(settings.GetK()) == 0 {
		settings.K = []int32{1, settings.GetTrials()}
	}
	settings.K = slices.Compact(slices.Sorted(slices.Values(settings.GetK())))
	settings.Solve = s.defaults.Fill(settings.GetSolve())
	settings.Solve.Sealed = !settings.GetUnsealed()
	if err := s.freezeModels(ctx, settings); err != nil {
		return nil, err
	}
	switch count := trialCount(settings); {
	case count == 0:
		return nil, status.Errorf(codes.InvalidArgument, "the data set %s has no tasks", imported.GetDataset().GetName())
	case count > maxTrials:
		return nil, status.Errorf(codes.InvalidArgument, "the experiment has %d trials, and the limit is %d: split it by model or by task", count, maxTrials)
	}
	return &orchestratorv1.EvalSpec{Dataset: imported.GetDataset(), Settings: settings}, nil
}

func (s *Server) freezeModels(ctx context.Context, settings *orchestratorv1.EvalSettings) error {
	options := cmp.Or(settings.GetSolve().GetModel(), &generatorv1.ModelOptions{})
	if options.GetExternal() && len(settings.GetModels()) > 1 {
		return status.Error(codes.InvalidArgument, "the external coder is one command, so it can't be run as several models")
	}
	if len(settings.GetModels()) > 0 {
		options.Model = settings.GetModels()[0]
	}
	coder, err := contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, options)
	if err != nil {
		return err
	}
	if len(settings.GetModels()) <= 1 {
		settings.Models = []string{coder.GetModel()}
	}
	asked := cmp.Or(settings.GetReview(), &orchestratorv1.ReviewedSettings{})
	if settings.Review = nil; slices.Contains(settings.GetModes(), orchestratorv1.Mode_MODE_REVIEWED) {
		asked.Model = coder
		if settings.Review, err = review.Freeze(ctx, s.engine, asked); err != nil {
			return err
		}
		settings.Review.Model, settings.Review.ToolCalls, settings.Review.Limits = nil, 0, nil
		settings.Review.Assurance, settings.Review.Requirements = "", nil
	}
	coder.Model, coder.Seed = "", nil
	settings.Solve.Model = coder
	return nil
}
