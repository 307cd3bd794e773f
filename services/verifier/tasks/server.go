// Package tasks serves TaskService: it imports data sets, keeps their private parts in Evidence,
// and hands out refs and public views.
package tasks

import (
	"context"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// Config says where the named data sets are kept.
type Config struct {
	// Dir holds their files.
	Dir string
	// HumanEvalPath is the file, or the folder of the file, that holds HumanEval instead.
	HumanEvalPath string
	// Client downloads them. Nil means http.DefaultClient.
	Client *http.Client
}

// Server implements TaskService.
type Server struct {
	verifierv1.UnimplementedTaskServiceServer

	config   Config
	evidence evidencev1.EvidenceServiceClient
	verifier verifierv1.VerifierServiceClient
	log      *zap.Logger

	// indexes holds the imports used last, by ref. They are shared, so never changed.
	indexes *lru.Cache[string, *index]
	flights singleflight.Group
}

// New returns a server that has opened nothing yet.
func New(config Config, evidence evidencev1.EvidenceServiceClient, verifier verifierv1.VerifierServiceClient, log *zap.Logger) *Server {
	indexes, _ := lru.New[string, *index](16) // fails only for a size below 1
	return &Server{config: config, evidence: evidence, verifier: verifier, log: log, indexes: indexes}
}

// ImportDataset implements TaskService.
func (s *Server) ImportDataset(ctx context.Context, req *verifierv1.ImportDatasetRequest) (*verifierv1.ImportDatasetResponse, error) {
	x, err := s.open(ctx, req.GetSource())
	if err != nil {
		return nil, err
	}
	reply := &verifierv1.ImportDatasetResponse{Dataset: x.GetDataset(), Ids: map[string]string{}}
	if len(req.GetTaskIds()) == 0 {
		reply.Tasks = x.GetTasks()
	}
	taken := map[string]bool{}
	for _, id := range req.GetTaskIds() {
		task := x.find(id)
		if task == nil {
			if req.GetSkipUnknown() {
				continue
			}
			return nil, x.notFound(id)
		}
		if reply.Ids[id] = task.GetId(); !taken[task.GetId()] {
			taken[task.GetId()] = true
			reply.Tasks = append(reply.Tasks, task)
		}
	}
	return reply, nil
}

// GetTask implements TaskService.
func (s *Server) GetTask(ctx context.Context, req *verifierv1.GetTaskRequest) (*verifierv1.GetTaskResponse, error) {
	if req.GetRef() != "" {
		stored, err := s.storedTask(ctx, req.GetRef())
		if err != nil {
			return nil, err
		}
		stored.Task.Ref = req.GetRef()
		return &verifierv1.GetTaskResponse{Task: stored.GetTask()}, nil
	}
	if req.GetTaskId() == "" {
		return nil, status.Error(codes.InvalidArgument, "name a task, such as HumanEval/0")
	}
	x, err := s.open(ctx, req.GetSource())
	if err != nil {
		return nil, err
	}
	task := x.find(req.GetTaskId())
	if task == nil {
		return nil, x.notFound(req.GetTaskId())
	}
	return &verifierv1.GetTaskResponse{Task: task}, nil
}

// GetMaterial implements TaskService.
func (s *Server) GetMaterial(ctx context.Context, req *verifierv1.GetMaterialRequest) (*verifierv1.GetMaterialResponse, error) {
	material := &verifierv1.Material{Tasks: map[string]*verifierv1.StoredTask{}, Suites: map[string]*verifierv1.Suite{}}
	suites := req.GetSuiteRefs()
	for _, ref := range req.GetTaskRefs() {
		stored, err := s.storedTask(ctx, ref)
		if err != nil {
			return nil, err
		}
		material.Tasks[ref] = stored
		for _, suite := range stored.GetTask().GetSuites() {
			suites = append(suites, suite.GetRef())
		}
	}
	for _, ref := range suites {
		if material.Suites[ref] == nil {
			material.Suites[ref] = &verifierv1.Suite{}
			if err := s.load(ctx, ref, "suite", material.Suites[ref]); err != nil {
				return nil, err
			}
		}
	}
	return &verifierv1.GetMaterialResponse{Material: material}, nil
}

func (s *Server) storedTask(ctx context.Context, ref string) (*verifierv1.StoredTask, error) {
	stored := &verifierv1.StoredTask{}
	if err := s.load(ctx, ref, "task", stored); err != nil {
		return nil, err
	}
	if len(stored.GetTask().GetSuites()) == 0 {
		return nil, noSuch("task", ref)
	}
	return stored, nil
}
