package ask_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// answer starts a question, and returns its run's id and result.
func (h *harness) answer(t *testing.T, request *orchestratorv1.StartAskRequest, replies ...scripted.Reply) (string, *orchestratorv1.AskResult) {
	t.Helper()
	h.script.Store(new(scripted.Sequence(replies...)))
	request.Question, request.Settings = "Write f.", &orchestratorv1.SolveSettings{Candidates: int32(len(replies)), MaxRepairs: new(int32(0))}
	started, err := orchestratorv1.NewAskServiceClient(h.API()).StartAsk(t.Context(), request)
	require.NoError(t, err)
	stream, err := orchestratorv1.NewRunServiceClient(h.API()).WatchRun(t.Context(), &orchestratorv1.WatchRunRequest{RunId: started.GetRun().GetId()})
	require.NoError(t, err)
	result := &orchestratorv1.AskResult{}
	require.NoError(t, rpc.Each(stream, func(update *orchestratorv1.WatchRunResponse) error {
		if update.GetRun() == nil {
			return nil
		}
		require.Equal(t, corev1.RunState_RUN_STATE_COMPLETED, update.GetRun().GetState(), update.GetRun().GetMessage())
		return update.GetRun().GetResult().UnmarshalTo(result)
	}))
	audited, err := orchestratorv1.NewAuditServiceClient(h.API()).AuditRun(t.Context(), &orchestratorv1.AuditRunRequest{RunId: started.GetRun().GetId()})
	require.NoError(t, err)
	require.Empty(t, audited.GetAudit().GetFindings())
	return started.GetRun().GetId(), result
}

func TestEachDisputedAnswerHasATestThatOnlyItPasses(t *testing.T) {
	h := start(t)
	const classes = "import datetime\n\nclass Point:\n    def __init__(self, x):\n        self.x = x\n\nclass TooSmallError(ValueError):\n    pass\n\n"
	for name, c := range map[string]struct{ bodies, shown []string }{
		"exceptions": {[]string{"raise ValueError('no')", "return missing", "raise TooSmallError"}, []string{"raises ValueError", "raises NameError", "TooSmallError"}},
		"objects":    {[]string{"return Point(1)", "return Point(2)", "return (i for i in [n])"}, []string{"Point(x=1)", "Point(x=2)", "iterator(1)"}},
		"no literal": {[]string{"return float('nan')", "return datetime.date(2020, 1, n)", "return 2"}, []string{"nan", "datetime.date(2020, 1, 1)", "2"}},
		"long":       {[]string{"return [0] * 999 + [7]", "return [0] * 999 + [8]", "return 'ab' * 999"}, []string{"0, 7) (hash", "0, 8) (hash", "abab"}},
	} {
		t.Run(name, func(t *testing.T) {
			var replies []scripted.Reply
			for _, body := range c.bodies {
				replies = append(replies, scripted.Code(classes+"def f(n):\n    "+body, "assert f(1) == 0"))
			}
			_, first := h.answer(t, &orchestratorv1.StartAskRequest{}, replies...)
			require.Len(t, first.GetDisagreements(), 1)
			answers := first.GetDisagreements()[0].GetAnswers()
			require.Len(t, answers, len(c.bodies))
			for i, shown := range c.shown {
				at := slices.IndexFunc(answers, func(a *orchestratorv1.DisputedAnswer) bool {
					return strings.Contains(codeOf(first, a.GetCandidateIds()[0]), c.bodies[i]+"\n")
				})
				assert.Contains(t, answers[at].GetValue(), shown)
				require.NotEmpty(t, answers[at].GetTest(), answers[at].GetValue())
				// The test stands alone, in a session, and beside a session.
				inSession, _ := python.AddTest(">>> callable(f)\nTrue", "f(1)", answers[at].GetTest())
				tests := [][]string{{answers[at].GetTest()}, {inSession}, {">>> callable(f)\nTrue", answers[at].GetTest()}}[i]
				_, settled := h.answer(t, &orchestratorv1.StartAskRequest{Tests: tests}, replies...)
				for _, attempt := range settled.GetAttempts() {
					code := attempt.GetCandidate().GetCode()
					assert.Equal(t, strings.Contains(code, c.bodies[i]+"\n"), contest.Passed(attempt, observe.Tests), "%s\n%s\n%v", tests, code, contest.Execution(attempt, observe.Tests))
				}
			}
		})
	}
}

func codeOf(result *orchestratorv1.AskResult, id string) string {
	return contest.Find(result.GetAttempts(), id).GetCandidate().GetCode()
}

func TestAKeptCandidateEntersAgainWithoutItsPrivateNames(t *testing.T) {
	h := start(t)
	id, first := h.answer(t, &orchestratorv1.StartAskRequest{Tests: []string{"assert not secret_name(1900)"}}, right)
	require.Contains(t, first.GetFinalAnswer(), "secret_name")
	assert.Empty(t, first.GetAdvice())

	tests := []string{"assert not is_leap(1900)", "assert is_leap(4)"}
	_, without := h.answer(t, &orchestratorv1.StartAskRequest{Tests: tests}, wrong, alsoWrong)
	assert.Contains(t, strings.Join(without.GetAdvice(), " "), "No candidate passes 1 of your 2 tests")

	keep := []*orchestratorv1.EarlierCandidate{{RunId: id, CandidateId: "candidate-0"}}
	_, again := h.answer(t, &orchestratorv1.StartAskRequest{Tests: tests, Keep: keep}, wrong, alsoWrong)
	assert.Equal(t, []string{"kept-0", "Verified against your tests", rightCode + "\n\nis_leap = check_year\n"}, []string{again.GetSelectedId(), again.GetLabel(), again.GetFinalAnswer()})
}
