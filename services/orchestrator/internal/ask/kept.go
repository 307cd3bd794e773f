package ask

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// keep returns a candidate of an earlier question without the names that its user's tests gave it,
// which are private.
func (s *Server) keep(ctx context.Context, earlier *orchestratorv1.EarlierCandidate) (*orchestratorv1.KeptCandidate, error) {
	run, err := s.engine.Get(ctx, earlier.GetRunId())
	if err != nil {
		return nil, err
	}
	spec, result := &orchestratorv1.AskSpec{}, &orchestratorv1.AskResult{}
	if run.GetSpec().UnmarshalTo(spec) != nil || run.GetResult().UnmarshalTo(result) != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "run %d is not a question that has been answered, so it has no candidate to keep", run.GetNumber())
	}
	attempt := contest.Find(result.GetAttempts(), earlier.GetCandidateId())
	if attempt.GetCandidate() == nil {
		return nil, status.Errorf(codes.NotFound, "run %d has no candidate %q with code", run.GetNumber(), earlier.GetCandidateId())
	}
	return &orchestratorv1.KeptCandidate{
		Code: python.Unbind(attempt.GetCandidate().GetCode(), spec.GetNames()), Checks: attempt.GetChecks(),
		Origin: &orchestratorv1.EarlierCandidate{RunId: run.GetId(), CandidateId: attempt.GetId()},
	}, nil
}

// keptAttempts returns the candidates that enter again. They stand first, so that ties go to what the user chose.
func keptAttempts(spec *orchestratorv1.AskSpec) (attempts []*contest.Attempt) {
	for i, kept := range spec.GetKept() {
		attempt := contest.NewAttempt(contest.PhaseKept, i)
		attempt.Candidate, attempt.Checks = &corev1.Candidate{Id: attempt.GetId(), Code: kept.GetCode()}, kept.GetChecks()
		attempts = append(attempts, attempt)
	}
	return attempts
}
