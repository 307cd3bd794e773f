package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/report"
)

// Server implements EvalService.
type Server struct {
	orchestratorv1.UnimplementedEvalServiceServer
	engine   *engine.Engine
	defaults contest.Defaults
}

// New defines the experiment's flow on e, and returns its server.
func New(e *engine.Engine, defaults contest.Defaults) *Server {
	engine.Define(e, work)
	return &Server{engine: e, defaults: defaults}
}

// StartEval implements EvalService.
func (s *Server) StartEval(ctx context.Context, request *orchestratorv1.StartEvalRequest) (*orchestratorv1.StartEvalResponse, error) {
	spec, err := s.freeze(ctx, request.GetDataset(), request.GetSettings())
	if err != nil {
		return nil, err
	}
	run, err := s.engine.Start(ctx, engine.Submission{
		Kind:     "eval",
		Subject:  fmt.Sprintf("%s on %s", strings.Join(spec.GetSettings().GetModels(), ", "), spec.GetDataset().GetName()),
		Spec:     spec,
		Options:  request.GetOptions(),
		OwnTests: len(request.GetDataset().GetFiles()) > 0,
	})
	return &orchestratorv1.StartEvalResponse{Run: run}, err
}

// GetEval implements EvalService.
func (s *Server) GetEval(ctx context.Context, request *orchestratorv1.GetEvalRequest) (*orchestratorv1.GetEvalResponse, error) {
	x, err := s.read(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	var trials []*judgev1.Trial
	for _, scored := range x.Trials {
		scored.Code = ""
		trials = append(trials, scored.GetTrial())
	}
	if x.Metrics == nil && len(trials) > 0 {
		if x.Metrics, err = s.engine.Judge.Summarize(ctx, SummarizeRequest(x.Spec.GetSettings(), trials, x.Rules)); err != nil {
			return nil, err
		}
	}
	response := &orchestratorv1.GetEvalResponse{Run: x.Run, Trials: x.Trials, TrialCount: int32(trialCount(x.Spec.GetSettings())), Metrics: x.Metrics}
	if x.Metrics != nil && x.Run.GetResult() == nil {
		partial := fmt.Sprintf("Not a result: these figures are of the %d of %d trials that have an outcome so far.", len(trials), response.GetTrialCount())
		x.Metrics.Notices = slices.Insert(x.Metrics.GetNotices(), 0, partial)
	}
	response.Notices = x.Metrics.GetNotices()
	return response, nil
}

// GetEvalFiles implements EvalService.
func (s *Server) GetEvalFiles(ctx context.Context, request *orchestratorv1.GetEvalFilesRequest) (*orchestratorv1.GetEvalFilesResponse, error) {
	x, err := s.read(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	if x.Metrics == nil {
		return nil, status.Errorf(codes.FailedPrecondition, "experiment %s has not completed", x.Run.GetId())
	}
	x.Run.Withheld = false // The files are the same for every caller.
	files, err := report.Files(x)
	return &orchestratorv1.GetEvalFilesResponse{Files: files}, err
}

// read returns an experiment as it stands. It has metrics only once it has completed.
func (s *Server) read(ctx context.Context, id string) (report.Experiment, error) {
	x := report.Experiment{Spec: &orchestratorv1.EvalSpec{}}
	var err error
	if x.Run, err = s.engine.Get(ctx, id); err != nil {
		return x, err
	}
	if x.Run.GetSpec().UnmarshalTo(x.Spec) != nil {
		return x, status.Errorf(codes.InvalidArgument, "run %s is a %s run, not an experiment", id, x.Run.GetKind())
	}
	if result := (&orchestratorv1.EvalResult{}); x.Run.GetResult().UnmarshalTo(result) == nil {
		x.Metrics = result.GetMetrics()
	}
	byKey := map[string]*orchestratorv1.TrialScored{}
	err = cmp.Or(
		engine.Each(ctx, s.engine, x.Run.GetId(), func(created *orchestratorv1.RunCreated) { x.Rules = engine.RulesOf(created) }),
		engine.Each(ctx, s.engine, x.Run.GetId(), func(scored *orchestratorv1.TrialScored) { byKey[trialKey(scored.GetTrial())] = scored }))
	for _, slot := range slots(x.Spec.GetSettings()) {
		if scored := byKey[slot.key()]; scored != nil {
			x.Trials = append(x.Trials, scored)
		}
	}
	return x, err
}
