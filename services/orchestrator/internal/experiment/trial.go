package experiment

import (
	"fmt"
	"hash/fnv"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/review"
	"github.com/assay/assay/services/orchestrator/internal/solve"
)

// maxKeyBytes keeps a trial's keys within the record's limit, whatever its model and task are called.
const maxKeyBytes = 400

// slot is one trial's place in an experiment.
type slot struct {
	model  string
	taskID string
	index  int32
	mode   orchestratorv1.Mode
}

// slots lists an experiment's trials. The modes of a trial stand together, so that partial results are paired.
func slots(settings *orchestratorv1.EvalSettings) []slot {
	var all []slot
	for _, model := range settings.GetModels() {
		for _, taskID := range settings.GetTaskIds() {
			for index := range settings.GetTrials() {
				for _, mode := range settings.GetModes() {
					all = append(all, slot{model, taskID, index, mode})
				}
			}
		}
	}
	return all
}

func (s slot) arm() arm { return arm{s.model, s.mode} }

func (s slot) key() string        { return trialKey(s.trial()) }
func (s slot) scoredKey() string  { return s.key() + "/scored" }
func (s slot) setbackKey() string { return s.key() + "/setback" }

func trialKey(t *judgev1.Trial) string {
	name := t.GetModel() + "/" + t.GetTaskId()
	if len(name) > maxKeyBytes {
		hash := fnv.New128a()
		hash.Write([]byte(name))
		name = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return fmt.Sprintf("trial/%s/%d/%s", name, t.GetIndex(), t.GetMode())
}

func (s slot) trial() *judgev1.Trial {
	return &judgev1.Trial{Model: s.model, Mode: solve.ModeName(s.mode), TaskId: s.taskID, Index: s.index}
}

func (s slot) submission(task *corev1.Task, settings *orchestratorv1.EvalSettings) engine.Submission {
	own := proto.CloneOf(settings.GetSolve())
	own.Model.Model = s.model
	own.Model.Seed = proto.Int32(contest.Seed(int32(settings.GetSeed()), fmt.Sprint(s.taskID, "/", s.index)))
	if s.mode != orchestratorv1.Mode_MODE_REVIEWED {
		return solve.Submission(task, s.mode, own, true)
	}
	reviewed := proto.CloneOf(settings.GetReview())
	reviewed.Model, reviewed.ToolCalls, reviewed.Limits = own.GetModel(), own.GetToolCalls(), own.GetLimits()
	reviewed.Assurance, reviewed.Requirements = own.GetAssurance(), own.GetRequirements()
	reviewed.Reviewer.Seed = own.GetModel().Seed
	return review.Submission(task, reviewed, true)
}

// score reduces a trial's completed run to what the Judge measures.
func (s slot) score(run *orchestratorv1.Run, version rules.Version) (*orchestratorv1.TrialScored, error) {
	scored := &orchestratorv1.TrialScored{RunId: run.GetId(), Message: run.GetMessage()}
	result, err := run.GetResult().UnmarshalNew()
	switch result := result.(type) {
	case *orchestratorv1.SolveResult:
		scored.Trial, scored.Code = solvedTrial(run, result), result.GetCode()
	case *orchestratorv1.ReviewResult:
		scored.Code = result.GetCode()
		scored.Trial, err = review.Trial(run, version)
	default:
		err = fmt.Errorf("run %s has no result that a trial could have", run.GetId())
	}
	if err != nil {
		return nil, err
	}
	trial := scored.GetTrial()
	trial.Model, trial.Mode, trial.Index = s.model, run.GetKind(), s.index
	if version >= rules.Second {
		trial.Assurance, trial.Caveats, trial.CostUnknown = run.GetAssurance(), run.GetCaveats(), run.GetCostUnknown()
		for _, attempt := range result.(interface{ GetAttempts() []*contest.Attempt }).GetAttempts() {
			trial.TaskFault = max(trial.GetTaskFault(), contest.Execution(attempt, observe.Hidden).GetTaskFault())
		}
	}
	return scored, nil
}

func solvedTrial(run *orchestratorv1.Run, result *orchestratorv1.SolveResult) *judgev1.Trial {
	trial := &judgev1.Trial{
		TaskId:              result.GetTaskId(),
		FailureKind:         run.GetFailureKind(),
		Success:             run.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED,
		FirstAttemptSuccess: contest.Passed(contest.Find(result.GetAttempts(), result.GetFirstSelectedId()), observe.Hidden),
		Repairs:             result.GetRepairs(),
		Spend:               &judgev1.Spend{Usage: run.GetUsage(), Seconds: result.GetSeconds()},
		Unsealed:            result.GetUnsealed(),
	}
	for _, attempt := range result.GetAttempts() {
		if attempt.GetCandidate() == nil {
			continue
		}
		trial.Candidates = append(trial.Candidates, &judgev1.CandidateOutcome{
			Verdict: attempt.GetVisibleVerdict(), PassedHidden: contest.Passed(attempt, observe.Hidden),
		})
		for _, execution := range attempt.GetExecutions() {
			trial.SafetyEvents += int32(len(execution.GetSafetyEvents()))
		}
	}
	return trial
}
