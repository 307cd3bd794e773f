package search_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// scoring returns a program whose artifact has that value for a.
func scoring(a int) string {
	return fmt.Sprintf("import json\n# EVOLVE-BLOCK-START\na = %d\n# EVOLVE-BLOCK-END\njson.dump({'a': a}, open('a.json', 'w'))\n", a)
}

func replaces(old, with string) scripted.Reply {
	return scripted.Reply{Text: fmt.Sprintf("A change.\n<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", old, with)}
}

func inTurn(candidates int32) *orchestratorv1.SearchSettings {
	return &orchestratorv1.SearchSettings{Candidates: candidates, Parallel: 1}
}

func (l lab) from(source *verifierv1.ProblemSource, settings *orchestratorv1.SearchSettings, programs ...string) *orchestratorv1.GetSearchResponse {
	request := &orchestratorv1.StartSearchRequest{Problem: source, Settings: settings}
	for _, code := range programs {
		request.Starts = append(request.Starts, &verifierv1.StartingProgram{Name: "mine.py", Code: code})
	}
	return l.start(request)
}

func (l lab) candidate(search *orchestratorv1.GetSearchResponse, id string) *orchestratorv1.GetSearchCandidateResponse {
	found, err := l.GetSearchCandidate(l.Context(), &orchestratorv1.GetSearchCandidateRequest{RunId: search.GetRun().GetId(), CandidateId: id})
	require.NoError(l, err)
	return found
}

func (l lab) prompt(index int) string { return l.model.Requests()[index].Prompt() }

func TestEachFormOfEditImprovesTheBestStart(t *testing.T) {
	l := newLab(t, scripted.Sequence(
		replaces("a = 5", "a = 6"),
		scripted.Reply{Text: "```diff\n--- a/mine.py\n+++ b/mine.py\n@@ -3 +3 @@\n-a = 6\n+a = 7\n```"},
		scripted.Code(scoring(8)),
	))
	search := l.from(problem(maximizeA), inTurn(3), scoring(2), scoring(5))
	require.Equal(t, "start start improve:s2 improve:c1 improve:c2", lineage(search))
	result := search.GetResult()
	require.Equal(t, []any{"c3", "s2", true, int32(3)}, []any{result.GetBestId(), result.GetStartId(), result.GetImproved(), result.GetCandidates()})
	require.InDelta(t, 3, result.GetFigures().GetDifferences()[0].GetMean().GetNumber(), 0)
	require.Contains(t, l.candidate(search, "c3").GetDiff(), "-a = 5\n+a = 8\n")

	require.Contains(t, l.prompt(0), "This code works:\n```python\n"+scoring(5)+"```\n\nIts verified results:\n- a = 5")
	require.Contains(t, l.prompt(0), "for ideas only (a = 2):\n```python\n"+scoring(2))
	l.requireAudits(search)
}

func TestAStartThatMissesAGateIsRepaired(t *testing.T) {
	l := newLab(t, scripted.Sequence(replaces("a = -3", "a = -2"), replaces("a = -2", "a = -1"), replaces("a = -3", "a = 4")))
	search := l.from(problem(maximizeA), inTurn(3), scoring(-3))
	require.Equal(t, "start debug:s1 debug:c1 debug:s1", lineage(search))
	require.Contains(t, l.prompt(0), "a = -3")
	require.Equal(t, "c3", search.GetResult().GetBestId())
	require.True(t, search.GetResult().GetImproved())
}

func TestTheNextPromptExplainsAnEditThatCouldNotBeUsed(t *testing.T) {
	cutOff := scripted.Reply{Text: "```python\nimport json\n", FinishReason: "length"}
	l := newLab(t, scripted.Sequence(
		replaces("b = 5", "b = 6"), replaces("json.dump({'a': a}, open('a.json', 'w'))", "pass"), scripted.Code("a = 9"), cutOff, replaces("a = 5", "a = 6"), scripted.Code(scoring(1)),
	))
	search := l.from(problem(maximizeA), inTurn(6), scoring(5))
	for i, why := range []string{`the code has no line "b = 5"`, "only lines between EVOLVE-BLOCK-START", "must stay as they are", "cut off for its length"} {
		require.Equal(t, corev1.FailureKind_FAILURE_KIND_PROTOCOL, search.GetCandidates()[i+1].GetFailureKind())
		require.Contains(t, l.prompt(i+1), why)
	}
	require.NotContains(t, l.prompt(5), "could not be used")
	require.Equal(t, "c5", search.GetResult().GetBestId())
	l.requireAudits(search)
}

func TestAProgramThatDiffersOnlyInLayoutIsNotRunAgain(t *testing.T) {
	l := newLab(t, scripted.Sequence(replaces("a = 5", "\na=5  # five"), replaces("a = 5", "a = 5.0")))
	search := l.from(problem(maximizeA), inTurn(2), scoring(5))
	require.Equal(t, []string{"s1", ""}, []string{search.GetCandidates()[1].GetSameAs(), search.GetCandidates()[2].GetSameAs()})
	require.Equal(t, "s1", l.candidate(search, "c1").GetExecution().GetCandidateId())
	require.Contains(t, l.prompt(1), "tried already")
	require.False(t, search.GetResult().GetImproved())
}

func TestTheModelThatImprovesGetsMoreCalls(t *testing.T) {
	l := newLab(t, func(request scripted.Request) scripted.Reply {
		if request.Model == "strong" {
			return scripted.Code(scoring(100 + request.Index))
		}
		return scripted.Code(scoring(0))
	})
	l.from(problem(maximizeA), &orchestratorv1.SearchSettings{Candidates: 20, Parallel: 1, Models: []string{"weak", "strong"}}, scoring(5))
	calls := map[string]int{}
	for _, request := range l.model.Requests() {
		calls[request.Model]++
	}
	require.Greater(t, calls["strong"], 3*calls["weak"])
	require.Greater(t, calls["weak"], 1, "a model that began badly is tried again")
}

func TestOnlyWhatPassesAStageMeetsTheNext(t *testing.T) {
	l := newLab(t, scripted.Sequence(replaces("a = 5", "a = 50"), replaces("a = 50", "a = 7")))
	source := upload("artifact: {path: a.json}\nstages: [{function: quick, gates: [small]}]\n"+maximizeA, `
def quick(artifact, context):
    return {'small': artifact['a'] < 10}

def verify(artifact, context):
    assert artifact['a'] < 10
    return artifact`)
	search := l.from(source, inTurn(2), scoring(5))
	require.Equal(t, corev1.FailureKind_FAILURE_KIND_CANDIDATE, search.GetCandidates()[1].GetFailureKind())
	require.Len(t, search.GetCandidates()[1].GetObservations(), 1)
	require.Equal(t, "c2", search.GetResult().GetBestId())
	l.requireAudits(search)
}

func TestTheFinalSetIsReportedAndNeverSelectedOn(t *testing.T) {
	l := newLab(t, scripted.Sequence(replaces("a = 5", "a = 7"), replaces("a = 7", "a = 6")))
	source := upload("artifact: {path: a.json}\nobjectives: [{observation: a, direction: maximize}]\n", `
import os
def verify(artifact, context):
    assert not os.path.exists('final')
    return {'a': artifact['a'] * int(context.text('private/factor'))}`)
	source.Files = append(source.Files, &corev1.File{Path: "private/factor", Content: []byte("1")}, &corev1.File{Path: "final/private/factor", Content: []byte("-1000")})
	search := l.from(source, inTurn(2), scoring(5))
	final := search.GetResult().GetFinalFigures()
	require.Equal(t, "c1", search.GetResult().GetBestId())
	require.Equal(t, []float64{-7000, -5000}, []float64{final.GetValues()[0].GetMean().GetNumber(), final.GetOtherValues()[0].GetMean().GetNumber()})
	l.requireAudits(search)
}

// noisy adds noise of standard deviation 1 to a. Two artifacts share none of it, even under one seed.
func noisy() *verifierv1.ProblemSource {
	return upload("artifact: {path: a.json}\nobjectives: [{observation: a, direction: maximize}]\n", `
import random
def verify(artifact, context):
    return {'a': artifact['a'] + random.Random(f'{context.seed} {artifact}').gauss(0, 1)}`)
}

func TestUnderNoiseANewBestIsMeasuredAgain(t *testing.T) {
	l := newLab(t, scripted.Sequence(writes(`{"a": 0, "try": 1}`), writes(`{"a": 0, "try": 2}`), writes(`{"a": 10}`)))
	search := l.from(noisy(), &orchestratorv1.SearchSettings{Candidates: 3, Parallel: 1, Seed: new(uint32(1))}, `open('a.json', 'w').write('{"a": 0}')`)
	all := search.GetCandidates()
	require.Equal(t, []string{"s1", "s1", "c3"}, []string{all[1].GetBestId(), all[2].GetBestId(), all[3].GetBestId()})
	require.GreaterOrEqual(t, all[3].GetRepeated().GetValues()[0].GetRepeats(), int32(8))
	gain := search.GetResult().GetFigures().GetDifferences()[0]
	require.InDelta(t, 0.75, gain.GetMargin(), 0.4)
	require.InDelta(t, 10, gain.GetMean().GetNumber(), 2*gain.GetMargin())
	l.requireAudits(search)
}

func TestAFinishedSearchGoesOnWithoutAskingAgain(t *testing.T) {
	l := newLab(t, scripted.Sequence(replaces("a = 5", "a = 6"), replaces("absent", ""), replaces("a = 6", "a = 9")))
	first := l.from(problem(maximizeA), inTurn(2), scoring(5))
	_, err := l.StartSearch(t.Context(), &orchestratorv1.StartSearchRequest{Continues: first.GetRun().GetId()})
	require.Equal(t, codes.FailedPrecondition, status.Code(err))

	second := l.start(&orchestratorv1.StartSearchRequest{Continues: first.GetRun().GetId(), Settings: &orchestratorv1.SearchSettings{Candidates: 3}})
	require.Equal(t, "start improve:s1 improve:c1 improve:c1", lineage(second))
	require.Len(t, l.model.Requests(), 3)
	require.Equal(t, scoring(6), l.candidate(second, "c1").GetCode())
	require.Contains(t, l.candidate(second, second.GetResult().GetBestId()).GetDiff(), "-a = 5\n+a = 9\n")
	l.requireAudits(second)
}

func TestIslandsBuildOnMoreThanTheBest(t *testing.T) {
	l := newLab(t, func(request scripted.Request) scripted.Reply { return scripted.Code(scoring(request.Index)) })
	search := l.from(problem(maximizeA+"archive: [a]\n"), inTurn(12), scoring(50))
	require.Equal(t, "s1", search.GetResult().GetBestId())
	require.True(t, slices.ContainsFunc(search.GetCandidates()[1:], func(c *orchestratorv1.SearchCandidate) bool { return c.GetParentId() != "s1" }))
	for i, c := range search.GetCandidates()[1:] {
		require.EqualValues(t, i%3, c.GetIsland())
	}
	l.requireAudits(search)
}
