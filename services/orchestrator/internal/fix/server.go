package fix

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/project"
)

const (
	defaultToolCalls = 20
	// maxFolderBytes keeps the files for an external command within one message.
	maxFolderBytes = 200 << 20
)

// Server implements FixService.
type Server struct {
	orchestratorv1.UnimplementedFixServiceServer
	engine   *engine.Engine
	defaults contest.Defaults
}

// New defines the flow on e, and returns its server.
func New(e *engine.Engine, defaults contest.Defaults) *Server {
	engine.Define(e, work)
	return &Server{engine: e, defaults: defaults}
}

// StartFix implements FixService.
func (s *Server) StartFix(ctx context.Context, request *orchestratorv1.StartFixRequest) (*orchestratorv1.StartFixResponse, error) {
	if err := project.CheckAssurance(request.GetAssurance()); err != nil {
		return nil, err
	}
	settings, err := s.freeze(ctx, request.GetSettings())
	if err != nil {
		return nil, err
	}
	stored, err := project.Store(ctx, s.engine, request.GetProject())
	if err != nil {
		return nil, err
	}
	size := 0
	for _, file := range stored.Files {
		size += int(file.GetSize())
	}
	if size > maxFolderBytes && settings.GetModel().GetExternal() {
		return nil, status.Errorf(codes.InvalidArgument, "the project is over the limit of %d MiB for an external coder", maxFolderBytes>>20)
	}
	if err := stored.Recognize(ctx, s.engine); err != nil {
		return nil, err
	}
	spec := &orchestratorv1.FixSpec{Project: stored.Project, Issue: strings.TrimSpace(request.GetIssue()), MustPass: request.GetMustPass(), Settings: settings}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "fix", Subject: stored.Project.GetName(), Spec: spec, Options: request.GetOptions(), OwnTests: true})
	return &orchestratorv1.StartFixResponse{Run: run}, err
}

// freeze returns settings with every default in place.
func (s *Server) freeze(ctx context.Context, given *orchestratorv1.FixSettings) (_ *orchestratorv1.FixSettings, err error) {
	settings := proto.CloneOf(cmp.Or(given, &orchestratorv1.FixSettings{}))
	settings.Candidates = cmp.Or(settings.GetCandidates(), int32(s.defaults.Candidates))
	settings.MaxRepairs = cmp.Or(settings.MaxRepairs, new(int32(s.defaults.Repairs)))
	switch {
	case !settings.GetModel().GetExternal():
		settings.ToolCalls = cmp.Or(settings.GetToolCalls(), defaultToolCalls)
	case settings.GetToolCalls() > 0:
		return nil, status.Error(codes.InvalidArgument, "an external command brings its own tools: leave tool_calls unset")
	case !rpc.CallerOf(ctx).Operator:
		return nil, status.Error(codes.PermissionDenied, "only the operator may give a project to the external command: it runs outside the sandbox, and the project's files could steer it")
	}
	settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, settings.GetModel())
	return settings, err
}
