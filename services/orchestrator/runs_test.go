package orchestrator_test

import (
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

func oneCandidate() *orchestratorv1.StartSolveRequest {
	return solveRequest(&orchestratorv1.SolveSettings{Candidates: 1})
}

func resumeRun(t *testing.T, api grpc.ClientConnInterface, id string, budget *orchestratorv1.Budget) *orchestratorv1.Run {
	t.Helper()
	_, err := orchestratorv1.NewRunServiceClient(api).ResumeRun(t.Context(), &orchestratorv1.ResumeRunRequest{RunId: id, Budget: budget})
	require.NoError(t, err)
	run, _ := watchRun(t, api, id)
	return run
}

// stallAt follows script, but for one request, which it holds until its caller hangs up.
func stallAt(index int, script scripted.Script) (stalling scripted.Script, reached, released <-chan struct{}) {
	reach, release := make(chan struct{}), make(chan struct{})
	return func(request scripted.Request) scripted.Reply {
		if request.Index != index {
			return script(request)
		}
		close(reach)
		<-request.Context.Done()
		close(release)
		return scripted.Reply{}
	}, reach, release
}

func TestAnotherServerTakesUpARunAndRepeatsNoFinishedCall(t *testing.T) {
	for name, database := range map[string]func(*testing.T) config.Values{
		"sqlite":     func(t *testing.T) config.Values { return config.Values{"ASSAY_HOME": t.TempDir()} },
		"postgresql": func(t *testing.T) config.Values { return config.Values{"ASSAY_DATABASE_URL": pgtest.URL(t)} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script, repairAsked, _ := stallAt(1, codeReplies(doubleLooksRight, doubleRight))
			model, values := scriptedModel(t, script)
			maps.Copy(values, database(t))
			first := meshtest.Serve(t, values)
			id := startSolve(t, first.API(), oneCandidate())
			<-repairAsked
			require.NoError(t, first.Close())

			run, events := watchRun(t, meshtest.Serve(t, values).API(), id)
			assert.Equal(t, orchestratorv1.Ending_ENDING_AFTER_REPAIR, completedAs[*orchestratorv1.SolveResult](t, run).GetEnding())
			assert.Len(t, model.Requests(), 3, "only the call in flight is repeated")
			assert.EqualValues(t, 2, run.GetUsage().GetCalls())
			assert.Subset(t, eventKeys(events), []string{"began/0", "began/1"})
		})
	}
}

func TestARunStoppedByItsProviderResumesFromItsLastStep(t *testing.T) {
	for name, c := range map[string]struct {
		reply scripted.Reply
		state corev1.RunState
		kind  corev1.FailureKind
		says  string
	}{
		"spent quota":   {scripted.Reply{Status: http.StatusTooManyRequests, ErrorCode: "insufficient_quota"}, corev1.RunState_RUN_STATE_PAUSED, 0, "assay resume"},
		"server error":  {scripted.Reply{Status: http.StatusBadGateway}, corev1.RunState_RUN_STATE_FAILED, corev1.FailureKind_FAILURE_KIND_SYSTEM, "502"},
		"another model": {scripted.Reply{Text: doubleRight, Variant: "mini"}, corev1.RunState_RUN_STATE_FAILED, corev1.FailureKind_FAILURE_KIND_SYSTEM, "scripted-mini"},
	} {
		t.Run(name, func(t *testing.T) {
			model, values := scriptedModel(t, scripted.Sequence(scripted.Code(doubleLooksRight), c.reply, scripted.Code(doubleRight)))
			api := meshtest.Start(t, values).API()
			run, _ := watchRun(t, api, startSolve(t, api, oneCandidate()))
			assert.Equal(t, c.state, run.GetState())
			assert.Equal(t, c.kind, run.GetFailureKind())
			assert.Zero(t, run.GetVerdict())
			assert.Contains(t, run.GetMessage(), c.says)

			assert.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, resumeRun(t, api, run.GetId(), nil).GetVerdict())
			assert.Len(t, model.Requests(), 3)
		})
	}
}

func TestABudgetOfMoneyNeedsAPrice(t *testing.T) {
	_, values := scriptedModel(t, codeReplies(doubleLooksRight))
	api := meshtest.Start(t, values).API()
	request := oneCandidate()
	request.Options = &orchestratorv1.RunOptions{Budget: &orchestratorv1.Budget{CostUsd: 1}}
	run, _ := watchRun(t, api, startSolve(t, api, request))
	assert.Equal(t, corev1.RunState_RUN_STATE_PAUSED, run.GetState())
	assert.Contains(t, run.GetMessage(), "ASSAY_PRICES")
}

func TestCancelEndsTheCallInFlightForGood(t *testing.T) {
	script, asked, hungUp := stallAt(0, nil)
	_, values := scriptedModel(t, script)
	api := meshtest.Start(t, values).API()
	runs := orchestratorv1.NewRunServiceClient(api)
	id := startSolve(t, api, oneCandidate())
	<-asked
	for range 2 {
		cancelled, err := runs.CancelRun(t.Context(), &orchestratorv1.CancelRunRequest{RunId: id})
		require.NoError(t, err)
		assert.Equal(t, corev1.RunState_RUN_STATE_CANCELLED, cancelled.GetRun().GetState())
	}
	<-hungUp
	_, err := runs.ResumeRun(t.Context(), &orchestratorv1.ResumeRunRequest{RunId: id})
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
}

func TestAFullQueueRefusesAndSaysWhenToRetry(t *testing.T) {
	script, asked, _ := stallAt(0, nil)
	_, values := scriptedModel(t, script)
	values["ASSAY_RUN_WORKERS"], values["ASSAY_QUEUE_LIMIT"] = "1", "1"
	api := meshtest.Serve(t, values).API()
	startSolve(t, api, oneCandidate())
	<-asked
	startSolve(t, api, oneCandidate())
	_, err := orchestratorv1.NewSolveServiceClient(api).StartSolve(t.Context(), oneCandidate())
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	assert.NotEmpty(t, status.Convert(err).Details())
}

func TestAnIdempotencyKeyStartsOneRun(t *testing.T) {
	model, values := scriptedModel(t, codeReplies(doubleRight))
	api := meshtest.Start(t, values).API()
	request := oneCandidate()
	request.Options = &orchestratorv1.RunOptions{IdempotencyKey: "once"}
	id := startSolve(t, api, request)
	assert.Equal(t, id, startSolve(t, api, request))
	watchRun(t, api, id)
	assert.Equal(t, id, startSolve(t, api, request))
	assert.Len(t, model.Requests(), 1)

	request.Settings.Candidates = 2
	_, err := orchestratorv1.NewSolveServiceClient(api).StartSolve(t.Context(), request)
	assert.Equal(t, codes.AlreadyExists, status.Code(err))
	assert.ErrorContains(t, err, "settings.candidates was 1, and is now 2")
}

func TestPagesOfEventsMakeTheWholeRecord(t *testing.T) {
	_, values := scriptedModel(t, codeReplies(doubleRight))
	api := meshtest.Start(t, values).API()
	_, watched := watchRun(t, api, startSolve(t, api, solveRequest(nil)))
	var paged []*orchestratorv1.RunEvent
	for request := (&orchestratorv1.ListEventsRequest{RunId: "1", PageSize: 4}); len(paged) == 0 || request.GetAfterSeq() != 0; {
		page, err := orchestratorv1.NewRunServiceClient(api).ListEvents(t.Context(), request)
		require.NoError(t, err)
		paged, request.AfterSeq = append(paged, page.GetEvents()...), page.GetNextAfterSeq()
	}
	assert.Greater(t, len(paged), 8)
	assert.Equal(t, eventKeys(watched), eventKeys(paged))
}

func TestAPausedExperimentHangsUpAndResumes(t *testing.T) {
	script, asked, hungUp := stallAt(1, threeTasks)
	_, values := scriptedModel(t, script)
	api := meshtest.Start(t, values).API()
	started, err := orchestratorv1.NewEvalServiceClient(api).StartEval(t.Context(), evalRequest(2))
	require.NoError(t, err)
	<-asked

	runs, id := orchestratorv1.NewRunServiceClient(api), started.GetRun().GetId()
	_, err = runs.PauseRun(t.Context(), &orchestratorv1.PauseRunRequest{RunId: "3"})
	require.ErrorContains(t, err, "is part of run")
	paused, err := runs.PauseRun(t.Context(), &orchestratorv1.PauseRunRequest{RunId: id})
	require.NoError(t, err)
	assert.Equal(t, corev1.RunState_RUN_STATE_PAUSED, paused.GetRun().GetState())
	<-hungUp
	trial, _ := watchRun(t, api, "3")
	assert.Equal(t, []any{corev1.RunState_RUN_STATE_PAUSED, false, true}, []any{trial.GetState(), trial.GetResumable(), paused.GetRun().GetResumable()})

	// A trial that is cancelled on its own is worked anew.
	_, err = runs.CancelRun(t.Context(), &orchestratorv1.CancelRunRequest{RunId: "3"})
	require.NoError(t, err)
	result := completedAs[*orchestratorv1.EvalResult](t, resumeRun(t, api, id, nil))
	assert.Equal(t, "2/2", ratio(result.GetMetrics().GetGroups()[1], "task_success"))
	requireAudit(t, api, id)
}
