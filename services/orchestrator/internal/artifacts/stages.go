package artifacts

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
)

// Evaluator takes a candidate through a problem's stages.
type Evaluator struct {
	Problems verifierv1.ProblemServiceClient
	Judge    judgev1.JudgeServiceClient
}

// Evaluate runs a program once, and verifies its artifact stage by stage, up to the first whose gates it does not meet.
// The observations are those of all stages, where a later value replaces an earlier one of the same name.
func (e Evaluator) Evaluate(ctx context.Context, problem *verifierv1.Problem, request *verifierv1.EvaluateRequest) (*verifierv1.EvaluateResponse, error) {
	request = proto.CloneOf(request)
	var all *verifierv1.EvaluateResponse
	for _, stage := range append(slices.Clone(problem.GetStages()), nil) {
		request.Stage = stage.GetFunction()
		next, err := e.Problems.Evaluate(ctx, request)
		if err != nil {
			return nil, err
		}
		if all = merged(all, next); stage == nil || all.GetExecution().GetCause() != corev1.Cause_CAUSE_UNSPECIFIED {
			break
		}
		judged, err := e.Judge.Judge(ctx, &judgev1.JudgeRequest{
			Spec: &judgev1.Spec{Gates: stage.GetGates()}, Entrants: []*judgev1.Entrant{observe.Entrant(request.GetCandidateId(), all.GetExecution())},
		})
		if err != nil || judged.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED {
			return all, err
		}
		request.Subject = &verifierv1.EvaluateRequest_Artifact{Artifact: all.GetArtifact()}
	}
	return all, nil
}

func merged(earlier, next *verifierv1.EvaluateResponse) *verifierv1.EvaluateResponse {
	if earlier == nil || next.GetExecution().GetCause() != corev1.Cause_CAUSE_UNSPECIFIED {
		return next
	}
	// The first stage's execution has the facts of the program's own run.
	execution, found := earlier.GetExecution(), next.GetExecution().GetObservations()
	execution.Observations = append(slices.DeleteFunc(execution.Observations, func(o *corev1.Observation) bool { return named(found, o.GetName()) != nil }), found...)
	earlier.UsedSeed = earlier.GetUsedSeed() || next.GetUsedSeed()
	return earlier
}
