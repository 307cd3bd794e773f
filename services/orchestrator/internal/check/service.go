// Package check verifies one file or package against its owner's tests.
package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// Service implements orchestratorv1.CheckServiceServer.
type Service struct {
	orchestratorv1.UnimplementedCheckServiceServer
	engine *engine.Engine
}

// New returns the service.
func New(e *engine.Engine) *Service { return &Service{engine: e} }

// Check implements orchestratorv1.CheckServiceServer.
func (s *Service) Check(ctx context.Context, request *orchestratorv1.CheckRequest) (*orchestratorv1.CheckResponse, error) {
	candidate, err := candidateOf(request)
	if err != nil {
		return nil, err
	}
	if request.GetSameCell() && request.GetAssurance() == outcome.Separate {
		return nil, status.Error(codes.InvalidArgument, "a verdict from the same cell is guarded, so it can't be asked to be separate")
	}
	described, err := languageOf(request)
	if err != nil {
		return nil, err
	}
	tests := &verifierv1.UserTests{
		Language: described.Stored(),
		Files:    request.GetTestFiles(), EntryPoint: request.GetEntryPoint(), Requirements: request.GetRequirements(), Style: request.GetStyle(),
		Reference: request.GetReference(), Checker: request.GetChecker(), Comparison: request.GetComparison(), Tolerance: request.GetTolerance(),
	}
	if (request.GetTests() == "") == (len(tests.GetFiles()) == 0) {
		return nil, status.Error(codes.InvalidArgument, "give the tests in just one of `tests` and `test_files`")
	}
	if request.GetTests() != "" && described.Name != language.Python {
		tests.Pasted = []string{request.GetTests()}
	} else if request.GetTests() != "" {
		tests.Files = []*corev1.File{{Path: "test_code.py", Content: []byte(request.GetTests())}}
	}
	stored, err := s.engine.Verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{UserTests: tests})
	if err != nil {
		return nil, err
	}
	if stored.GetSuite() == nil {
		return nil, status.Error(codes.InvalidArgument, "the tests are blank")
	}
	spec := &orchestratorv1.CheckSpec{Suite: stored.GetSuite(), Options: &verifierv1.VerifyOptions{
		Limits: request.GetLimits(), FailFast: request.GetFailFast(), SameCell: request.GetSameCell(), Seed: request.GetSeed(), FullDetail: true,
		Assurance: request.GetAssurance(),
	}}

	var execution *corev1.Execution
	submission := engine.Submission{Kind: "check", Subject: subject(candidate), Spec: spec, OwnTests: true}
	run, err := s.engine.Do(ctx, submission, func(ctx context.Context, started *engine.Run) (_ engine.Outcome, err error) {
		run := grade.NewRun(started, 1)
		if execution, err = run.Test(ctx, candidate, spec.GetSuite(), spec.GetOptions()); err != nil {
			return engine.Outcome{}, err
		}
		verdict, err := judge(ctx, run, execution)
		return engine.Outcome{
			Result: &orchestratorv1.CheckResult{Execution: execution}, Verdict: verdict, FailureKind: grade.FailureKind(verdict),
			Message: sentence(execution),
		}.RestingOn(execution), err
	})
	if err != nil {
		return nil, err
	}
	run.Spec, run.Result = nil, nil
	return &orchestratorv1.CheckResponse{
		Verdict: run.GetVerdict(), FailureKind: run.GetFailureKind(), Message: run.GetMessage(), Execution: execution, Run: run,
		Assurance: run.GetAssurance(), Caveats: run.GetCaveats(),
	}, nil
}

// judge is engine.Run.Judge without a commit of its own: its event goes with the run's last.
func judge(ctx context.Context, run *grade.Run, execution *corev1.Execution) (corev1.Verdict, error) {
	judgement := &orchestratorv1.Judgement{Request: &judgev1.JudgeRequest{
		Spec:     observe.Passing(observe.Tests),
		Entrants: []*judgev1.Entrant{observe.Entrant(execution.GetCandidateId(), execution)},
	}}
	if err := run.Retry(ctx, func() (err error) {
		judgement.Response, err = run.Clients.Judge.Judge(ctx, judgement.GetRequest())
		return err
	}); err != nil {
		return corev1.Verdict_VERDICT_UNSPECIFIED, err
	}
	return judgement.GetResponse().GetVerdict(), run.Record(ctx, "judge", judgement)
}

// languageOf goes by the code's files or, where it has none, by the tests'.
func languageOf(request *orchestratorv1.CheckRequest) (*language.Language, error) {
	files := request.GetFiles()
	if len(files) == 0 {
		files = request.GetTestFiles()
	}
	var names []string
	for _, file := range files {
		names = append(names, file.GetPath())
	}
	return language.Choose(request.GetLanguage(), names...)
}

func candidateOf(request *orchestratorv1.CheckRequest) (*corev1.Candidate, error) {
	if (request.GetCode() == "") == (len(request.GetFiles()) == 0) {
		return nil, status.Error(codes.InvalidArgument, "give the code to check in just one of `code` and `files`")
	}
	return &corev1.Candidate{Id: "candidate", Code: request.GetCode(), Files: request.GetFiles()}, nil
}

func subject(candidate *corev1.Candidate) string {
	var tops []string
	for _, file := range candidate.GetFiles() {
		if top, _, _ := strings.Cut(file.GetPath(), "/"); len(tops) == 0 || tops[len(tops)-1] != top {
			tops = append(tops, top)
		}
	}
	return cmp.Or(strings.Join(tops, ", "), "uploaded code")
}

// sentence goes into lists that any caller reads, so it quotes neither the tests nor the code.
func sentence(execution *corev1.Execution) string {
	tests := execution.GetTests()
	text := fmt.Sprintf("%d of %d tests passed", tests.GetPassed(), tests.GetTotal())
	if tests.GetTotal() == 0 {
		text = "no test ran"
	}
	if skipped := outcome.Of(tests).Count(outcome.Skipped); skipped > 0 {
		text += fmt.Sprintf(", %d skipped", skipped)
	}
	if execution.GetSameCell() {
		text += ", in one cell with the code, which could influence the verdict"
	}
	return text
}
