// Package experiment runs models × tasks × trials × modes as child runs, and has the Judge measure them.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/solve"
)

const (
	// passes is how often a trial is tried before its system failure stops the experiment.
	passes = 3
	// outageTasks is how many tasks must fail in a row, for one model in one mode, to show that the fault
	// is not theirs. The rest of its trials then wait for a resume, instead of failing one by one.
	outageTasks = 3
)

type flow struct {
	run      *engine.Run
	settings *orchestratorv1.EvalSettings
	tasks    map[string]*corev1.Task

	mu     sync.Mutex
	scored map[string]*orchestratorv1.TrialScored
	// setbacks holds the latest system failure of each trial that has met one.
	setbacks map[slot]setback
	// failing holds, for each arm, the tasks that have failed since its last success.
	failing map[arm]map[string]bool
	halt    error
}

// arm is one model in one mode.
type arm struct {
	model string
	mode  orchestratorv1.Mode
}

type setback struct {
	runID string
	cause error
}

// work completes only with an outcome for every trial, unless the user chose to finish without those
// that are lost. A system failure is otherwise never on record as an outcome, so a resume can make it good.
func work(ctx context.Context, run *engine.Run, spec *orchestratorv1.EvalSpec) (engine.Outcome, error) {
	f := &flow{
		run: run, settings: spec.GetSettings(),
		scored: map[string]*orchestratorv1.TrialScored{}, setbacks: map[slot]setback{}, failing: map[arm]map[string]bool{},
	}
	if err := run.Retry(ctx, func() (err error) {
		f.tasks, err = tasksOf(ctx, run.Clients, spec)
		return err
	}); err != nil {
		return engine.Outcome{}, err
	}
	all := slots(f.settings)
	pending := slices.Clone(all)
	for pass := 0; pass < passes && len(pending) > 0; pass++ {
		if f.tryAll(ctx, pending); f.halt != nil {
			return engine.Outcome{}, f.halt
		}
		pending = slices.DeleteFunc(pending, func(s slot) bool { return f.scored[s.key()] != nil })
	}
	if len(pending) > 0 && (!run.FinishesWithoutLost() || len(pending) == len(all)) {
		return engine.Outcome{}, f.outage(pending, len(all))
	}
	for _, s := range pending {
		if err := f.countLost(ctx, s); err != nil {
			return engine.Outcome{}, err
		}
	}
	return f.summarize(ctx, all)
}

// outage says why trials have no outcome, and what the user can do.
func (f *flow) outage(pending []slot, total int) error {
	first := pending[slices.IndexFunc(pending, func(s slot) bool { return f.setbacks[s].cause != nil })]
	advice := fmt.Sprintf("Mend that and continue with `assay resume %s`", f.run.ID())
	if len(pending) < total {
		advice += ", or add `--finish-without-lost` to leave those trials out"
	}
	return fmt.Errorf("%d of %d trials have no outcome, because of a system failure. The first was %s, %s, with %s: %w. %s",
		len(pending), total, first.taskID, solve.ModeName(first.mode), first.model, f.setbacks[first].cause, advice)
}

// tasksOf returns an experiment's tasks, by id.
func tasksOf(ctx context.Context, clients engine.Clients, spec *orchestratorv1.EvalSpec) (map[string]*corev1.Task, error) {
	imported, err := clients.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{
		Source: &verifierv1.DatasetSource{Ref: spec.GetDataset().GetRef()}, TaskIds: spec.GetSettings().GetTaskIds(),
	})
	tasks := map[string]*corev1.Task{}
	for _, task := range imported.GetTasks() {
		tasks[task.GetId()] = task
	}
	return tasks, err
}

// tryAll works trials side by side. Once the experiment must halt, no trial starts and those in progress finish.
func (f *flow) tryAll(ctx context.Context, pending []slot) {
	var group errgroup.Group
	group.SetLimit(int(f.settings.GetConcurrency()))
	for _, s := range pending {
		group.Go(func() error {
			if !f.mayTry(s) {
				return nil
			}
			scored, runID, err := f.try(ctx, s)
			// A model that is set wrong is as good as down, to a user who will do without its trials.
			halts := err != nil && (ctx.Err() != nil || engine.Pauses(err) || engine.Halts(err) && !f.run.FinishesWithoutLost())
			if err != nil && !halts {
				if failed := f.run.Record(ctx, s.setbackKey(), &orchestratorv1.TrialSetback{RunId: runID, Cause: rpc.Message(err)}); failed != nil {
					err, halts = failed, true
				}
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			switch {
			case halts:
				f.halt = cmp.Or(f.halt, err)
			case err != nil:
				f.noteSetback(s, setback{runID, err})
			default:
				f.scored[s.key()] = scored
				if !f.run.Done(s.scoredKey()) {
					delete(f.failing, s.arm())
				}
			}
			return nil
		})
	}
	_ = group.Wait() // The workers report through f.
}

// mayTry is false once the experiment must halt, and while the trial's arm is down. A trial is
// never given up untried, and one that has its outcome on record needs no model.
func (f *flow) mayTry(s slot) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	isDown := len(f.failing[s.arm()]) >= outageTasks
	lastChance := f.run.FinishesWithoutLost() && f.setbacks[s].cause == nil
	return f.halt == nil && (!isDown || lastChance || f.run.Done(s.scoredKey()))
}

func (f *flow) noteSetback(s slot, latest setback) {
	f.setbacks[s] = latest
	// A trial that also failed before a resume may be at fault itself, and must not keep later ones from their turn.
	if f.run.Done(s.setbackKey()) && !f.run.FinishesWithoutLost() {
		return
	}
	if f.failing[s.arm()] == nil {
		f.failing[s.arm()] = map[string]bool{}
	}
	f.failing[s.arm()][s.taskID] = true
}

func (f *flow) try(ctx context.Context, s slot) (scored *orchestratorv1.TrialScored, runID string, err error) {
	key := s.scoredKey()
	var child *orchestratorv1.Run
	if !f.run.Done(key) {
		if child, err = f.run.Child(ctx, s.key(), s.submission(f.tasks[s.taskID], f.settings)); err != nil {
			return nil, child.GetId(), err
		}
	}
	scored, err = engine.Step(ctx, f.run, key, func(context.Context) (*orchestratorv1.TrialScored, error) {
		return s.score(child, f.run.Rules())
	})
	return scored, child.GetId(), err
}

func (f *flow) countLost(ctx context.Context, s slot) error {
	trial := s.trial()
	trial.FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
	f.scored[s.key()] = &orchestratorv1.TrialScored{RunId: f.setbacks[s].runID, Trial: trial, Message: rpc.Message(f.setbacks[s].cause)}
	return f.run.Record(ctx, s.scoredKey(), f.scored[s.key()])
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
		request := SummarizeRequest(f.settings, trials, f.run.Rules())
		response, err := f.run.Clients.Judge.Summarize(ctx, request)
		return &orchestratorv1.EvalSummary{Request: request, Response: response}, err
	})
	result.Metrics = summary.GetResponse()
	message := fmt.Sprintf("%d trials", len(all))
	if lost := result.GetSystemFailures(); lost > 0 {
		message = fmt.Sprintf("incomplete: %d of %d trials were lost to system failures and are left out", lost, len(all))
	}
	return engine.Outcome{Result: result, Message: message}, err
}

// SummarizeRequest returns what the Judge is asked about an experiment's trials.
func SummarizeRequest(settings *orchestratorv1.EvalSettings, trials []*judgev1.Trial, version rules.Version) *judgev1.SummarizeRequest {
	request := &judgev1.SummarizeRequest{Trials: trials, K: settings.GetK(), Resampling: &judgev1.Resampling{Seed: settings.GetSeed()}}
	if version >= rules.Second {
		request.RulesVersion = int32(version)
	}
	return request
}
