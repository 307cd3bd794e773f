// Package runs serves the history and control of runs.
package runs

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const defaultEventPage = 200

// Server implements RunService.
type Server struct {
	orchestratorv1.UnimplementedRunServiceServer
	engine *engine.Engine
}

// New returns a Server.
func New(e *engine.Engine) *Server { return &Server{engine: e} }

// GetRun implements RunService.
func (s *Server) GetRun(ctx context.Context, request *orchestratorv1.GetRunRequest) (*orchestratorv1.GetRunResponse, error) {
	run, err := s.engine.Get(ctx, request.GetRunId())
	return &orchestratorv1.GetRunResponse{Run: run}, err
}

// ListRuns implements RunService.
func (s *Server) ListRuns(ctx context.Context, request *orchestratorv1.ListRunsRequest) (*orchestratorv1.ListRunsResponse, error) {
	filter := &evidencev1.RunFilter{
		Kinds:    request.GetKinds(),
		States:   request.GetStates(),
		Verdict:  request.GetVerdict(),
		Subject:  request.GetSubject(),
		TopLevel: request.GetParentId() == "" && !request.GetIncludeChildren(),
	}
	if request.GetParentId() != "" {
		parent, err := s.engine.Evidence.GetRun(ctx, &evidencev1.GetRunRequest{RunId: request.GetParentId()})
		if err != nil {
			return nil, err
		}
		filter.ParentId = parent.GetRun().GetId()
	}
	page, err := s.engine.Evidence.ListRuns(ctx, &evidencev1.ListRunsRequest{
		Filter: filter, PageSize: request.GetPageSize(), PageToken: request.GetPageToken(),
	})
	response := &orchestratorv1.ListRunsResponse{NextPageToken: page.GetNextPageToken()}
	for _, entry := range page.GetRuns() {
		response.Runs = append(response.Runs, engine.Summary(entry))
	}
	return response, err
}

// ListEvents implements RunService.
func (s *Server) ListEvents(ctx context.Context, request *orchestratorv1.ListEventsRequest) (*orchestratorv1.ListEventsResponse, error) {
	size := cmp.Or(request.GetPageSize(), defaultEventPage)
	response := &orchestratorv1.ListEventsResponse{}
	// One more than the page tells whether another page follows.
	read := &evidencev1.ReadEventsRequest{RunId: request.GetRunId(), AfterSeq: request.GetAfterSeq(), Limit: size + 1, Types: request.GetTypes()}
	err := s.engine.Events(ctx, read, func(event *orchestratorv1.RunEvent) error {
		if len(response.Events) < int(size) {
			response.Events = append(response.Events, event)
		} else {
			response.NextAfterSeq = response.Events[size-1].GetSeq()
		}
		return nil
	})
	return response, err
}

// WatchRun implements RunService.
func (s *Server) WatchRun(request *orchestratorv1.WatchRunRequest, stream grpc.ServerStreamingServer[orchestratorv1.WatchRunResponse]) error {
	ctx := stream.Context()
	// Events moves AfterSeq on, so a run that is resumed just as it stops is followed further.
	follow := &evidencev1.ReadEventsRequest{RunId: request.GetRunId(), AfterSeq: request.GetAfterSeq(), Types: request.GetTypes(), Follow: true}
	for {
		if err := s.engine.Events(ctx, follow, func(event *orchestratorv1.RunEvent) error {
			return stream.Send(&orchestratorv1.WatchRunResponse{Update: &orchestratorv1.WatchRunResponse_Event{Event: event}})
		}); err != nil {
			return err
		}
		run, err := s.engine.Get(ctx, request.GetRunId())
		if err != nil {
			return err
		}
		if state := run.GetState(); state != corev1.RunState_RUN_STATE_QUEUED && state != corev1.RunState_RUN_STATE_RUNNING {
			return stream.Send(&orchestratorv1.WatchRunResponse{Update: &orchestratorv1.WatchRunResponse_Run{Run: run}})
		}
	}
}

// CancelRun implements RunService.
func (s *Server) CancelRun(ctx context.Context, request *orchestratorv1.CancelRunRequest) (*orchestratorv1.CancelRunResponse, error) {
	run, err := s.engine.Cancel(ctx, request.GetRunId())
	return &orchestratorv1.CancelRunResponse{Run: run}, err
}

// PauseRun implements RunService.
func (s *Server) PauseRun(ctx context.Context, request *orchestratorv1.PauseRunRequest) (*orchestratorv1.PauseRunResponse, error) {
	run, err := s.engine.Pause(ctx, request.GetRunId())
	return &orchestratorv1.PauseRunResponse{Run: run}, err
}

// ResumeRun implements RunService.
func (s *Server) ResumeRun(ctx context.Context, request *orchestratorv1.ResumeRunRequest) (*orchestratorv1.ResumeRunResponse, error) {
	if request.GetFinishWithoutLost() {
		run, err := s.engine.Get(ctx, request.GetRunId())
		if err != nil {
			return nil, err
		}
		if !run.GetSpec().MessageIs(&orchestratorv1.EvalSpec{}) {
			return nil, status.Errorf(codes.InvalidArgument, "only an experiment can finish without its lost trials, and run %d is of the kind %s", run.GetNumber(), run.GetKind())
		}
	}
	run, err := s.engine.Resume(ctx, request.GetRunId(), &orchestratorv1.RunResumed{Budget: request.GetBudget(), FinishWithoutLost: request.GetFinishWithoutLost()})
	return &orchestratorv1.ResumeRunResponse{Run: run}, err
}
