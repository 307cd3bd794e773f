package orchestrator_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

// evalRequest has count copies of the task, whose prompts say "Task 0" and so on.
func evalRequest(count int) *orchestratorv1.StartEvalRequest {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = strings.NewReplacer("T/0", fmt.Sprint("T/", i), "Twice n.", fmt.Sprintf("Task %d: twice n.", i)).Replace(doubleTask)
	}
	return &orchestratorv1.StartEvalRequest{
		Dataset:  taskFile(rows...),
		Settings: &orchestratorv1.EvalSettings{Concurrency: 1, Solve: &orchestratorv1.SolveSettings{Candidates: 1}},
	}
}

func runEval(t *testing.T, api grpc.ClientConnInterface, request *orchestratorv1.StartEvalRequest) *orchestratorv1.Run {
	t.Helper()
	started, err := orchestratorv1.NewEvalServiceClient(api).StartEval(t.Context(), request)
	require.NoError(t, err)
	run, _ := watchRun(t, api, started.GetRun().GetId())
	return run
}

func ratio(group *judgev1.MetricGroup, name string) string {
	metric := figure.Find(group.GetMetrics(), name)
	return fmt.Sprintf("%g/%g", metric.GetNumerator(), metric.GetDenominator())
}

// threeTasks is right on task 0, visibly wrong on task 1 and wrong unseen on task 2. Every repair is right.
func threeTasks(request scripted.Request) scripted.Reply {
	switch prompt := request.Prompt(); {
	case strings.Contains(prompt, "return n * n"), strings.Contains(prompt, "return abs"), strings.Contains(prompt, "Task 0"):
		return scripted.Code(doubleRight)
	case strings.Contains(prompt, "Task 1"):
		return scripted.Code(doubleHalfRight)
	default:
		return scripted.Code(doubleLooksRight)
	}
}

func TestAnExperimentIsSealedUnlessAskedOtherwise(t *testing.T) {
	_, values := scriptedModel(t, threeTasks)
	api := meshtest.Start(t, values).API()
	request := evalRequest(3)
	sealed := completedAs[*orchestratorv1.EvalResult](t, runEval(t, api, request)).GetMetrics().GetGroups()
	assert.Equal(t, "1/3", ratio(sealed[0], "task_success"))
	assert.Equal(t, "2/3", ratio(sealed[1], "task_success"))
	assert.Equal(t, "1/1", ratio(sealed[1], "recovery_success"))
	assert.Equal(t, "3/4", ratio(sealed[1], "verification_accuracy"))
	assert.Equal(t, "1/2", ratio(sealed[1], "false_positive_rate"))
	assert.NotContains(t, figure.Find(sealed[1].GetMetrics(), "task_success").GetNote(), "hidden")

	request.Settings.Unsealed = true
	unsealed := completedAs[*orchestratorv1.EvalResult](t, runEval(t, api, request)).GetMetrics().GetGroups()
	assert.Equal(t, "3/3", ratio(unsealed[1], "task_success"))
	assert.Contains(t, figure.Find(unsealed[1].GetMetrics(), "task_success").GetNote(), "hidden")
}

func TestAnExperimentPausesAtItsBudgetAndGoesOnWithMore(t *testing.T) {
	model, values := scriptedModel(t, threeTasks)
	api := meshtest.Start(t, values).API()
	request := evalRequest(3)
	request.Options = &orchestratorv1.RunOptions{Budget: &orchestratorv1.Budget{Calls: 4}} // Spent just before task 1's repair.
	run := runEval(t, api, request)
	assert.Equal(t, corev1.RunState_RUN_STATE_PAUSED, run.GetState())
	assert.Equal(t, corev1.RunState_RUN_STATE_PAUSED, resumeRun(t, api, run.GetId(), nil).GetState())
	assert.Len(t, model.Requests(), 4)

	partial, err := orchestratorv1.NewEvalServiceClient(api).GetEval(t.Context(), &orchestratorv1.GetEvalRequest{RunId: run.GetId()})
	require.NoError(t, err)
	assert.Len(t, partial.GetTrials(), 3, "the trial that the budget cut short is not scored")
	assert.Equal(t, "1/2", ratio(partial.GetMetrics().GetGroups()[0], "task_success"))

	run = resumeRun(t, api, run.GetId(), &orchestratorv1.Budget{Calls: 7})
	assert.Equal(t, "2/3", ratio(completedAs[*orchestratorv1.EvalResult](t, run).GetMetrics().GetGroups()[1], "task_success"))
	assert.Len(t, model.Requests(), 7)
	assert.EqualValues(t, 7, run.GetUsage().GetCalls())
}

func TestAnExperimentFinishesWithoutLostTrialsOnlyWhenToldTo(t *testing.T) {
	_, values := scriptedModel(t, func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Prompt(), "Task 1") || request.Index == 0 {
			return scripted.Reply{Status: http.StatusInternalServerError, Text: "out of order"}
		}
		return scripted.Code(doubleRight)
	})
	api := meshtest.Start(t, values).API()
	run := runEval(t, api, evalRequest(3))
	for _, stopped := range []*orchestratorv1.Run{run, resumeRun(t, api, run.GetId(), nil)} {
		assert.Equal(t, corev1.RunState_RUN_STATE_FAILED, stopped.GetState())
		assert.Regexp(t, "2 of 6 trials have no outcome.*T/1.*out of order", stopped.GetMessage())
	}

	_, err := orchestratorv1.NewRunServiceClient(api).ResumeRun(t.Context(), &orchestratorv1.ResumeRunRequest{RunId: run.GetId(), FinishWithoutLost: true})
	require.NoError(t, err)
	run, _ = watchRun(t, api, run.GetId())
	result := completedAs[*orchestratorv1.EvalResult](t, run)
	assert.EqualValues(t, 2, result.GetSystemFailures())
	for _, group := range result.GetMetrics().GetGroups() {
		assert.Equal(t, "2/2", ratio(group, "task_success"))
		assert.Equal(t, "1/3", ratio(group, "system_failures"))
	}
	files, err := orchestratorv1.NewEvalServiceClient(api).GetEvalFiles(t.Context(), &orchestratorv1.GetEvalFilesRequest{RunId: run.GetId()})
	require.NoError(t, err)
	for _, file := range files.GetFiles()[:4] {
		assert.Regexp(t, "(?i)incomplete: ", string(file.GetContent()), file.GetPath())
	}
	requireAudit(t, api, run.GetId())
}

func requireAudit(t *testing.T, api grpc.ClientConnInterface, id string) {
	t.Helper()
	audited, err := orchestratorv1.NewAuditServiceClient(api).AuditRun(t.Context(), &orchestratorv1.AuditRunRequest{RunId: id})
	require.NoError(t, err)
	require.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, audited.GetAudit().GetVerdict(), audited.GetAudit().String())
}

// A trial's time is that of its own steps: a model call and the executions up to its verdict, one after another.
func TestEveryFlowIsOnOneClockThatLeavesOutOutages(t *testing.T) {
	_, values := scriptedModel(t, func(request scripted.Request) scripted.Reply {
		switch {
		case request.Index == 0:
			return scripted.Reply{Status: http.StatusServiceUnavailable, RetryAfter: "1"}
		case isReview(request):
			return scripted.Reply{Text: `{"findings": []}`}
		}
		return scripted.Code(doubleRight)
	})
	values["LLM_MAX_ATTEMPTS"] = "2"
	api := meshtest.Start(t, values).API()
	request := evalRequest(1)
	request.Settings.Modes = []orchestratorv1.Mode{orchestratorv1.Mode_MODE_BASELINE, orchestratorv1.Mode_MODE_VERIFIED, orchestratorv1.Mode_MODE_REVIEWED}
	read, err := orchestratorv1.NewEvalServiceClient(api).GetEval(t.Context(), &orchestratorv1.GetEvalRequest{RunId: runEval(t, api, request).GetId()})
	require.NoError(t, err)
	require.Len(t, read.GetTrials(), 3)
	for _, scored := range read.GetTrials() {
		var worked float64
		_, events := watchRun(t, api, scored.GetRunId())
		for _, event := range events {
			switch step, _ := event.GetPayload().UnmarshalNew(); step := step.(type) {
			case *orchestratorv1.ModelCall:
				worked += step.GetResponse().GetUsage().GetSeconds()
			case *orchestratorv1.Verification:
				worked += step.GetExecutions()[0].GetWallSeconds()
			}
		}
		assert.InDelta(t, worked, scored.GetTrial().GetSpend().GetSeconds(), 1e-3, scored.GetTrial().GetMode())
	}
}

func TestAnOutageStopsAnExperimentInsteadOfSpoilingIt(t *testing.T) {
	var mended atomic.Bool
	_, values := scriptedModel(t, func(request scripted.Request) scripted.Reply {
		if request.Index >= 2 && !mended.Load() {
			return scripted.Reply{Status: http.StatusServiceUnavailable}
		}
		return scripted.Code(doubleRight)
	})
	api := meshtest.Start(t, values).API()
	run := runEval(t, api, evalRequest(5))
	assert.Equal(t, corev1.RunState_RUN_STATE_FAILED, run.GetState())

	mended.Store(true)
	result := completedAs[*orchestratorv1.EvalResult](t, resumeRun(t, api, run.GetId(), nil))
	assert.Zero(t, result.GetSystemFailures())
	assert.Equal(t, "5/5", ratio(result.GetMetrics().GetGroups()[1], "task_success"))
}

func TestCancellingAnExperimentCancelsItsTrialInProgress(t *testing.T) {
	script, asked, hungUp := stallAt(1, threeTasks)
	_, values := scriptedModel(t, script)
	api := meshtest.Start(t, values).API()
	started, err := orchestratorv1.NewEvalServiceClient(api).StartEval(t.Context(), evalRequest(3))
	require.NoError(t, err)
	<-asked
	runs := orchestratorv1.NewRunServiceClient(api)
	_, err = runs.CancelRun(t.Context(), &orchestratorv1.CancelRunRequest{RunId: started.GetRun().GetId()})
	require.NoError(t, err)
	<-hungUp
	children, err := runs.ListRuns(t.Context(), &orchestratorv1.ListRunsRequest{ParentId: "1"})
	require.NoError(t, err)
	require.Len(t, children.GetRuns(), 2)
	assert.Equal(t, corev1.RunState_RUN_STATE_CANCELLED, children.GetRuns()[0].GetState())
	assert.Equal(t, corev1.RunState_RUN_STATE_COMPLETED, children.GetRuns()[1].GetState())
}
