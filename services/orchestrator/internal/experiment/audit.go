package experiment

import (
	"errors"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rules"
)

// Planned is a trial that an experiment's settings call for, as an audit derives it again.
type Planned struct {
	slot     slot
	settings *orchestratorv1.EvalSettings
}

// Plan lists the trials that settings call for, in the order that the Judge gets them.
func Plan(settings *orchestratorv1.EvalSettings) ([]Planned, error) {
	if count := trialCount(settings); count <= 0 || count > maxTrials || settings.GetSolve().GetModel() == nil {
		return nil, errors.New("no experiment could have been started with these settings")
	}
	var plan []Planned
	for _, s := range slots(settings) {
		plan = append(plan, Planned{s, settings})
	}
	return plan, nil
}

// Key names the event in which the trial's run completed.
func (p Planned) Key() string { return p.slot.key() }

// ScoredKey names the event that holds the trial's outcome.
func (p Planned) ScoredKey() string { return p.slot.scoredKey() }

// TaskID returns the id of the trial's task.
func (p Planned) TaskID() string { return p.slot.taskID }

// Spec returns the settings that the trial's run must have.
func (p Planned) Spec(task *corev1.Task) proto.Message {
	return p.slot.submission(task, p.settings).Spec
}

// Score returns the outcome that follows from the trial's completed run.
func (p Planned) Score(run *orchestratorv1.Run, version rules.Version) (*orchestratorv1.TrialScored, error) {
	return p.slot.score(run, version)
}

// Failed returns the trial as it stands after a system failure.
func (p Planned) Failed() *judgev1.Trial {
	trial := p.slot.trial()
	trial.FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
	return trial
}
