package solve

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Server implements SolveService.
type Server struct {
	orchestratorv1.UnimplementedSolveServiceServer
	engine   *engine.Engine
	defaults contest.Defaults
}

// New defines the flows on e, and returns their server.
func New(e *engine.Engine, defaults contest.Defaults) *Server {
	engine.Define(e, work)
	return &Server{engine: e, defaults: defaults}
}

// StartSolve implements SolveService.
func (s *Server) StartSolve(ctx context.Context, request *orchestratorv1.StartSolveRequest) (*orchestratorv1.StartSolveResponse, error) {
	task, err := contest.FindTask(ctx, s.engine, request.GetDataset(), request.GetTaskId(), request.GetSettings().GetLanguage())
	if err != nil {
		return nil, err
	}
	settings := s.defaults.Fill(request.GetSettings())
	if settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, settings.GetModel()); err != nil {
		return nil, err
	}
	submission := Submission(task, request.GetMode(), settings, false)
	submission.Options, submission.OwnTests = request.GetOptions(), len(request.GetDataset().GetFiles()) > 0
	run, err := s.engine.Start(ctx, submission)
	return &orchestratorv1.StartSolveResponse{Run: run}, err
}

// Submission returns the baseline or verified run of a task, given settings that are filled in.
func Submission(task *corev1.Task, mode orchestratorv1.Mode, settings *orchestratorv1.SolveSettings, labelAll bool) engine.Submission {
	mode = cmp.Or(mode, orchestratorv1.Mode_MODE_VERIFIED)
	if mode == orchestratorv1.Mode_MODE_BASELINE {
		settings = &orchestratorv1.SolveSettings{
			Model: settings.GetModel(), ToolCalls: settings.GetToolCalls(), Limits: settings.GetLimits(),
			Assurance: settings.GetAssurance(), Requirements: settings.GetRequirements(),
			Candidates: 1, MaxRepairs: proto.Int32(0), GeneratedTests: proto.Int32(0), Select: judgev1.Rule_RULE_EXAMPLES, Sealed: true,
		}
	}
	return engine.Submission{
		Kind:    ModeName(mode),
		Subject: task.GetId(),
		Spec:    &orchestratorv1.SolveSpec{Task: task, Mode: mode, Settings: settings, LabelAll: labelAll},
	}
}

// ModeName returns a mode as people write it, which is also the kind of its runs.
func ModeName(mode orchestratorv1.Mode) string {
	return strings.ToLower(strings.TrimPrefix(mode.String(), "MODE_"))
}
