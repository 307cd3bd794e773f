package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/problemtext"
)

// shownDiffLines is how much of the best's diff is printed. Its file has all of it.
const shownDiffLines = 200

func printSearch(w io.Writer, search *orchestratorv1.GetSearchResponse, saved []string, diff string) {
	result, spec := search.GetResult(), search.GetSpec().GetProblem().GetJudge()
	byID, failures := map[string]*orchestratorv1.SearchCandidate{}, map[corev1.FailureKind]int{}
	for _, candidate := range search.GetCandidates() {
		byID[candidate.GetId()] = candidate
		if candidate.GetMove() != orchestratorv1.SearchMove_SEARCH_MOVE_START {
			failures[candidate.GetFailureKind()]++
		}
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
		score := cmp.Or(problemtext.Measured(result.GetFigures().GetValues()), problemtext.Score(spec, best.GetObservations()))
		fmt.Fprintf(w, "Best: %s, %s\n", best.GetId(), score)
		printFigures(w, search)
		fmt.Fprintf(w, "Lineage: %s\n", strings.Join(lineage, " → "))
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
	printTallies(w, search)
	if result.GetOutOfBudget() {
		fmt.Fprintln(w, "The budget ended the search.")
	}
	if assurance := search.GetRun().GetAssurance(); assurance != "" {
		fmt.Fprintf(w, "Assurance: %s\n", assurance)
	}
	for _, caveat := range search.GetRun().GetCaveats() {
		fmt.Fprintf(w, "Caveat: %s\n", caveat)
	}
	if len(saved) > 0 {
		fmt.Fprintf(w, "Files: %s\n", strings.Join(saved, ", "))
	}
	if lines := slices.Collect(strings.Lines(diff)); len(lines) > shownDiffLines {
		fmt.Fprintf(w, "\n%s… %d more lines in %s\n", strings.Join(lines[:shownDiffLines], ""), len(lines)-shownDiffLines, searchDiffFile)
	} else if diff != "" {
		fmt.Fprintf(w, "\n%s", diff)
	}
}

// printFigures says how the best stands to the start, and how it does on the final set.
func printFigures(w io.Writer, search *orchestratorv1.GetSearchResponse) {
	result := search.GetResult()
	switch figures := result.GetFigures(); {
	case len(search.GetSpec().GetStarts()) == 0:
	case !result.GetImproved():
		fmt.Fprintln(w, "No candidate was shown to be better than the start.")
	case len(figures.GetDifferences()) == 0:
		fmt.Fprintln(w, "Start: not feasible")
	default:
		fmt.Fprintf(w, "Start: %s, %s\nImprovement: %s\n", result.GetStartId(), problemtext.Measured(figures.GetOtherValues()), changes(figures))
	}
	if final := result.GetFinalFigures(); final != nil {
		fmt.Fprintf(w, "Final set: %s", cmp.Or(problemtext.Measured(final.GetValues()), "the best is not feasible there"))
		if len(final.GetDifferences()) > 0 {
			fmt.Fprintf(w, "; against the start, %s", changes(final))
		}
		fmt.Fprintln(w)
	}
	if values := result.GetFigures().GetValues(); len(values) > 0 && values[0].GetRepeats() > 1 {
		fmt.Fprintf(w, "These are means of %d fresh measurements, with 95%% intervals.\n", values[0].GetRepeats())
	}
}

// changes words each objective's difference from the start, such as "value +67 (+8.4%)".
func changes(figures *judgev1.EstimateResponse) string {
	var all []string
	for i, difference := range figures.GetDifferences() {
		by, from := difference.GetMean().GetNumber(), figures.GetOtherValues()[i].GetMean().GetNumber()
		text := problemtext.Interval(difference)
		if difference.GetMargin() == 0 {
			text = fmt.Sprintf("%.10g", by)
		}
		if by > 0 {
			text = "+" + text
		}
		if from != 0 {
			text += fmt.Sprintf(" (%+.1f%%)", 100*by/math.Abs(from))
		}
		all = append(all, difference.GetMean().GetName()+" "+text)
	}
	return strings.Join(all, ", ")
}

// printTallies counts the candidates that were not run again, and each model's calls where several shared the search.
func printTallies(w io.Writer, search *orchestratorv1.GetSearchResponse) {
	repeated, calls := 0, map[string]int{}
	for _, c := range search.GetCandidates() {
		if calls[c.GetModel()]++; c.GetSameAs() != "" {
			repeated++
		}
	}
	if repeated > 0 {
		fmt.Fprintf(w, "Not run again: %d equal to an earlier program\n", repeated)
	}
	for _, model := range search.GetSpec().GetSettings().GetModels() {
		fmt.Fprintf(w, "Calls to %s: %d\n", model, calls[model])
	}
}

// describeCandidate is a search's candidate as a line of `assay show`.
func describeCandidate(c *orchestratorv1.SearchCandidate) string {
	move := strings.TrimSpace(word(c.GetMove()) + " " + c.GetParentId())
	if c.GetSameAs() != "" {
		move += ", the same program as " + c.GetSameAs()
	}
	return fmt.Sprintf("%s, %s: %s", move, word(c.GetVerdict()), strings.Join(c.GetReasons(), "; "))
}

// describeEvaluation is the run and verification of one artifact as a line of `assay show`.
func describeEvaluation(evaluation *orchestratorv1.ArtifactEvaluation) string {
	execution := evaluation.GetResponse().GetExecution()
	facts := problemtext.Facts(execution.GetObservations(), func(o *corev1.Observation) bool { return o.GetValue() != nil })
	return cmp.Or(execution.GetDetail().GetMessage(), strings.Join(facts, ", "), word(execution.GetCause()), "private")
}
