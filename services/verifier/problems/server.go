// Package problems serves ProblemService: it loads problems, runs candidates' programs for their
// artifacts, and has each problem's own verifier observe them. It knows no problem by name.
package problems

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/polyglot"
	"github.com/assay/assay/services/verifier/problems/definition"
)

// cachedProblems is small, since one problem may hold 64 MiB.
const cachedProblems = 8

// Config says which external verifiers may be dialled.
type Config struct {
	// AllowedAddresses are HOST:PORT, spelled as problems spell them.
	AllowedAddresses []string
	// AllowAnyAddress is for a command that runs in process, whose user is the operator.
	AllowAnyAddress bool
}

// Server implements ProblemService.
type Server struct {
	verifierv1.UnimplementedProblemServiceServer
	config   Config
	sandbox  sandboxv1.SandboxServiceClient
	evidence evidencev1.EvidenceServiceClient
	others   *polyglot.Runner
	stored   *lru.Cache[string, *definition.Definition]
}

// New returns a server. It opens nothing.
func New(config Config, sandbox sandboxv1.SandboxServiceClient, evidence evidencev1.EvidenceServiceClient) *Server {
	stored, _ := lru.New[string, *definition.Definition](cachedProblems) // It fails only for a size below 1.
	return &Server{config: config, sandbox: sandbox, evidence: evidence, stored: stored}
}

// WithWorkshops lets the server run programs in the languages other than Python, and returns it.
func (s *Server) WithWorkshops(workshops sandboxv1.JobServiceClient) *Server {
	s.others = polyglot.New(workshops)
	return s
}

// ListProblems implements ProblemService.
func (s *Server) ListProblems(context.Context, *verifierv1.ListProblemsRequest) (*verifierv1.ListProblemsResponse, error) {
	response := &verifierv1.ListProblemsResponse{}
	for _, name := range builtinNames() {
		problem, err := read(&verifierv1.ProblemSource{Builtin: name}, nil)
		if err != nil {
			return nil, err
		}
		response.Problems = append(response.Problems, problem.View)
	}
	return response, nil
}

// LoadProblem implements ProblemService.
func (s *Server) LoadProblem(ctx context.Context, request *verifierv1.LoadProblemRequest) (*verifierv1.LoadProblemResponse, error) {
	problem, err := read(request.GetSource(), request.GetOptions())
	if err != nil {
		return nil, err
	}
	switch {
	case problem.Address != "":
		err = s.describeExternal(ctx, problem)
	case !request.GetSkipImport():
		err = s.importVerifier(ctx, problem)
	}
	if err == nil && request.GetStore() {
		err = s.store(ctx, problem)
	}
	if err != nil {
		return nil, err
	}
	return &verifierv1.LoadProblemResponse{Problem: problem.View, Starts: problem.Starts}, nil
}

// Evaluate implements ProblemService.
func (s *Server) Evaluate(ctx context.Context, request *verifierv1.EvaluateRequest) (*verifierv1.EvaluateResponse, error) {
	problem, err := s.resolve(ctx, request)
	if err != nil {
		return nil, err
	}
	isStage := func(stage *verifierv1.Stage) bool { return stage.GetFunction() == request.GetStage() }
	if request.GetStage() != "" && !slices.ContainsFunc(problem.View.GetStages(), isStage) {
		return nil, status.Errorf(codes.InvalidArgument, "the problem has no stage %q", request.GetStage())
	}
	if request.GetFinalSet() {
		if problem = problem.Final; problem == nil {
			return nil, status.Error(codes.InvalidArgument, "the problem has no final set")
		}
	}
	execution := &corev1.Execution{
		Assurance:   outcome.Separate,
		CandidateId: request.GetCandidateId(),
		Suite:       &corev1.SuiteRef{Ref: problem.View.GetRef(), Name: problem.View.GetName(), Visibility: corev1.Visibility_VISIBILITY_PUBLIC},
		Detail:      &corev1.ExecutionDetail{},
	}
	if request.GetFinalSet() {
		execution.Suite.Visibility = corev1.Visibility_VISIBILITY_PRIVATE
	}
	response := &verifierv1.EvaluateResponse{Execution: execution, Artifact: request.GetArtifact()}
	switch {
	case response.GetArtifact() != nil:
	case isCode(problem):
		response.Artifact = &verifierv1.Artifact{Content: []byte(request.GetProgram())}
	default:
		response.Artifact, err = s.runProgram(ctx, problem, request, execution)
		if response.GetArtifact() == nil {
			return response, err
		}
	}

	loaded, refusal := problem.Loader.Load(response.GetArtifact())
	if refusal != nil {
		response.Refusal, execution.Cause = refusal.Reason, corev1.Cause_CAUSE_BAD_ARTIFACT
		execution.Detail.Message = "the artifact is refused: " + printable([]byte(refusal.Message))
		return response, nil
	}
	if problem.Address != "" {
		return response, s.observeExternally(ctx, problem, loaded, request, execution)
	}
	return response, s.observe(ctx, problem, loaded, request, response)
}

func isCode(problem *definition.Definition) bool {
	return problem.View.GetContract().GetFormat() == verifierv1.ArtifactFormat_ARTIFACT_FORMAT_CODE
}
