package orchestrator_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

type solved struct {
	run     *orchestratorv1.Run
	result  *orchestratorv1.SolveResult
	events  []*orchestratorv1.RunEvent
	prompts []scripted.Request
}

func solveWith(t *testing.T, request *orchestratorv1.StartSolveRequest, script scripted.Script) solved {
	t.Helper()
	model, values := scriptedModel(t, script)
	api := meshtest.Start(t, values).API()
	run, events := watchRun(t, api, startSolve(t, api, request))
	return solved{run, completedAs[*orchestratorv1.SolveResult](t, run), events, model.Requests()}
}

func TestBaselineTakesOneCandidateAsItComes(t *testing.T) {
	request := solveRequest(nil)
	request.Mode = orchestratorv1.Mode_MODE_BASELINE
	s := solveWith(t, request, codeReplies(doubleLooksRight, doubleRight))
	assert.Equal(t, corev1.Verdict_VERDICT_REJECTED, s.run.GetVerdict())
	assert.Equal(t, corev1.FailureKind_FAILURE_KIND_CANDIDATE, s.run.GetFailureKind())
	assert.Equal(t, orchestratorv1.Ending_ENDING_FAILED, s.result.GetEnding())
	assert.Len(t, s.prompts, 1)
	assert.EqualValues(t, 1, s.run.GetUsage().GetCalls())
}

func TestOnlyTheSelectedCandidateMeetsTheHiddenTests(t *testing.T) {
	s := solveWith(t, solveRequest(nil), codeReplies(doubleAlwaysWrong, doubleRight, doubleHalfRight))
	assert.Equal(t, orchestratorv1.Ending_ENDING_FIRST_ATTEMPT, s.result.GetEnding())
	assert.Contains(t, s.result.GetCode(), "2 * n")
	assert.NotEmpty(t, s.result.GetReasons())
	hidden := slices.DeleteFunc(eventKeys(s.events), func(key string) bool { return !strings.HasSuffix(key, "/hidden") })
	assert.Equal(t, []string{s.result.GetSelectedId() + "/hidden"}, hidden)
}

func TestRepairLearnsOnlyTheAllowListOfHiddenTests(t *testing.T) {
	smuggler := "def double(n):\n    if n in (1, 2):\n        return 2 * n\n    print(n)\n    raise type('E%d' % abs(n), (KeyError,), {})(n)"
	s := solveWith(t, solveRequest(&orchestratorv1.SolveSettings{Candidates: 1}), codeReplies(smuggler, doubleRight))
	assert.Equal(t, orchestratorv1.Ending_ENDING_AFTER_REPAIR, s.result.GetEnding())
	assert.True(t, s.result.GetUnsealed())
	require.Len(t, s.prompts, 2)
	assert.Contains(t, s.prompts[1].Prompt(), "KeyError")
	for _, secret := range []string{"70707", "31337", "141414"} {
		assert.NotContains(t, string(s.prompts[1].Body), secret)
	}
}

func TestAWorseRepairNeverReplacesTheBest(t *testing.T) {
	s := solveWith(t, solveRequest(&orchestratorv1.SolveSettings{Candidates: 1}), codeReplies(doubleLooksRight, doubleAlwaysWrong, doubleHalfRight))
	assert.Equal(t, orchestratorv1.Ending_ENDING_EXHAUSTED, s.result.GetEnding())
	assert.Equal(t, "candidate-0", s.result.GetSelectedId())
	assert.EqualValues(t, 2, s.result.GetRepairs())
	assert.Equal(t, []string{"candidate-0"}, s.result.GetAttempts()[2].GetCandidate().GetParentIds())
}

func TestSealedRepairIsDrivenByVisibleTestsAlone(t *testing.T) {
	settings := &orchestratorv1.SolveSettings{Candidates: 1, Sealed: true}
	s := solveWith(t, solveRequest(settings), codeReplies(doubleHalfRight, doubleLooksRight, doubleRight))
	require.Len(t, s.prompts, 2, "the first repair passes the examples, so there is no second")
	assert.Contains(t, s.prompts[1].Prompt(), "double(1)")
	assert.Equal(t, corev1.Verdict_VERDICT_REJECTED, s.run.GetVerdict())
	assert.False(t, s.result.GetUnsealed())
	keys := eventKeys(s.events)
	assert.NotContains(t, keys, "candidate-0/hidden")
	assert.Greater(t, slices.Index(keys, "repair-0/hidden"), slices.Index(keys, "repair-0/checks"))
}

func TestModelWrittenTestsSeparateWhatTheExamplesCannot(t *testing.T) {
	settings := &orchestratorv1.SolveSettings{Candidates: 2, Select: judgev1.Rule_RULE_AGREEMENT, MaxRepairs: new(int32(0))}
	s := solveWith(t, solveRequest(settings), codeReplies("assert double(-1) == -2\nassert double(3) == 6", doubleLooksRight, doubleRight))
	assert.Equal(t, orchestratorv1.Ending_ENDING_FIRST_ATTEMPT, s.result.GetEnding())
	assert.NotContains(t, s.result.GetCode(), "abs")
}

func TestProbesDecideBetweenHypotheses(t *testing.T) {
	hypothesis := func(cause, fix, probe string) string {
		return "Cause: " + cause + "\nFix:\n```python\n" + fix + "\n```\nProbe:\n```python\n" + probe + "\n```\n\n"
	}
	reply := hypothesis("zero is mishandled", "def double(n):\n    return abs(2 * n) if n else 0", "assert double(0) == 0") +
		hypothesis("the sign is lost", doubleRight, "assert double(-3) == -6")
	settings := &orchestratorv1.SolveSettings{Candidates: 1, Repair: orchestratorv1.RepairMethod_REPAIR_METHOD_HYPOTHESES}
	s := solveWith(t, solveRequest(settings), scripted.Sequence(scripted.Code(doubleLooksRight), scripted.Reply{Text: reply}))
	assert.Equal(t, orchestratorv1.Ending_ENDING_AFTER_REPAIR, s.result.GetEnding())
	assert.Equal(t, "repair-0.1", s.result.GetSelectedId())
	require.Len(t, s.result.GetAttempts(), 3)
	assert.False(t, s.result.GetAttempts()[1].GetSupported(), "the old code passes its probe")
	assert.True(t, s.result.GetAttempts()[2].GetSupported())
}

func TestUnusableRepliesAreAProtocolFailure(t *testing.T) {
	s := solveWith(t, solveRequest(nil), scripted.Sequence(scripted.Reply{FinishReason: "length"}))
	assert.Equal(t, orchestratorv1.Ending_ENDING_NO_ANSWER, s.result.GetEnding())
	assert.Equal(t, corev1.FailureKind_FAILURE_KIND_PROTOCOL, s.run.GetFailureKind())
	assert.Equal(t, corev1.Verdict_VERDICT_UNVERIFIED, s.run.GetVerdict())
}

func TestASpentBudgetLeavesTheBestSoFar(t *testing.T) {
	request := solveRequest(&orchestratorv1.SolveSettings{Candidates: 5})
	request.Options = &orchestratorv1.RunOptions{Budget: &orchestratorv1.Budget{Calls: 2}}
	s := solveWith(t, request, codeReplies(doubleLooksRight))
	assert.Len(t, s.prompts, 2)
	assert.Len(t, s.result.GetAttempts(), 2)
	assert.Equal(t, corev1.Verdict_VERDICT_REJECTED, s.run.GetVerdict())
}

func TestNoRunIsCreatedForAnUnknownTaskOrWithNoModel(t *testing.T) {
	api := meshtest.Start(t, nil).API()
	request := solveRequest(nil)
	_, err := orchestratorv1.NewSolveServiceClient(api).StartSolve(t.Context(), request)
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	assert.ErrorContains(t, err, "LLM_MODEL")

	request.TaskId = "T/404"
	_, err = orchestratorv1.NewSolveServiceClient(api).StartSolve(t.Context(), request)
	assert.Equal(t, codes.NotFound, status.Code(err))
	assert.ErrorContains(t, err, "T/404")

	list, err := orchestratorv1.NewRunServiceClient(api).ListRuns(t.Context(), &orchestratorv1.ListRunsRequest{})
	require.NoError(t, err)
	assert.Empty(t, list.GetRuns())
}

func TestAServerShowsHiddenDetailOnlyToWhoeverSuppliedTheTests(t *testing.T) {
	_, values := scriptedModel(t, codeReplies(doubleLooksRight))
	system := meshtest.Serve(t, values)
	everything := func(source *verifierv1.DatasetSource) string {
		request := solveRequest(&orchestratorv1.SolveSettings{Candidates: 1, MaxRepairs: new(int32(0))})
		request.Dataset = source
		run, events := watchRun(t, system.API(), startSolve(t, system.API(), request))
		return protojson.Format(run) + protojson.Format(&orchestratorv1.ListEventsResponse{Events: events})
	}
	assert.Contains(t, everything(taskFile(doubleTask)), "31337")

	plan, err := orchestratorv1.NewEvalServiceClient(system.API()).PlanEval(t.Context(), &orchestratorv1.PlanEvalRequest{Dataset: taskFile(doubleTask)})
	require.NoError(t, err)
	byReference := everything(&verifierv1.DatasetSource{Ref: plan.GetSpec().GetDataset().GetRef()})
	assert.Contains(t, byReference, "PPF")
	assert.NotContains(t, byReference, "31337")
}

func TestPlainRoutes(t *testing.T) {
	const naive = "def slugify(title):\n    return '-'.join(title.lower().split())"
	_, values := scriptedModel(t, scripted.Table(
		scripted.Rule{When: []string{"slugify"}, Replies: []scripted.Reply{scripted.Code(naive)}},
		scripted.Rule{Replies: []scripted.Reply{{Status: http.StatusUnauthorized}}},
	))
	system := meshtest.Serve(t, values)
	type reply struct {
		Session struct {
			ID     int
			TaskID string `json:"task_id"`
			Status string
		}
		Attempts []map[string]any
		Message  string
	}
	post := func(route, task string) (code int, body reply) {
		response, err := http.Post(system.URL+route, "application/json", strings.NewReader(`{"dataset": "builtin", "task_id": "`+task+`"}`))
		require.NoError(t, err)
		defer response.Body.Close()
		require.NoError(t, json.NewDecoder(response.Body).Decode(&body))
		return response.StatusCode, body
	}

	_, baseline := post("/baseline/run", "slugify")
	assert.Equal(t, 1, baseline.Session.ID)
	assert.Equal(t, "slugify", baseline.Session.TaskID)
	assert.Equal(t, "failed", baseline.Session.Status)

	_, verified := post("/verified/run", "slugify")
	assert.Equal(t, "exhausted", verified.Session.Status)
	require.Len(t, verified.Attempts, 5)
	assert.Subset(t, verified.Attempts[0], map[string]any{
		"phase": "candidate", "attempt_index": 0.0, "is_selected": true, "passed_visible_tests": false, "passed_hidden_tests": false,
	})
	assert.Subset(t, verified.Attempts[1], map[string]any{"is_selected": false, "passed_hidden_tests": nil})
	assert.Subset(t, verified.Attempts[4], map[string]any{"phase": "repair", "attempt_index": 1.0})

	code, _ := post("/verified/run", "no_such_task")
	assert.Equal(t, http.StatusNotFound, code)
	code, refused := post("/baseline/run", "chunk")
	assert.Equal(t, http.StatusServiceUnavailable, code)
	assert.Contains(t, refused.Message, "LLM_API_KEY")
}
