// Package experiment runs models × tasks × trials × modes as child runs, and has the Judge measure them.
package experiment

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const (
	// passes is how often a trial is tried before its system failure is counted.
	passes = 3
	// outageTasks is how many tasks must fail in a row to show that the fault is not theirs. The
	// experiment then stops, to be resumed, instead of counting every trial left as a failure.
	outageTasks = 3
)

type flow struct {
	run      *engine.Run
	settings *orchestratorv1.EvalSettings
	tasks    map[string]*corev1.Task

	mu      sync.Mutex
	scored  map[string]*orchestratorv1.TrialScored
	failing map[string]bool // the tasks that have failed since the last success
	halt    error
}

// setback is a trial's latest system failure.
type setback struct {
	slot  slot
	runID string
	cause error
}

func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.EvalSpec) (engine.Outcome, error) {
	f := &flow{run: run, settings: spec.GetSettings(), scored: map[string]*orchestratorv1.TrialScored{}, failing: map[string]bool{}}
	if err := f.loadTasks(ctx, spec.GetDataset()); err != nil {
		return engine.Outcome{}, err
	}
	all := slots(f.settings)
	var setbacks []setback
	for pass, pending := 0, all; pass < passes && len(pending) > 0; pass++ {
		if setbacks = f.tryAll(ctx, pending, pass == 0); f.halt != nil {
			return engine.Outcome{}, f.halt
		}
		pending = nil
		for _, s := range setbacks {
			pending = append(pending, s.slot)
		}
	}
	if len(setbacks) == len(all) {
		return engine.Outcome{}, setbacks[0].cause
	}
	for _, s := range setbacks {
		if err := f.countFailure(ctx, s); err != nil {
			return engine.Outcome{}, err
		}
	}
	return f.summarize(ctx, all)
}

func (f *flow) loadTasks(ctx context.Context, dataset *verifierv1.Dataset) error {
	return f.run.Retry(ctx, func() error {
		imported, err := f.run.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{
			Source: &verifierv1.DatasetSource{Ref: dataset.GetRef()}, TaskIds: f.settings.GetTaskIds(),
		})
		f.tasks = map[string]*corev1.Task{}
		for _, task := range imported.GetTasks() {
			f.tasks[task.GetId()] = task
		}
		return err
	})
}

// tryAll works trials side by side, and returns those that met a system failure. Once the
// experiment must halt, no trial starts and those in progress finish.
func (f *flow) tryAll(ctx context.Context, pending []slot, watchForOutage bool) []setback {
	var setbacks []setback
	var group errgroup.Group
	group.SetLimit(int(f.settings.GetConcurrency()))
	for _, s := range pending {
		group.Go(func() error {
			if f.halted() {
				return nil
			}
			scored, runID, err := f.try(ctx, s)
			// A trial that also failed before a resume is likely at fault itself.
			failedBefore := f.run.Done(s.key() + "/setback")
			if err != nil && ctx.Err() == nil && !engine.Halts(err) {
				if recordErr := f.run.Record(ctx, s.key()+"/setback", &orchestratorv1.TrialSetback{RunId: runID, Cause: rpc.Message(err)}); recordErr != nil {
					return recordErr
				}
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			if err == nil {
				f.scored[s.key()] = scored
				clear(f.failing)
				return nil
			}
			setbacks = append(setbacks, setback{s, runID, err})
			if watchForOutage && !failedBefore {
				f.failing[s.taskID] = true
			}
			if f.halt == nil && (ctx.Err() != nil || engine.Halts(err) || len(f.failing) >= outageTasks) {
				f.halt = err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		f.halt = err
	}
	return setbacks
}

func (f *flow) halted() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.halt != nil
}

func (f *flow) try(ctx context.Context, s slot) (scored *orchestratorv1.TrialScored, runID string, err error) {
	key := s.key() + "/scored"
	var child *orchestratorv1.Run
	if !f.run.Done(key) {
		if child, err = f.run.Child(ctx, s.key(), s.submission(f.tasks[s.taskID], f.settings)); err != nil {
			return nil, child.GetId(), err
		}
	}
	scored, err = engine.Step(ctx, f.run, key, func(context.Context) (*orchestratorv1.TrialScored, error) {
		return Score(child, s.model, s.index)
	})
	return scored, child.GetId(), err
}

func (f *flow) countFailure(ctx context.Context, s setback) error {
	trial := s.slot.trial()
	trial.FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
	scored := &orchestratorv1.TrialScored{RunId: s.runID, Trial: trial, Message: rpc.Message(s.cause)}
	f.scored[s.slot.key()] = scored
	return f.run.Record(ctx, s.slot.key()+"/scored", scored)
}

func (f *flow) summarize(ctx context.Context, all []slot) (engine.Outcome, error) {
	result := &orchestratorv1.EvalResult{TrialCount: int32(len(all))}
	var trials []*judgev1.Trial
	for _, s := range all {
		trial := f.scored[s.key()].GetTrial()
		trials = append(trials, trial)
		if trial.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM {
			result.SystemFailures++
		}
	}
	summary, err := engine.Step(ctx, f.run, "summary", func(ctx context.Context) (*orchestratorv1.EvalSummary, error) {
		request := summarizeRequest(f.settings, trials)
		response, err := f.run.Clients.Judge.Summarize(ctx, request)
		return &orchestratorv1.EvalSummary{Request: request, Response: response}, err
	})
	result.Metrics = summary.GetResponse()
	message := fmt.Sprintf("%d trials", len(all))
	if result.GetSystemFailures() > 0 {
		message += fmt.Sprintf(", of which %d met a system failure and are left out", result.GetSystemFailures())
	}
	return engine.Outcome{Result: result, Message: message}, err
}

func summarizeRequest(settings *orchestratorv1.EvalSettings, trials []*judgev1.Trial) *judgev1.SummarizeRequest {
	return &judgev1.SummarizeRequest{Trials: trials, K: settings.GetK(), Resampling: &judgev1.Resampling{Seed: settings.GetSeed()}}
}
