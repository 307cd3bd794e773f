package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/problemtext"
)

func printSearch(w io.Writer, search *orchestratorv1.GetSearchResponse, saved []string) {
	result, spec := search.GetResult(), search.GetSpec().GetProblem().GetJudge()
	byID, failures := map[string]*orchestratorv1.SearchCandidate{}, map[corev1.FailureKind]int{}
	for _, candidate := range search.GetCandidates() {
		byID[candidate.GetId()] = candidate
		failures[candidate.GetFailureKind()]++
	}
	if best := byID[result.GetBestId()]; best != nil {
		var lineage []string
		for c := best; c != nil; c = byID[c.GetParentId()] {
			lineage = append(lineage, fmt.Sprintf("%s (%s)", c.GetId(), word(c.GetMove())))
		}
		if len(lineage) > 8 {
			lineage = slices.Replace(lineage, 4, len(lineage)-2, fmt.Sprintf("%d more", len(lineage)-6))
		}
		slices.Reverse(lineage)
		fmt.Fprintf(w, "Best: %s, %s\nLineage: %s\n", best.GetId(), problemtext.Score(spec, best.GetObservations()), strings.Join(lineage, " → "))
	} else {
		fmt.Fprintf(w, "No result: %s\n", search.GetRun().GetMessage())
		for _, c := range search.GetCandidates()[max(len(byID)-5, 0):] {
			fmt.Fprintf(w, "  %s: %s\n", c.GetId(), safeLine(strings.Join(c.GetReasons(), "; "), 160))
		}
	}
	if frontier := result.GetFrontier(); len(frontier) > 0 {
		fmt.Fprintf(w, "Frontier, %d candidates:\n", len(frontier))
		for _, id := range frontier {
			fmt.Fprintf(w, "  %s  %s\n", id, problemtext.Score(spec, byID[id].GetObservations()))
		}
	}
	usage, about := search.GetRun().GetUsage(), ""
	if usage.GetTokensEstimated() {
		about = "≈ "
	}
	fmt.Fprintf(w, "Candidates: %d (%d feasible, %d failed, %d unusable replies, %d verifier failures); %s%d tokens, %.1f s\n",
		result.GetCandidates(), result.GetFeasible(), failures[corev1.FailureKind_FAILURE_KIND_CANDIDATE],
		failures[corev1.FailureKind_FAILURE_KIND_PROTOCOL], failures[corev1.FailureKind_FAILURE_KIND_SYSTEM],
		about, usage.GetPromptTokens()+usage.GetCompletionTokens(), search.GetRun().GetSeconds())
	if result.GetOutOfBudget() {
		fmt.Fprintln(w, "The budget ended the search.")
	}
	if len(saved) > 0 {
		fmt.Fprintf(w, "Files: %s\n", strings.Join(saved, ", "))
	}
}

// describeCandidate is a search's candidate as a line of `assay show`.
func describeCandidate(c *orchestratorv1.SearchCandidate) string {
	move := strings.TrimSpace(word(c.GetMove()) + " " + c.GetParentId())
	return fmt.Sprintf("%s, %s: %s", move, word(c.GetVerdict()), strings.Join(c.GetReasons(), "; "))
}

// describeEvaluation is the run and verification of one artifact as a line of `assay show`.
func describeEvaluation(evaluation *orchestratorv1.ArtifactEvaluation) string {
	execution := evaluation.GetResponse().GetExecution()
	facts := problemtext.Facts(execution.GetObservations(), func(o *corev1.Observation) bool { return o.GetValue() != nil })
	return cmp.Or(execution.GetDetail().GetMessage(), strings.Join(facts, ", "), word(execution.GetCause()), "private")
}
