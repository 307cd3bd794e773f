package review

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Server implements ReviewService.
type Server struct {
	orchestratorv1.UnimplementedReviewServiceServer
	engine *engine.Engine
}

// New defines the flows on e, and returns its server.
func New(e *engine.Engine) *Server {
	engine.Define(e, work)
	engine.Define(e, reviewChange)
	return &Server{engine: e}
}

// StartReviewed implements ReviewService.
func (s *Server) StartReviewed(ctx context.Context, request *orchestratorv1.StartReviewedRequest) (*orchestratorv1.StartReviewedResponse, error) {
	task, err := contest.FindTask(ctx, s.engine, request.GetDataset(), request.GetTaskId(), request.GetSettings().GetLanguage())
	if err != nil {
		return nil, err
	}
	settings, err := Freeze(ctx, s.engine, request.GetSettings())
	if err != nil {
		return nil, err
	}
	submission := Submission(task, settings, true)
	submission.Options, submission.OwnTests = request.GetOptions(), len(request.GetDataset().GetFiles()) > 0
	run, err := s.engine.Start(ctx, submission)
	return &orchestratorv1.StartReviewedResponse{Run: run}, err
}

// StartReview implements ReviewService.
func (s *Server) StartReview(ctx context.Context, request *orchestratorv1.StartReviewRequest) (*orchestratorv1.StartReviewResponse, error) {
	if strings.TrimSpace(request.GetCode()) == "" || strings.TrimSpace(request.GetSpec()) == "" {
		return nil, status.Error(codes.InvalidArgument, "a review needs code and a spec, and one of them is blank")
	}
	described, err := language.Choose(request.GetSettings().GetLanguage(), request.GetFileName())
	if err != nil {
		return nil, err
	}
	spec := &orchestratorv1.ReviewSpec{Code: request.GetCode(), FileName: request.GetFileName(), Requirements: request.GetRequirements()}
	if !described.IsSource(spec.GetFileName()) {
		spec.FileName = "solution" + described.Endings[0]
	}
	if spec.Task, err = s.taskFor(ctx, request, described); err != nil {
		return nil, err
	}
	if spec.Settings, err = freezeReviewer(ctx, s.engine, request.GetSettings()); err != nil {
		return nil, err
	}
	if !spec.GetSettings().GetNoRevision() {
		spec.Settings.Model, err = contest.FreezeModel(ctx, s.engine.Generator, generatorv1.Role_ROLE_CODER, spec.GetSettings().GetModel())
		// Someone who has set only a reviewer still gets their review.
		if rpc.Reason(err) == "NO_MODEL" && !request.GetSettings().GetModel().GetExternal() {
			spec.Settings.NoRevision = true
		} else if err != nil {
			return nil, err
		}
	}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "review", Subject: spec.GetFileName(), Spec: spec, Options: request.GetOptions(), OwnTests: true})
	return &orchestratorv1.StartReviewResponse{Run: run}, err
}

// taskFor makes a task of a user's spec and tests.
func (s *Server) taskFor(ctx context.Context, request *orchestratorv1.StartReviewRequest, described *language.Language) (*corev1.Task, error) {
	name, err := contest.NeedLanguage(ctx, s.engine.Verifier, described.Name)
	if err != nil {
		return nil, err
	}
	inspected, err := s.engine.Verifier.Inspect(ctx, &verifierv1.InspectRequest{Sources: []string{request.GetCode()}, Language: name})
	if err != nil {
		return nil, err
	}
	task := &corev1.Task{Kind: corev1.TaskKind_TASK_KIND_FUNCTION, Spec: request.GetSpec(), Language: name}
	if outer := python.Outermost(inspected.GetOutlines()[0]); len(outer) == 1 && outer[0] != "main" {
		task.EntryPoint = outer[0]
	}
	if len(request.GetTests()) == 0 {
		return task, nil
	}
	for _, file := range request.GetTests() {
		if isTest := described.IsSource(file.GetPath()) || len(request.GetTests()) == 1; isTest && len(file.GetContent()) > 0 {
			task.VisibleTests = append(task.VisibleTests, strings.ToValidUTF8(string(file.GetContent()), "\uFFFD"))
		}
	}
	stored, err := s.engine.Verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{UserTests: &verifierv1.UserTests{
		Files: request.GetTests(), IsPublic: true, EntryPoint: task.GetEntryPoint(), Requirements: request.GetRequirements(), Language: name,
	}})
	task.Suites = []*corev1.SuiteRef{stored.GetSuite()}
	return task, err
}

// Freeze returns a copy of settings that names both models and spells the rule out, so that nothing
// decided later can change them.
func Freeze(ctx context.Context, e *engine.Engine, settings *orchestratorv1.ReviewedSettings) (*orchestratorv1.ReviewedSettings, error) {
	coder, err := contest.FreezeModel(ctx, e.Generator, generatorv1.Role_ROLE_CODER, settings.GetModel())
	if err != nil {
		return nil, err
	}
	frozen, err := freezeReviewer(ctx, e, settings)
	if err != nil {
		return nil, err
	}
	frozen.Model = coder
	return frozen, nil
}

func freezeReviewer(ctx context.Context, e *engine.Engine, settings *orchestratorv1.ReviewedSettings) (*orchestratorv1.ReviewedSettings, error) {
	frozen := &orchestratorv1.ReviewedSettings{}
	proto.Merge(frozen, settings)
	var err error
	frozen.Reviewer, err = contest.FreezeModel(ctx, e.Generator, generatorv1.Role_ROLE_REVIEWER, settings.GetReviewer())
	// With no model in the settings, the one that the request names for the coder reviews too.
	if coder := settings.GetModel(); rpc.Reason(err) == "NO_MODEL" && coder.GetModel() != "" && !coder.GetExternal() && !settings.GetReviewer().GetExternal() {
		named := &generatorv1.ModelOptions{Model: coder.GetModel()}
		proto.Merge(named, settings.GetReviewer())
		frozen.Reviewer, err = contest.FreezeModel(ctx, e.Generator, generatorv1.Role_ROLE_REVIEWER, named)
	}
	if err != nil {
		return nil, err
	}
	filled, err := e.Judge.Flag(ctx, &judgev1.FlagRequest{Rule: settings.GetRule()})
	frozen.Rule = filled.GetRule()
	return frozen, err
}

// Submission returns the reviewed run of a task, given frozen settings.
func Submission(task *corev1.Task, settings *orchestratorv1.ReviewedSettings, labelAll bool) engine.Submission {
	return engine.Submission{Kind: "reviewed", Subject: task.GetId(), Spec: &orchestratorv1.ReviewSpec{Task: task, Settings: settings, LabelAll: labelAll}}
}
