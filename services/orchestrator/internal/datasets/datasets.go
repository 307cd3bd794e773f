// Package datasets serves the public views of data sets and their tasks.
package datasets

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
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
	reply, err := s.tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: req.GetSource()})
	return &orchestratorv1.ImportDatasetResponse{Dataset: reply.GetDataset()}, err
}

// ListTasks implements DatasetService.
func (s *Server) ListTasks(ctx context.Context, req *orchestratorv1.ListTasksRequest) (*orchestratorv1.ListTasksResponse, error) {
	start, err := strconv.Atoi(cmp.Or(req.GetPageToken(), "0"))
	if err != nil || start < 0 {
		return nil, status.Error(codes.InvalidArgument, "page_token must be the next_page_token of an earlier reply")
	}
	imported, err := s.tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: &verifierv1.DatasetSource{Name: req.GetDataset()}})
	if err != nil {
		return nil, err
	}
	query := strings.ToLower(strings.TrimSpace(req.GetQuery()))
	tasks := slices.DeleteFunc(imported.GetTasks(), func(task *corev1.Task) bool {
		return !strings.Contains(strings.ToLower(strings.Join([]string{task.GetId(), task.GetEntryPoint(), task.GetSpec(), task.GetStarter()}, "\n")), query)
	})
	start = min(start, len(tasks))
	end := min(start+int(cmp.Or(req.GetPageSize(), defaultPageSize)), len(tasks))
	reply := &orchestratorv1.ListTasksResponse{Dataset: imported.GetDataset(), Tasks: tasks[start:end], Total: int32(len(tasks))}
	if end < len(tasks) {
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
		Source: source, TaskIds: req.GetTaskIds(), Assurance: req.GetAssurance(), Requirements: req.GetRequirements(),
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
