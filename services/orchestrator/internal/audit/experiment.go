package audit

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/experiment"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// trialAudit follows an experiment's figures back to its trials' runs. It is nil for any other run.
type trialAudit struct {
	*runAudit
	settings *orchestratorv1.EvalSettings
	plan     []experiment.Planned
	// byRun holds the trials that have an outcome, by the id of their run, until that is seen.
	byRun map[string]experiment.Planned
}

func (r *runAudit) newTrialAudit() *trialAudit {
	spec, ok := r.Spec().(*orchestratorv1.EvalSpec)
	if !ok {
		return nil
	}
	plan, err := experiment.Plan(spec.GetSettings())
	if err != nil {
		created, _ := export.Last[*orchestratorv1.RunCreated](r.Record)
		r.find(checkSettings, created, "%v", err)
		return nil
	}
	t := &trialAudit{runAudit: r, settings: spec.GetSettings(), plan: plan, byRun: map[string]experiment.Planned{}}
	for _, trial := range plan {
		if event, scored := t.scored(trial); scored.GetTrial().GetFailureKind() != corev1.FailureKind_FAILURE_KIND_SYSTEM && event != nil {
			if _, taken := t.byRun[scored.GetRunId()]; taken {
				r.find(checkMetrics, event, "another trial has the same run")
			}
			t.byRun[scored.GetRunId()] = trial
		}
	}
	return t
}

func (t *trialAudit) scored(trial experiment.Planned) (*export.Event, *orchestratorv1.TrialScored) {
	if event := t.byKey[trial.ScoredKey()]; event != nil {
		if scored, ok := event.Message.(*orchestratorv1.TrialScored); ok {
			return event, scored
		}
	}
	return nil, nil
}

// child holds a trial's run to the experiment's settings, and the trial's outcome to its run.
func (t *trialAudit) child(child *export.Record) {
	if t == nil {
		return
	}
	trial, ok := t.byRun[child.Entry.GetId()]
	if !ok {
		// A trial's run can be resumed by hand once the experiment has counted it as failed.
		if stopped, _ := export.Last[*orchestratorv1.RunStopped](t.Record); t.Completed() && child.Completed() && stopped != nil &&
			child.Entry.GetUpdatedAt().AsTime().Before(stopped.GetTime().AsTime()) {
			t.findIn(checkMetrics, child.Dir+export.EntryFile, nil, "the trial in run %s completed, but is not in the metrics", child.Entry.GetId())
		}
		return
	}
	delete(t.byRun, child.Entry.GetId())
	event, scored := t.scored(trial)
	spec, _ := child.Spec().(interface{ GetTask() *corev1.Task })
	derived, err := trial.Score(child.View(), t.rules)
	if spec == nil || err != nil || spec.GetTask().GetId() != trial.TaskID() {
		t.find(checkSettings, event, "run %s is not a completed trial of %s", child.Entry.GetId(), trial.TaskID())
		return
	}
	created, _ := export.Last[*orchestratorv1.RunCreated](child)
	own := &runAudit{auditor: t.auditor, Record: child}
	own.compare(checkSettings, created, "spec", child.Spec(), trial.Spec(spec.GetTask()), "the experiment's settings give")
	t.compare(checkMetrics, event, "", scored, derived, "the trial's run gives")
	if t.byKey[trial.Key()] == nil {
		t.lacks(trial.Key())
	}
}

// finish holds the experiment's summary and result to its trials.
func (t *trialAudit) finish() {
	if t == nil {
		return
	}
	for id, trial := range sorted(t.byRun) {
		t.find(checkMetrics, t.byKey[trial.ScoredKey()], "the trial's run %s is missing", id)
	}
	if !t.Completed() {
		return
	}
	result := &orchestratorv1.EvalResult{TrialCount: int32(len(t.plan))}
	var trials []*judgev1.Trial
	for _, trial := range t.plan {
		event, scored := t.scored(trial)
		if event == nil {
			t.lacks(trial.ScoredKey())
			continue
		}
		if scored.GetTrial().GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM {
			result.SystemFailures++
			t.compare(checkMetrics, event, "trial", scored.GetTrial(), trial.Failed(), "a system failure gives")
		}
		trials = append(trials, scored.GetTrial())
	}
	event, summary := export.Last[*orchestratorv1.EvalSummary](t.Record)
	if event == nil {
		t.lacks("summary")
		return
	}
	t.compare(checkMetrics, event, "request", summary.GetRequest(), experiment.SummarizeRequest(t.settings, trials, t.rules), "the settings and the trials give")
	result.Metrics = summary.GetResponse()
	stopped, _ := export.Last[*orchestratorv1.RunStopped](t.Record)
	t.compare(checkMetrics, stopped, "result", t.Result(), result, "the Judge's summary gives")
}
