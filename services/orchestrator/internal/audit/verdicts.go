package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkExecutions derives each execution's counts and verdict from its outcomes.
func (r *runAudit) checkExecutions(context.Context) error {
	for event, verification := range export.Each[*orchestratorv1.Verification](r.Record) {
		request := verification.GetRequest()
		want := len(request.GetCandidates()) * len(request.GetSuiteRefs())
		if at := slices.IndexFunc(verification.GetExecutions(), observe.EndsSelection); at >= 0 && request.GetOptions().GetForSelection() {
			want = at + 1
		}
		if len(verification.GetExecutions()) != want {
			r.find(checkVerdicts, event, "it holds %d executions, where its request makes %d", len(verification.GetExecutions()), want)
			continue
		}
		for i, execution := range verification.GetExecutions() {
			suites := request.GetSuiteRefs()
			if execution.GetCandidateId() != request.GetCandidates()[i/len(suites)].GetId() || execution.GetSuite().GetRef() != suites[i%len(suites)] {
				r.find(checkVerdicts, event, "execution %d is not of the candidate and suite that were asked for", i)
			}
			r.compare(checkVerdicts, event, fmt.Sprintf("executions[%d].tests", i), execution.GetTests(), recount(execution), "its outcomes give")
		}
	}
	return nil
}

// recount returns an execution's results with the counts and verdict that follow from its outcomes.
func recount(execution *corev1.Execution) *corev1.TestResults {
	tests := proto.CloneOf(cmp.Or(execution.GetTests(), &corev1.TestResults{}))
	outcomes := outcome.Of(tests)
	tests.Passed, tests.Total = outcomes.Score()
	switch {
	case tests.GetPassed() > 0 && tests.GetPassed() == tests.GetTotal() && execution.GetCause() == corev1.Cause_CAUSE_UNSPECIFIED:
		tests.Verdict = corev1.Verdict_VERDICT_ACCEPTED
	case outcomes.HasFailure(), tests.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		tests.Verdict = corev1.Verdict_VERDICT_REJECTED
	}
	return tests
}

// checkDecisions has the Judge answer each recorded request again.
func (r *runAudit) checkDecisions(ctx context.Context) error {
	judge := r.engine.Judge
	for _, event := range r.Events {
		var (
			recorded, derived proto.Message
			err               error
		)
		check := checkVerdicts
		switch step := event.Message.(type) {
		case *orchestratorv1.Judgement:
			recorded = step.GetResponse()
			derived, err = judge.Judge(ctx, step.GetRequest())
		case *orchestratorv1.Flagging:
			recorded = step.GetResponse()
			derived, err = judge.Flag(ctx, step.GetRequest())
		case *orchestratorv1.PassAtKEstimate:
			check, recorded = checkMetrics, step.GetResponse()
			derived, err = judge.PassAtK(ctx, step.GetRequest())
		case *orchestratorv1.EvalSummary:
			check, recorded = checkMetrics, step.GetResponse()
			derived, err = judge.Summarize(ctx, step.GetRequest())
		default:
			continue
		}
		if r.refused(check, event, err) {
			continue
		}
		if err != nil {
			return err
		}
		r.compare(check, event, "response", recorded, derived, "the Judge gives")
	}
	return nil
}

// checkEntrants holds what the Judge was told of each candidate to the candidate's executions.
func (r *runAudit) checkEntrants(executionsOf func(id string) []*corev1.Execution) {
	for event, judgement := range export.Each[*orchestratorv1.Judgement](r.Record) {
		for i, entrant := range judgement.GetRequest().GetEntrants() {
			found := observe.Observations(executionsOf(entrant.GetId())...)
			for j, told := range entrant.GetObservations() {
				at := slices.IndexFunc(found, func(o *corev1.Observation) bool { return o.GetName() == told.GetName() })
				if at < 0 {
					r.find(checkVerdicts, event, "the execution behind the observation %q of %s is missing", told.GetName(), entrant.GetId())
					continue
				}
				r.compare(checkVerdicts, event, fmt.Sprintf("request.entrants[%d].observations[%d]", i, j),
					&corev1.Observation{Value: told.GetValue()}, &corev1.Observation{Value: found[at].GetValue()}, "its execution gives")
			}
		}
	}
}

// executions returns the executions in the record's verifications, by candidate.
func (r *runAudit) executions() map[string][]*corev1.Execution {
	byCandidate := map[string][]*corev1.Execution{}
	for _, verification := range export.Each[*orchestratorv1.Verification](r.Record) {
		for _, execution := range verification.GetExecutions() {
			byCandidate[execution.GetCandidateId()] = append(byCandidate[execution.GetCandidateId()], execution)
		}
	}
	return byCandidate
}
