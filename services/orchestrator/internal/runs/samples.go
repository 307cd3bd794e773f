package runs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const (
	defaultSamplePage = 25
	maxSampleBytes    = 100_000
)

// failure is a sample that did not pass, and the candidate that was run for it.
type failure struct {
	*orchestratorv1.FailedSample
	candidateID string
}

// ListFailedSamples implements RunService.
func (s *Server) ListFailedSamples(ctx context.Context, request *orchestratorv1.ListFailedSamplesRequest) (*orchestratorv1.ListFailedSamplesResponse, error) {
	run, err := s.engine.Get(ctx, request.GetRunId())
	if err != nil {
		return nil, err
	}
	if !run.GetSpec().MessageIs(&orchestratorv1.ScoreSpec{}) {
		return nil, status.Errorf(codes.InvalidArgument, "only a score has samples, and run %d is of the kind %s", run.GetNumber(), run.GetKind())
	}
	var matching []failure
	err = engine.Each(ctx, s.engine, run.GetId(), func(tally *orchestratorv1.TaskTally) {
		if strings.Contains(strings.ToLower(tally.GetTaskId()), strings.ToLower(request.GetTask())) {
			matching = append(matching, failuresIn(tally, request.GetOutcome())...)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(matching, func(a, b failure) int { return cmp.Compare(a.GetIndex(), b.GetIndex()) })
	response := &orchestratorv1.ListFailedSamplesResponse{Total: int32(len(matching))}
	rest := matching[min(int(request.GetOffset()), len(matching)):]
	for _, sample := range rest[:min(int(cmp.Or(request.GetPageSize(), defaultSamplePage)), len(rest))] {
		if err := s.explain(ctx, run.GetId(), sample); err != nil {
			return nil, err
		}
		response.Samples = append(response.Samples, sample.FailedSample)
	}
	return response, nil
}

// failuresIn returns those of a task's samples that ended in the wanted way, or in any way but a pass.
func failuresIn(tally *orchestratorv1.TaskTally, wanted string) (failures []failure) {
	firstOf := map[string]*int32{}
	for _, sample := range tally.GetSamples() {
		failed := &orchestratorv1.FailedSample{
			Index: sample.GetIndex(), Line: sample.GetLine(), TaskId: tally.GetTaskId(), Outcome: outcomeOf(sample), SameAs: firstOf[sample.GetCandidateId()],
		}
		firstOf[sample.GetCandidateId()] = cmp.Or(failed.SameAs, &failed.Index)
		if failed.GetOutcome() != "" && (wanted == "" || wanted == failed.GetOutcome()) {
			failures = append(failures, failure{failed, sample.GetCandidateId()})
		}
	}
	return failures
}

// outcomeOf returns "" for a sample that passed.
func outcomeOf(sample *orchestratorv1.TalliedSample) string {
	switch {
	case sample.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		return ""
	case sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM:
		return "unscored"
	case sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_PROTOCOL:
		return "unusable"
	case sample.GetVerdict() == corev1.Verdict_VERDICT_REJECTED:
		return "failed"
	}
	return "unverified"
}

// explain fills in a sample's code and cause from its steps, as the caller may see them.
func (s *Server) explain(ctx context.Context, runID string, sample failure) error {
	sample.Cause = "a system failure kept it from running"
	steps := &evidencev1.ReadEventsRequest{RunId: runID, Keys: []string{sample.candidateID + "/extract", sample.candidateID + "/" + observe.Hidden}}
	err := s.engine.Events(ctx, steps, func(event *orchestratorv1.RunEvent) error {
		step, err := event.GetPayload().UnmarshalNew()
		switch step := step.(type) {
		case *orchestratorv1.ReplyExtracted:
			sample.Code, sample.Cause = step.GetReply(), cmp.Or(step.GetFailure().GetMessage(), sample.GetCause())
		case *orchestratorv1.Verification:
			for i, execution := range step.GetExecutions() {
				sample.Code, sample.Execution, sample.Cause = step.GetRequest().GetCandidates()[i].GetCode(), execution, causeOf(execution)
			}
		}
		return err
	})
	sample.Code = strings.ToValidUTF8(sample.GetCode()[:min(len(sample.GetCode()), maxSampleBytes)], "")
	return err
}

func causeOf(execution *corev1.Execution) string {
	if outcome.IsTaskFault(execution) {
		return "broken task: " + execution.GetTaskFault()
	}
	cause := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(execution.GetCause().String(), "CAUSE_"), "_", " "))
	if execution.GetCause() == corev1.Cause_CAUSE_WRONG_ANSWER {
		return cmp.Or(execution.GetDetail().GetMessage(), cause)
	}
	return cmp.Or(execution.GetDetail().GetMessage(), execution.GetBuiltinException(), cause)
}
