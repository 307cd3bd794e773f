package search_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

const (
	maximizeA = "gates: [{observation: a, min: 0}]\nobjectives: [{observation: a, direction: maximize}]\n"
	twoGoals  = "objectives: [{observation: a, direction: maximize}, {observation: b, direction: minimize}]\ncompare: pareto\n"
)

// problem has a verifier that observes whatever the artifact holds, so that a script sets the scores.
func problem(judge string) *verifierv1.ProblemSource {
	return upload("artifact: {path: a.json}\n"+judge, "def verify(artifact, context):\n    return dict(artifact, secret=context.text('private/key'))\n")
}

func upload(manifest, verifier string) *verifierv1.ProblemSource {
	return &verifierv1.ProblemSource{Files: []*corev1.File{
		{Path: "problem.yaml", Content: []byte("name: test\nprompt: Go.\n" + manifest)},
		{Path: "verifier.py", Content: []byte(verifier)},
		{Path: "private/key", Content: []byte("hidden_canary")},
	}}
}

func writes(format string, args ...any) scripted.Reply {
	return scripted.Code(fmt.Sprintf("open('a.json', 'w').write('%s')", fmt.Sprintf(format, args...)))
}

func scores(values ...int) []scripted.Reply {
	var replies []scripted.Reply
	for _, value := range values {
		replies = append(replies, writes(`{"a": %d}`, value))
	}
	return replies
}

type lab struct {
	testing.TB
	orchestratorv1.SearchServiceClient
	runs  orchestratorv1.RunServiceClient
	model *scripted.Server
	audit orchestratorv1.AuditServiceClient
}

func newLab(t testing.TB, script scripted.Script) lab {
	model := scripted.Start(script)
	t.Cleanup(model.Close)
	api := meshtest.Start(t, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}).API()
	return lab{t, orchestratorv1.NewSearchServiceClient(api), orchestratorv1.NewRunServiceClient(api), model, orchestratorv1.NewAuditServiceClient(api)}
}

func (l lab) search(source *verifierv1.ProblemSource, settings *orchestratorv1.SearchSettings) *orchestratorv1.GetSearchResponse {
	return l.start(&orchestratorv1.StartSearchRequest{Problem: source, Settings: settings})
}

func (l lab) start(request *orchestratorv1.StartSearchRequest) *orchestratorv1.GetSearchResponse {
	started, err := l.StartSearch(l.Context(), request)
	require.NoError(l, err)
	return l.wait(started.GetRun().GetId())
}

func (l lab) wait(id string) *orchestratorv1.GetSearchResponse {
	stream, err := l.runs.WatchRun(l.Context(), &orchestratorv1.WatchRunRequest{RunId: id, Types: []string{"assay.orchestrator.v1.RunStopped"}})
	for update := (&orchestratorv1.WatchRunResponse{}); err == nil && update.GetRun() == nil; {
		update, err = stream.Recv()
	}
	require.NoError(l, err)
	search, err := l.GetSearch(l.Context(), &orchestratorv1.GetSearchRequest{RunId: id})
	require.NoError(l, err)
	return search
}

func (l lab) requireAudits(search *orchestratorv1.GetSearchResponse) {
	report, err := l.audit.AuditRun(l.Context(), &orchestratorv1.AuditRunRequest{RunId: search.GetRun().GetId()})
	require.NoError(l, err)
	require.Equal(l, corev1.Verdict_VERDICT_ACCEPTED, report.GetAudit().GetVerdict(), report.GetAudit())
}

// lineage spells each candidate as its move's first letters and its parent.
func lineage(search *orchestratorv1.GetSearchResponse) string {
	var moves []string
	for _, c := range search.GetCandidates() {
		moves = append(moves, strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(c.GetMove().String(), "SEARCH_MOVE_"))+":"+c.GetParentId(), ":"))
	}
	return strings.Join(moves, " ")
}

func TestGreedyDraftsDebugsAndImproves(t *testing.T) {
	l := newLab(t, scripted.Sequence(slices.Concat(
		scores(5), []scripted.Reply{scripted.Code("x = 1\nraise ValueError('oops')")}, scores(-1, 7, 6, 9),
	)...))
	search := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 6, Drafts: 2, Parallel: 1})
	require.Equal(t, "draft draft debug:c2 improve:c1 debug:c3 improve:c4", lineage(search))
	require.Equal(t, "c6", search.GetResult().GetBestId())
	require.EqualValues(t, 4, search.GetResult().GetFeasible())
	require.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, search.GetRun().GetVerdict())

	fifth := search.GetCandidates()[4]
	require.Equal(t, []string{"c2", "c4"}, []string{fifth.GetFamily(), fifth.GetBestId()})
	require.Equal(t, judgev1.Relation_RELATION_WORSE, fifth.GetComparisons()[0].GetRelation())

	prompts := l.model.Requests()
	require.Contains(t, prompts[2].Prompt(), "line 2")
	require.Contains(t, prompts[2].Prompt(), "ValueError: oops")
	require.Contains(t, prompts[3].Prompt(), "a = 5")
	require.Contains(t, prompts[4].Prompt(), "a = -1")

	best, err := l.GetSearchCandidate(t.Context(), &orchestratorv1.GetSearchCandidateRequest{RunId: search.GetRun().GetId(), CandidateId: "c6"})
	require.NoError(t, err)
	require.Contains(t, best.GetCode(), `"a": 9`)
	require.Equal(t, `{"a": 9}`, best.GetRecord().GetArtifact().GetText())
}

func TestAFailureGetsOnlySoManyFixes(t *testing.T) {
	l := newLab(t, scripted.Sequence(scripted.Code("pass")))
	search := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 5, Drafts: 1, Parallel: 1})
	require.Equal(t, "draft debug:c1 debug:c2 draft debug:c4", lineage(search))
	require.Equal(t, corev1.Verdict_VERDICT_REJECTED, search.GetRun().GetVerdict())
}

func TestTopKTakesTheBestDraftsFamiliesInTurn(t *testing.T) {
	l := newLab(t, scripted.Sequence(scores(5, 1, 4, 50, 3, 60, 8, 2, 2)...))
	search := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 9, Drafts: 3, Parallel: 1, Policy: judgev1.AnchorPolicy_ANCHOR_POLICY_TOP_K, K: 2})
	require.Equal(t, "draft draft draft improve:c1 improve:c3 improve:c4 improve:c3 improve:c6 improve:c7", lineage(search))
	require.Len(t, search.GetCandidates()[4].GetComparisons(), 2, "against the best, and against its parent")
}

func TestATwoObjectiveSearchReturnsTheNonDominatedSet(t *testing.T) {
	l := newLab(t, func(request scripted.Request) scripted.Reply {
		random := rand.New(rand.NewPCG(1, uint64(request.Index)))
		a := random.IntN(8)
		return writes(`{"a": %d, "b": %d}`, a, a+random.IntN(4))
	})
	search := l.search(problem(twoGoals), &orchestratorv1.SearchSettings{Candidates: 40})
	dominates := func(x, y *orchestratorv1.SearchCandidate) bool {
		gainA, gainB := x.GetObservations()[0].GetNumber()-y.GetObservations()[0].GetNumber(), y.GetObservations()[1].GetNumber()-x.GetObservations()[1].GetNumber()
		return gainA >= 0 && gainB >= 0 && gainA+gainB > 0
	}
	all := search.GetCandidates()
	dominated := func(c *orchestratorv1.SearchCandidate, among []*orchestratorv1.SearchCandidate) bool {
		return slices.ContainsFunc(among, func(other *orchestratorv1.SearchCandidate) bool { return dominates(other, c) })
	}
	var want []string
	for i, c := range all {
		if !dominated(c, all) {
			want = append(want, c.GetId())
		}
		if parent := slices.IndexFunc(all, func(p *orchestratorv1.SearchCandidate) bool { return p.GetId() == c.GetParentId() }); parent >= 0 {
			require.False(t, dominated(all[parent], all[:max(i-3, 4)]), "%s builds on a candidate that was known to be dominated", c.GetId())
		}
	}
	require.Equal(t, want, search.GetResult().GetFrontier())
	require.Greater(t, len(want), 3)
	require.Less(t, len(want), 30)
}

func TestNoPromptHoldsWhatIsNotReported(t *testing.T) {
	l := newLab(t, scripted.Sequence(
		scripted.Code("def f(key): return 1"),
		scripted.Code("def f(key):\n    print(key)\n    raise type(key, (ValueError,), {})(key)"),
		scripted.Code("def f(key): return -1"),
	))
	source := upload("artifact: {path: a.py, function: f}\nreport: [shown]\n"+maximizeA, `
def verify(artifact, context):
    key = context.text('private/key')
    return {'a': (artifact(key) * 424242, key), 'shown': (31337, key), 'secret': key}`)
	search := l.search(source, &orchestratorv1.SearchSettings{Candidates: 6, Drafts: 1, Parallel: 1})
	require.Equal(t, "draft improve:c1 debug:c2 improve:c1 debug:c3 improve:c1", lineage(search))
	var prompts string
	for _, request := range l.model.Requests() {
		prompts += request.Prompt()
	}
	require.Contains(t, prompts, "shown = 31337")
	require.Contains(t, prompts, "it raised ValueError")
	require.NotContains(t, prompts, "hidden_canary")
	require.NotContains(t, prompts, "424242")
}

func TestEachKindOfFailureStaysApart(t *testing.T) {
	l := newLab(t, scripted.Sequence(scripted.Reply{}, writes("[1]"), writes(`{"other": 1}`), writes("{"), writes(`{"a": 1}`)))
	search := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 5, Drafts: 5, Parallel: 1})
	var kinds []string
	for _, c := range search.GetCandidates() {
		kinds = append(kinds, strings.TrimPrefix(c.GetFailureKind().String(), "FAILURE_KIND_"))
	}
	require.Equal(t, []string{"PROTOCOL", "SYSTEM", "SYSTEM", "CANDIDATE", "UNSPECIFIED"}, kinds)
	require.Equal(t, "c5", search.GetResult().GetBestId())
}

func TestABrokenVerifierStopsTheSearchUntilItIsResumed(t *testing.T) {
	l := newLab(t, scripted.Sequence(writes("[1]"), writes("[1]"), writes("[1]"), writes(`{"a": 1}`)))
	search := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 5, Parallel: 1})
	require.Equal(t, corev1.RunState_RUN_STATE_FAILED, search.GetRun().GetState())
	require.Len(t, l.model.Requests(), 3)

	_, err := l.runs.ResumeRun(t.Context(), &orchestratorv1.ResumeRunRequest{RunId: search.GetRun().GetId()})
	require.NoError(t, err)
	require.Equal(t, "c4", l.wait(search.GetRun().GetId()).GetResult().GetBestId())
	require.Len(t, l.model.Requests(), 5)
}

func TestASpentBudgetCompletesWithTheBestSoFar(t *testing.T) {
	l := newLab(t, scripted.Sequence(scores(1)...))
	for _, budget := range []*orchestratorv1.Budget{{Calls: 3}, {Tokens: 1}} {
		search := l.start(&orchestratorv1.StartSearchRequest{Problem: problem(maximizeA), Options: &orchestratorv1.RunOptions{Budget: budget}})
		require.Equal(t, corev1.RunState_RUN_STATE_COMPLETED, search.GetRun().GetState())
		require.True(t, search.GetResult().GetOutOfBudget())
		require.NotEmpty(t, search.GetResult().GetBestId())
		require.EqualValues(t, len(search.GetCandidates()), search.GetRun().GetUsage().GetCalls())
		require.LessOrEqual(t, len(search.GetCandidates()), 4)
	}
}

func TestOneEngineSearchesEveryBuiltinProblem(t *testing.T) {
	var reply atomic.Value
	l := newLab(t, func(scripted.Request) scripted.Reply { return reply.Load().(scripted.Reply) })
	for name, program := range map[string]string{
		"knapsack":   `open("solution.json", "w").write('{"selected": [0]}')`,
		"regression": "import csv\nrows = csv.DictReader(open('test.csv'))\nopen('predictions.csv', 'w').write('id,y\\n' + ''.join(r['id'] + ',0\\n' for r in rows))",
		"mechanism":  `open("parameters.json", "w").write('{"mass": 2, "damping": 3, "stiffness": 80}')`,
		"circles":    "import json\njson.dump({'circles': [[(i + 1) / 27, 0.5, 0.01] for i in range(26)]}, open('circles.json', 'w'))",
		"speedup":    "import bisect\ndef count_inversions(v):\n    s, n = [], 0\n    for x in v:\n        n += len(s) - bisect.bisect(s, x)\n        bisect.insort(s, x)\n    return n",
	} {
		reply.Store(scripted.Code(program))
		search := l.search(&verifierv1.ProblemSource{Builtin: name}, &orchestratorv1.SearchSettings{Candidates: 2, Drafts: 1})
		require.Equal(t, "draft improve:c1", lineage(search), search.GetCandidates())
		require.EqualValues(t, 2, search.GetResult().GetFeasible())
	}
}

func TestASearchsClockLeavesOutAnOutage(t *testing.T) {
	l := newLab(t, scripted.Sequence(scripted.Reply{Status: http.StatusServiceUnavailable, RetryAfter: "2"}, writes(`{"a": 1}`)))
	began := time.Now()
	found := l.search(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 1, Drafts: 1})
	require.Positive(t, found.GetRun().GetSeconds())
	require.LessOrEqual(t, found.GetRun().GetSeconds(), time.Since(began).Seconds()-2)
}
