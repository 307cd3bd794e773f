// Package datasets serves the public views of data sets and their tasks.
package datasets

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
)

const defaultPageSize = 1000

// Server implements DatasetService.
type Server struct {
	orchestratorv1.UnimplementedDatasetServiceServer
	tasks verifierv1.TaskServiceClient
}

// New returns a server that asks the Verifier's TaskService.
func New(tasks verifierv1.TaskServiceClient) *Server { return &Server{tasks: tasks} }

// ListDatasets implements DatasetService.
func (s *Server) ListDatasets(ctx context.Context, _ *orchestratorv1.ListDatasetsRequest) (*orchestratorv1.ListDatasetsResponse, error) {
	reply, err := s.tasks.ListDatasets(ctx, &verifierv1.ListDatasetsRequest{})
	return &orchestratorv1.ListDatasetsResponse{Datasets: reply.GetDatasets()}, err
}

// ImportDataset implements DatasetService.
func (s *Server) ImportDataset(ctx context.Context, req *orchestratorv1.ImportDatasetRequest) (*orchestratorv1.ImportDatasetResponse, error) {
	reply, err := s.tasks.ListTasks(ctx, &verifierv1.ListTasksRequest{Source: req.GetSource()})
	return &orchestratorv1.ImportDatasetResponse{Dataset: reply.GetDataset(), SkippedRows: reply.GetSkippedRows()}, err
}

// LoadDataset implements DatasetService.
func (s *Server) LoadDataset(stream grpc.BidiStreamingServer[orchestratorv1.LoadDatasetRequest, orchestratorv1.LoadDatasetResponse]) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	load, err := s.tasks.LoadDataset(ctx)
	if err != nil {
		return err
	}
	// This ends with the stream. A failure to send is reported by Recv.
	go func() {
		err := rpc.Each(stream, func(req *orchestratorv1.LoadDatasetRequest) error { return load.Send(req.GetLoad()) })
		if err == nil {
			_ = load.CloseSend()
		} else if !errors.Is(err, io.EOF) {
			cancel(err)
		}
	}()
	err = rpc.Each(load, func(reply *verifierv1.LoadDatasetResponse) error {
		if !rpc.CallerOf(ctx).Operator {
			reply.Paths = nil
		}
		return stream.Send(&orchestratorv1.LoadDatasetResponse{Load: reply})
	})
	return cmp.Or(context.Cause(ctx), err)
}

// RemoveDataset implements DatasetService.
func (s *Server) RemoveDataset(ctx context.Context, req *orchestratorv1.RemoveDatasetRequest) (*orchestratorv1.RemoveDatasetResponse, error) {
	if caller := rpc.CallerOf(ctx); caller.ID != "" && !caller.Operator {
		return nil, status.Error(codes.PermissionDenied, "imports are shared by all keys, so only the server's operator may remove one")
	}
	reply, err := s.tasks.RemoveDataset(ctx, &verifierv1.RemoveDatasetRequest{Dataset: req.GetDataset()})
	return &orchestratorv1.RemoveDatasetResponse{Removed: reply.GetRemoved()}, err
}

// ListTasks implements DatasetService.
func (s *Server) ListTasks(ctx context.Context, req *orchestratorv1.ListTasksRequest) (*orchestratorv1.ListTasksResponse, error) {
	start, err := strconv.ParseInt(cmp.Or(req.GetPageToken(), "0"), 10, 32)
	if err != nil || start < 0 {
		return nil, status.Error(codes.InvalidArgument, "page_token must be the next_page_token of an earlier reply")
	}
	page, err := s.tasks.ListTasks(ctx, &verifierv1.ListTasksRequest{
		Source: &verifierv1.DatasetSource{Name: req.GetDataset()}, Query: req.GetQuery(), Offset: int32(start), Limit: cmp.Or(req.GetPageSize(), defaultPageSize),
	})
	if err != nil {
		return nil, err
	}
	reply := &orchestratorv1.ListTasksResponse{Dataset: page.GetDataset(), Tasks: page.GetTasks(), Total: page.GetTotal()}
	if end := int(start) + len(page.GetTasks()); end < int(page.GetTotal()) {
		reply.NextPageToken = strconv.Itoa(end)
	}
	return reply, nil
}

// GetTask implements DatasetService.
func (s *Server) GetTask(ctx context.Context, req *orchestratorv1.GetTaskRequest) (*orchestratorv1.GetTaskResponse, error) {
	reply, err := s.tasks.GetTask(ctx, &verifierv1.GetTaskRequest{Source: &verifierv1.DatasetSource{Name: req.GetDataset()}, TaskId: req.GetTaskId()})
	return &orchestratorv1.GetTaskResponse{Task: reply.GetTask()}, err
}

// CheckDataset implements DatasetService.
func (s *Server) CheckDataset(req *orchestratorv1.CheckDatasetRequest, stream grpc.ServerStreamingServer[orchestratorv1.CheckDatasetResponse]) error {
	source := req.GetSource()
	mayQuote := rpc.CallerOf(stream.Context()).Operator || source.GetRef() == "" && len(source.GetFiles()) > 0
	checks, err := s.tasks.CheckDataset(stream.Context(), &verifierv1.CheckDatasetRequest{
		Source: source, TaskIds: req.GetTaskIds(), Assurance: req.GetAssurance(), Requirements: req.GetRequirements(), Probe: req.GetProbe(), Language: req.GetLanguage(),
	})
	if err != nil {
		return err
	}
	return rpc.Each(checks, func(reply *verifierv1.CheckDatasetResponse) error {
		if !mayQuote {
			reply.Check.Message = ""
		}
		return stream.Send(&orchestratorv1.CheckDatasetResponse{Check: reply.GetCheck(), Total: reply.GetTotal()})
	})
}
