// Package plain serves the blocking routes outside /v1. Each is a start and a wait.
package plain

import (
	"context"

	"google.golang.org/protobuf/types/known/wrapperspb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Server implements PlainService.
type Server struct {
	orchestratorv1.UnimplementedPlainServiceServer
	engine *engine.Engine
	solver orchestratorv1.SolveServiceServer
}

// New returns a Server that starts its runs through solver.
func New(e *engine.Engine, solver orchestratorv1.SolveServiceServer) *Server {
	return &Server{engine: e, solver: solver}
}

// ListHumanEval implements PlainService.
func (s *Server) ListHumanEval(ctx context.Context, _ *orchestratorv1.ListHumanEvalRequest) (*orchestratorv1.ListHumanEvalResponse, error) {
	imported, err := s.engine.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: &verifierv1.DatasetSource{Name: "humaneval"}})
	response := &orchestratorv1.ListHumanEvalResponse{}
	for _, task := range imported.GetTasks() {
		response.TaskIds = append(response.TaskIds, task.GetId())
	}
	return response, err
}

// RunBaseline implements PlainService.
func (s *Server) RunBaseline(ctx context.Context, request *orchestratorv1.RunBaselineRequest) (*orchestratorv1.RunBaselineResponse, error) {
	session, attempts, err := s.solve(ctx, request, orchestratorv1.Mode_MODE_BASELINE)
	return &orchestratorv1.RunBaselineResponse{Session: session, Attempts: attempts}, err
}

// RunVerified implements PlainService.
func (s *Server) RunVerified(ctx context.Context, request *orchestratorv1.RunVerifiedRequest) (*orchestratorv1.RunVerifiedResponse, error) {
	session, attempts, err := s.solve(ctx, request, orchestratorv1.Mode_MODE_VERIFIED)
	return &orchestratorv1.RunVerifiedResponse{Session: session, Attempts: attempts}, err
}

// solveRequest is what the requests of the two flows share.
type solveRequest interface {
	GetDataset() string
	GetTaskId() string
	GetAssurance() string
	GetRequirements() []string
}

func (s *Server) solve(ctx context.Context, request solveRequest, mode orchestratorv1.Mode) (*orchestratorv1.Session, []*orchestratorv1.SessionAttempt, error) {
	started, err := s.solver.StartSolve(ctx, &orchestratorv1.StartSolveRequest{
		Dataset: &verifierv1.DatasetSource{Name: request.GetDataset()}, TaskId: request.GetTaskId(), Mode: mode,
		Settings: &orchestratorv1.SolveSettings{Assurance: request.GetAssurance(), Requirements: request.GetRequirements()},
	})
	if err != nil {
		return nil, nil, err
	}
	run, err := s.engine.Wait(ctx, started.GetRun().GetId())
	if err != nil {
		return nil, nil, err
	}
	result := &orchestratorv1.SolveResult{}
	if err := run.GetResult().UnmarshalTo(result); err != nil {
		return nil, nil, err
	}
	session := Session(run, result.GetRepairs() > 0)
	session.TaskId, session.Repaired = result.GetTaskId(), result.GetEnding() == orchestratorv1.Ending_ENDING_AFTER_REPAIR
	return session, Attempts(result.GetAttempts(), result.GetSelectedId(), observe.Examples, observe.Hidden), nil
}

// Session returns a completed run in the plain routes' terms.
func Session(run *orchestratorv1.Run, triedRepair bool) *orchestratorv1.Session {
	status := "failed"
	if run.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
		status = "succeeded"
	} else if triedRepair {
		status = "exhausted"
	}
	return &orchestratorv1.Session{
		Id:          run.GetNumber(),
		Status:      status,
		RunId:       run.GetId(),
		Mode:        run.GetKind(),
		Message:     run.GetMessage(),
		TotalTokens: run.GetUsage().GetPromptTokens() + run.GetUsage().GetCompletionTokens(),
		Seconds:     run.GetSeconds(),
		Assurance:   run.GetAssurance(),
		Caveats:     run.GetCaveats(),
	}
}

// Attempts returns attempts in the plain routes' terms, given which suites count as visible and as hidden.
func Attempts(attempts []*contest.Attempt, selectedID, visible, hidden string) []*orchestratorv1.SessionAttempt {
	out := make([]*orchestratorv1.SessionAttempt, len(attempts))
	for i, attempt := range attempts {
		out[i] = &orchestratorv1.SessionAttempt{
			Phase:              attempt.GetPhase(),
			AttemptIndex:       attempt.GetIndex(),
			IsSelected:         attempt.GetId() == selectedID,
			PassedVisibleTests: passed(attempt, visible),
			PassedHiddenTests:  passed(attempt, hidden),
			CandidateId:        attempt.GetId(),
			Code:               attempt.GetCandidate().GetCode(),
			Error:              attempt.GetFailure().GetMessage(),
			PromptTokens:       attempt.GetUsage().GetPromptTokens(),
			CompletionTokens:   attempt.GetUsage().GetCompletionTokens(),
		}
	}
	return out
}

func passed(attempt *contest.Attempt, suite string) *wrapperspb.BoolValue {
	if contest.Execution(attempt, suite) == nil {
		return nil
	}
	return wrapperspb.Bool(contest.Passed(attempt, suite))
}
