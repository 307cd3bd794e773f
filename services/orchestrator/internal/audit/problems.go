package audit

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkProblem holds the Judge's specs and entrants to the problem and to what its verifier observed.
func (r *runAudit) checkProblem(problem *verifierv1.Problem) {
	r.note("a problem's private data is not in a record, so prompts were not searched for it; `assay replay` recomputes an artifact's evidence")
	for event, judgement := range export.Each[*orchestratorv1.Judgement](r.Record) {
		recorded, frozen := judgement.GetRequest().GetSpec(), proto.CloneOf(problem.GetJudge())
		// A search also asks for the frontier of several objectives, whatever their own rule.
		if recorded.GetRule() == judgev1.Rule_RULE_PARETO && frozen.GetRule() != recorded.GetRule() && r.byKey["judge/"+frozen.GetRule().String()] != nil && len(frozen.GetObjectives()) > 1 {
			frozen.Rule = judgev1.Rule_RULE_PARETO
		}
		if frozen.GetRule() == judgev1.Rule_RULE_PARETO {
			for _, objective := range frozen.GetObjectives() {
				objective.Weight = 0
			}
		}
		r.compare(checkSettings, event, "request.spec", recorded, frozen, "the problem gives")
	}
	executions := map[string][]*corev1.Execution{}
	for event, evaluation := range export.Each[*orchestratorv1.ArtifactEvaluation](r.Record) {
		// Repeats, and verifications on the final set, are in no judgement. The replay of the flow checks them.
		if execution := evaluation.GetResponse().GetExecution(); path.Base(event.GetKey()) == "evaluate" {
			executions[execution.GetCandidateId()] = append(executions[execution.GetCandidateId()], execution)
		}
	}
	for _, candidate := range export.Each[*orchestratorv1.SearchCandidate](r.Record) {
		if first := candidate.GetSameAs(); first != "" {
			executions[candidate.GetId()] = executions[first]
		}
	}
	r.checkEntrants(func(id string) []*corev1.Execution { return executions[id] })
}

func (r *runAudit) checkArtifact(spec *orchestratorv1.VerifyArtifactSpec) {
	r.checkProblem(spec.GetProblem())
	if event, judgement := export.Last[*orchestratorv1.Judgement](r.Record); r.Completed() && (event != nil || r.Entry.GetStatus().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED) {
		r.checkStatus(judgement.GetResponse().GetVerdict(), "the Judge gave")
	}
}

// checkSearch holds each program that ran to where it came from, and then works the flow again.
func (r *runAudit) checkSearch(ctx context.Context, spec *orchestratorv1.SearchSpec) error {
	r.checkProblem(spec.GetProblem())
	programs := map[string]string{}
	for i, start := range spec.GetStarts() {
		programs[fmt.Sprintf("s%d", i+1)] = start.GetCode()
	}
	for _, event := range r.Events {
		id, _, _ := strings.Cut(event.GetKey(), "/")
		switch step := event.Message.(type) {
		case *orchestratorv1.ModelCall:
			programs[id] = step.GetResponse().GetAnswer().GetCode()
		case *orchestratorv1.InheritedCandidate:
			programs[id] = step.GetCode()
			r.note("this search continues run %s, whose own audit covers the replies behind the candidates that it took over", spec.GetEarlier().GetRunId())
		case *orchestratorv1.ArtifactEvaluation:
			// A repeat verifies an artifact, and runs no program.
			if step.GetCode() != "" || event.GetKey() == id+"/evaluate" {
				code := programs[step.GetResponse().GetExecution().GetCandidateId()]
				r.compare(checkSettings, event, "", &orchestratorv1.ArtifactEvaluation{Code: step.GetCode()}, &orchestratorv1.ArtifactEvaluation{Code: code}, "the model's reply gives")
			}
		}
	}
	if r.rules >= rules.Second {
		return r.replay(ctx)
	}
	r.checkFirstSearch(spec)
	return nil
}

// checkFirstSearch checks a search of the first rules, whose events a replay would not give field for field.
func (r *runAudit) checkFirstSearch(spec *orchestratorv1.SearchSpec) {
	for event, call := range export.Each[*orchestratorv1.ModelCall](r.Record) {
		options := proto.CloneOf(cmp.Or(call.GetRequest().GetOptions(), &generatorv1.ModelOptions{}))
		frozen := proto.CloneOf(cmp.Or(spec.GetSettings().GetModel(), &generatorv1.ModelOptions{}))
		options.Seed, frozen.Seed = nil, nil // each call derives its own
		r.compare(checkSettings, event, "request.options", options, frozen, fromSettings)
	}
	if result, ok := r.Result().(*orchestratorv1.SearchResult); ok {
		r.checkSearchResult(spec, result)
	}
}

func (r *runAudit) checkSearchResult(spec *orchestratorv1.SearchSpec, result *orchestratorv1.SearchResult) {
	derived := &orchestratorv1.SearchResult{}
	verdicts := map[string]corev1.Verdict{}
	for _, judgement := range export.Each[*orchestratorv1.Judgement](r.Record) {
		response := judgement.GetResponse()
		if derived.GetBestId() == "" && response.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
			derived.BestId = response.GetSelectedId()
		}
		if len(spec.GetProblem().GetJudge().GetObjectives()) > 1 {
			derived.Frontier = response.GetFrontier()
		}
		for _, standing := range response.GetStandings() {
			verdicts[standing.GetId()] = standing.GetVerdict()
		}
	}
	for event, candidate := range export.Each[*orchestratorv1.SearchCandidate](r.Record) {
		derived.Candidates++
		verdict, judged := verdicts[candidate.GetId()]
		if verdict == corev1.Verdict_VERDICT_ACCEPTED {
			derived.Feasible++
		}
		if judged || candidate.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
			r.compare(checkVerdicts, event, "", &corev1.RunStatus{Verdict: candidate.GetVerdict()}, &corev1.RunStatus{Verdict: verdict}, "the Judge gave")
		}
	}
	derived.OutOfBudget = derived.GetCandidates() < spec.GetSettings().GetCandidates()
	stopped, _ := export.Last[*orchestratorv1.RunStopped](r.Record)
	r.compare(checkVerdicts, stopped, "result", result, derived, "the Judge gave")
	if derived.GetBestId() != "" || r.Entry.GetStatus().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
		r.checkStatus(verdicts[derived.GetBestId()], "the Judge gave")
	}
}
