// Package artifacts verifies one artifact of a problem, and replays the record of that.
package artifacts

import (
	"context"
	"math/rand/v2"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/version"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const artifactID = "artifact"

// Server implements ArtifactService.
type Server struct {
	orchestratorv1.UnimplementedArtifactServiceServer
	engine   *engine.Engine
	problems verifierv1.ProblemServiceClient
}

// New returns a server.
func New(e *engine.Engine, problems verifierv1.ProblemServiceClient) *Server {
	return &Server{engine: e, problems: problems}
}

// ListProblems implements ArtifactService.
func (s *Server) ListProblems(ctx context.Context, _ *orchestratorv1.ListProblemsRequest) (*orchestratorv1.ListProblemsResponse, error) {
	listed, err := s.problems.ListProblems(ctx, &verifierv1.ListProblemsRequest{})
	return &orchestratorv1.ListProblemsResponse{Problems: listed.GetProblems()}, err
}

// VerifyArtifact implements ArtifactService.
func (s *Server) VerifyArtifact(ctx context.Context, request *orchestratorv1.VerifyArtifactRequest) (*orchestratorv1.VerifyArtifactResponse, error) {
	loaded, err := s.problems.LoadProblem(ctx, &verifierv1.LoadProblemRequest{
		Source: request.GetProblem(), Store: true, Options: &verifierv1.ProblemOptions{Requirements: request.GetRequirements()},
	})
	if err != nil {
		return nil, err
	}
	spec := &orchestratorv1.VerifyArtifactSpec{Problem: loaded.GetProblem(), ArtifactSha256: digest(request.GetArtifact()), Seed: request.GetSeed()}
	if request.Seed == nil {
		spec.Seed = rand.Uint32()
	}
	submission := engine.Submission{Kind: "verify", Subject: spec.GetProblem().GetName(), Spec: spec, OwnTests: true}
	var response *orchestratorv1.VerifyArtifactResponse
	_, err = s.engine.Do(ctx, submission, func(ctx context.Context, run *engine.Run) (outcome engine.Outcome, err error) {
		if response, err = s.verify(ctx, run, spec, request.GetArtifact()); err != nil {
			return outcome, err
		}
		evidence := response.GetRecord().GetEvidence()
		outcome = engine.Outcome{Result: response.GetRecord(), Verdict: evidence.GetVerdict(), Message: strings.Join(evidence.GetReasons(), "; ")}
		outcome = outcome.RestingOn(response.GetExecution())
		if evidence.GetVerdict() == corev1.Verdict_VERDICT_REJECTED {
			outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_CANDIDATE
		}
		return outcome, nil
	})
	return response, err
}

func (s *Server) verify(ctx context.Context, run *engine.Run, spec *orchestratorv1.VerifyArtifactSpec, artifact *verifierv1.Artifact) (*orchestratorv1.VerifyArtifactResponse, error) {
	evaluation, err := engine.Step(ctx, run, "evaluate", func(ctx context.Context) (*orchestratorv1.ArtifactEvaluation, error) {
		evaluated, err := Evaluator{s.problems, s.engine.Judge}.Evaluate(ctx, spec.GetProblem(), &verifierv1.EvaluateRequest{
			Problem:     &verifierv1.EvaluateRequest_Ref{Ref: spec.GetProblem().GetRef()},
			Subject:     &verifierv1.EvaluateRequest_Artifact{Artifact: artifact},
			CandidateId: artifactID,
			Seed:        spec.GetSeed(),
		})
		return &orchestratorv1.ArtifactEvaluation{Response: evaluated}, err
	})
	if err != nil {
		return nil, err
	}
	judge := func(ctx context.Context, request *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error) {
		return run.Judge(ctx, "judge", request)
	}
	evaluated := evaluation.GetResponse()
	evidence, err := Weigh(ctx, judge, spec.GetProblem(), evaluated, spec.GetSeed())
	if err != nil {
		return nil, err
	}
	record := NewRecord(&orchestratorv1.Run{Id: run.ID(), Version: version.String()}, spec.GetProblem(), evaluated, evidence)
	return &orchestratorv1.VerifyArtifactResponse{Record: record, Execution: evaluated.GetExecution()}, nil
}
