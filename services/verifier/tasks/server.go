// Package tasks serves TaskService: it imports data sets, keeps their private parts in Evidence,
// and hands out refs and public views.
package tasks

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

// maxReplyBytes leaves room in a message for what goes with the tasks.
const maxReplyBytes = rpc.MaxMessageBytes * 3 / 4

// Config says where the named data sets are kept.
type Config struct {
	// Dir holds their files.
	Dir string
	// HumanEvalPath is the file, or the folder of the file, that holds HumanEval instead.
	HumanEvalPath string
	// UploadDir holds an upload while it is read. Empty means the system's folder for temporary files.
	UploadDir string
	// HubEndpoint is the Hugging Face hub's address, and HubToken the token that it is shown.
	HubEndpoint, HubToken string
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
	// lookups holds what addresses on the hub stood for lately.
	lookups *lru.Cache[string, lookup]
	flights singleflight.Group
}

// New returns a server that has opened nothing yet.
func New(config Config, evidence evidencev1.EvidenceServiceClient, verifier verifierv1.VerifierServiceClient, log *zap.Logger) *Server {
	indexes, _ := lru.New[string, *index](16) // fails only for a size below 1
	lookups, _ := lru.New[string, lookup](16)
	return &Server{lookups: lookups, config: config, evidence: evidence, verifier: verifier, log: log, indexes: indexes}
}

// ImportDataset implements TaskService.
func (s *Server) ImportDataset(ctx context.Context, req *verifierv1.ImportDatasetRequest) (*verifierv1.ImportDatasetResponse, error) {
	x, err := s.open(ctx, req.GetSource())
	if err != nil {
		return nil, err
	}
	positions, err := x.positions(req.GetTaskIds(), req.GetSkipUnknown())
	if err != nil {
		return nil, err
	}
	reply := &verifierv1.ImportDatasetResponse{Dataset: x.GetDataset(), Ids: map[string]string{}, LeftOutIds: x.leftOut(req.GetTaskIds())}
	for _, id := range req.GetTaskIds() {
		if at := x.find(id); at != missing {
			reply.Ids[id] = x.ids[at]
		}
	}
	size := 0
	for _, at := range positions {
		task, err := s.taskAt(ctx, x, at)
		if err != nil {
			return nil, err
		}
		if size += proto.Size(task); size > maxReplyBytes {
			return nil, status.Errorf(codes.InvalidArgument, "the statements of %d tasks are more than the %d MiB that one run takes: use fewer at a time", len(positions), maxReplyBytes>>20)
		}
		reply.Tasks = append(reply.Tasks, task)
	}
	return reply, nil
}

// ListTasks implements TaskService.
func (s *Server) ListTasks(ctx context.Context, req *verifierv1.ListTasksRequest) (*verifierv1.ListTasksResponse, error) {
	x, err := s.open(ctx, req.GetSource())
	if err != nil {
		return nil, err
	}
	reply, query := &verifierv1.ListTasksResponse{Dataset: x.GetDataset()}, strings.ToLower(strings.TrimSpace(req.GetQuery()))
	if req.GetLimit() == 0 {
		reply.SkippedRows = x.GetSkippedRows()
	}
	for at := range x.ids {
		onPage := reply.GetTotal() >= req.GetOffset() && len(reply.GetTasks()) < int(req.GetLimit())
		var task *corev1.Task
		if onPage || query != "" {
			if task, err = s.taskAt(ctx, x, at); err != nil {
				return nil, err
			}
		}
		if query != "" && !strings.Contains(strings.ToLower(strings.Join([]string{task.GetId(), task.GetEntryPoint(), task.GetSpec(), task.GetStarter()}, "\n")), query) {
			continue
		}
		if reply.Total++; onPage {
			reply.Tasks = append(reply.Tasks, task)
		}
	}
	return reply, nil
}

// ImportRow implements TaskService.
func (s *Server) ImportRow(ctx context.Context, req *verifierv1.ImportRowRequest) (*verifierv1.ImportRowResponse, error) {
	if err := formats.CheckName(req.GetFormat()); err != nil {
		return nil, err
	}
	if _, err := language.Named(req.GetLanguage()); err != nil {
		return nil, err
	}
	draft, err := formats.ReadRow(req.GetRow(), formats.Options{Format: req.GetFormat(), Language: req.GetLanguage()})
	if err != nil {
		return nil, rpc.WithReason(err, rpc.ReasonBadRow)
	}
	b := &batch{evidence: s.evidence}
	if err := cmp.Or(store(ctx, b, draft.Format, draft), b.flush(ctx)); err != nil {
		return nil, err
	}
	return &verifierv1.ImportRowResponse{Task: draft.Task}, nil
}

// taskAt returns the public view of the task at a position.
func (s *Server) taskAt(ctx context.Context, x *index, at int) (*corev1.Task, error) {
	if len(x.GetTasks()) > 0 {
		return x.GetTasks()[at], nil
	}
	return s.publicView(ctx, x.refAt(at))
}

func (s *Server) publicView(ctx context.Context, ref string) (*corev1.Task, error) {
	stored, err := s.storedTask(ctx, ref)
	if err != nil {
		return nil, err
	}
	stored.Task.Ref = ref
	return stored.GetTask(), nil
}

// GetTask implements TaskService.
func (s *Server) GetTask(ctx context.Context, req *verifierv1.GetTaskRequest) (*verifierv1.GetTaskResponse, error) {
	if req.GetRef() != "" {
		task, err := s.publicView(ctx, req.GetRef())
		return &verifierv1.GetTaskResponse{Task: task}, err
	}
	if req.GetTaskId() == "" {
		return nil, status.Error(codes.InvalidArgument, "name a task, such as HumanEval/0")
	}
	x, err := s.open(ctx, req.GetSource())
	if err != nil {
		return nil, err
	}
	at := x.find(req.GetTaskId())
	if at == missing {
		return nil, x.notFound(req.GetTaskId())
	}
	task, err := s.taskAt(ctx, x, at)
	return &verifierv1.GetTaskResponse{Task: task}, err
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
