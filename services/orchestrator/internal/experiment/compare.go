package experiment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// samplesMode stands for the mode of a score's samples, which no flow of Assay's wrote.
const samplesMode = "samples"

// side is one of two runs that are compared.
type side struct {
	run     *orchestratorv1.Run
	dataset *verifierv1.Dataset
	trials  []*judgev1.Trial
	// refs holds the hash of each task, by its id.
	refs    map[string]string
	notices []string
}

// CompareRuns implements EvalService.
func (s *Server) CompareRuns(ctx context.Context, request *orchestratorv1.CompareRunsRequest) (*orchestratorv1.CompareRunsResponse, error) {
	ours, err := s.side(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	theirs, err := s.side(ctx, request.GetReferenceRunId())
	if err != nil {
		return nil, err
	}
	if ours.run.GetId() == theirs.run.GetId() {
		return nil, status.Errorf(codes.InvalidArgument, "both are run %d: name two different runs", ours.run.GetNumber())
	}
	// A task's hash covers its data set's name, which the same tasks may go by another of.
	shared := maps.Clone(ours.refs)
	maps.DeleteFunc(shared, func(id, ref string) bool {
		return theirs.refs[id] == "" || theirs.refs[id] != ref && ours.dataset.GetHash() != theirs.dataset.GetHash()
	})
	if len(shared) == 0 {
		return nil, status.Errorf(codes.FailedPrecondition, "run %d, on %s, and run %d, on %s, have no task in common with the same tests",
			ours.run.GetNumber(), ours.dataset.GetName(), theirs.run.GetNumber(), theirs.dataset.GetName())
	}
	compared, err := s.engine.Judge.CompareTrials(ctx, &judgev1.CompareTrialsRequest{Trials: ours.on(shared), ReferenceTrials: theirs.on(shared)})
	if err != nil {
		return nil, err
	}
	metrics := compared.GetSummary()
	for _, each := range []*side{ours, theirs} {
		if len(each.refs) > len(shared) {
			metrics.Notices = append(metrics.Notices, fmt.Sprintf("Only %d of the %d tasks of run %d are in both runs, and compared.", len(shared), len(each.refs), each.run.GetNumber()))
		}
		metrics.Notices = append(metrics.Notices, each.notices...)
		each.run.Spec, each.run.Result = nil, nil
	}
	return &orchestratorv1.CompareRunsResponse{Run: ours.run, ReferenceRun: theirs.run, Metrics: metrics}, nil
}

// on returns the trials of some tasks, with the run's number before each model's name.
func (s *side) on(tasks map[string]string) []*judgev1.Trial {
	trials := slices.DeleteFunc(s.trials, func(t *judgev1.Trial) bool { return tasks[t.GetTaskId()] == "" })
	for _, trial := range trials {
		trial.Model = fmt.Sprintf("run %d (%s)", s.run.GetNumber(), trial.GetModel())
	}
	return trials
}

func (s *Server) side(ctx context.Context, id string) (*side, error) {
	run, err := s.engine.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	one := &side{run: run, refs: map[string]string{}}
	spec, _ := run.GetSpec().UnmarshalNew()
	switch spec := spec.(type) {
	case *orchestratorv1.EvalSpec:
		err = s.readExperiment(ctx, one, spec)
	case *orchestratorv1.ScoreSpec:
		err = s.readScore(ctx, one, spec)
	default:
		err = status.Errorf(codes.InvalidArgument, "only experiments and scores can be compared, and run %d is of the kind %s", run.GetNumber(), run.GetKind())
	}
	if err == nil && run.GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		err = status.Errorf(codes.FailedPrecondition, "run %d has not completed", run.GetNumber())
	}
	return one, err
}

func (s *Server) readExperiment(ctx context.Context, into *side, spec *orchestratorv1.EvalSpec) error {
	into.dataset = spec.GetDataset()
	x, err := s.read(ctx, into.run.GetId())
	if err != nil {
		return err
	}
	for _, scored := range x.Trials {
		if x.Rules == rules.First {
			// Its times are on another clock, and its costs are zero where they are not known.
			scored.Trial.Spend = nil
		}
		into.trials = append(into.trials, scored.GetTrial())
	}
	tasks, err := tasksOf(ctx, s.engine.Clients, spec)
	for id, task := range tasks {
		into.refs[id] = task.GetRef()
	}
	return err
}

// readScore takes each sample for a trial.
func (s *Server) readScore(ctx context.Context, into *side, spec *orchestratorv1.ScoreSpec) error {
	into.dataset = spec.GetDataset()
	summary := &orchestratorv1.ScoreSummary{}
	if into.run.GetResult().UnmarshalTo(summary) != nil {
		return nil // It has not completed, which the caller reports.
	}
	if guarded := summary.GetPassedGuarded(); guarded > 0 {
		into.notices = append(into.notices, fmt.Sprintf("%d of the %d passes of run %d are guarded.", guarded, summary.GetPassed(), into.run.GetNumber()))
	}
	faults := map[string]string{}
	for _, broken := range summary.GetBrokenTasks() {
		faults[broken.GetTaskId()] = broken.GetCause()
	}
	file := strings.TrimSuffix(into.run.GetSubject(), " on "+spec.GetDataset().GetName())
	return engine.Each(ctx, s.engine, into.run.GetId(), func(tally *orchestratorv1.TaskTally) {
		into.refs[tally.GetTaskId()] = tally.GetTaskRef()
		for _, sample := range tally.GetSamples() {
			into.trials = append(into.trials, &judgev1.Trial{
				Model: file, Mode: samplesMode, TaskId: tally.GetTaskId(), Index: sample.GetIndex(), TaskFault: faults[tally.GetTaskId()],
				FailureKind: sample.GetFailureKind(), Success: sample.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED,
			})
		}
	})
}
