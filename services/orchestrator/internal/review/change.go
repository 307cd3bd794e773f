package review

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
	"github.com/assay/assay/services/orchestrator/internal/project"
)

const (
	// maxDiffBytes is a refusal, not a cut: a change that the reviewer saw in part must not be accepted.
	maxDiffBytes = 256 << 10
	// The reviewer also sees so much of the changed files, and of one file of tests.
	shownFileBytes, shownTestBytes = 48 << 10, 3 << 10
)

// StartChangeReview implements ReviewService.
func (s *Server) StartChangeReview(ctx context.Context, request *orchestratorv1.StartChangeReviewRequest) (*orchestratorv1.StartChangeReviewResponse, error) {
	if err := project.CheckAssurance(request.GetAssurance()); err != nil {
		return nil, err
	}
	settings, err := freezeReviewer(ctx, s.engine, &orchestratorv1.ReviewedSettings{Reviewer: request.GetReviewer(), Rule: request.GetRule()})
	if err != nil {
		return nil, err
	}
	stored, err := project.Store(ctx, s.engine, request.GetProject())
	if err == nil {
		err = stored.Recognize(ctx, s.engine)
	}
	if err != nil {
		return nil, err
	}
	spec := &orchestratorv1.ChangeReviewSpec{
		Project: stored.Project, Spec: request.GetSpec(), Rules: request.GetRules(), Reviewer: settings.GetReviewer(), Rule: settings.GetRule(),
	}
	switch spec.Patch, err = stored.Patch(ctx, request.GetPatch()); {
	case err != nil:
		return nil, err
	case len(spec.GetPatch().GetChanges()) == 0:
		return nil, status.Error(codes.InvalidArgument, "there is nothing to review: no file differs from the base")
	case len(spec.GetPatch().GetDiff()) > maxDiffBytes:
		return nil, status.Errorf(codes.InvalidArgument, "the change's diff is over the limit of %d KiB for a review: review it in parts", maxDiffBytes>>10)
	}
	run, err := s.engine.Start(ctx, engine.Submission{Kind: "review", Subject: stored.Project.GetName(), Spec: spec, Options: request.GetOptions(), OwnTests: true})
	return &orchestratorv1.StartChangeReviewResponse{Run: run}, err
}

// change is the review of a change to a project.
type change struct {
	run     *engine.Run
	project *project.Project
	spec    *orchestratorv1.ChangeReviewSpec
	result  *orchestratorv1.ReviewResult
}

func reviewChange(ctx context.Context, run *engine.Run, spec *orchestratorv1.ChangeReviewSpec) (_ engine.Outcome, err error) {
	c := &change{run: run, spec: spec, result: &orchestratorv1.ReviewResult{Outcome: &judgev1.ReviewOutcome{}}}
	if c.project, err = project.Open(ctx, run, spec.GetProject()); err != nil {
		return engine.Outcome{}, err
	}
	if c.result.Ending, err = c.decide(ctx); err != nil {
		return engine.Outcome{}, err
	}
	return c.conclude(), nil
}

// decide is the project's tests → review → reproducers on both sides → rule.
func (c *change) decide(ctx context.Context) (_ orchestratorv1.ReviewEnding, err error) {
	result := c.result
	result.Project, err = c.project.Verify(ctx, "patch", c.spec.GetPatch().GetChanges(), c.spec.GetRules())
	if result.Outcome.PassedVisible = result.GetProject().GetJudgement().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED; err != nil || !result.GetOutcome().GetPassedVisible() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_FAILED_VISIBLE, err
	}
	turn, err := c.turn(ctx)
	if err != nil {
		return 0, err
	}
	result.Unsandboxed = c.spec.GetReviewer().GetExternal()
	if _, err := askReviewer(ctx, c.run, c.spec.GetReviewer(), turn, result); err != nil || result.GetOutcome().GetReviewUnusable() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_REVIEW_UNUSABLE, err
	}
	if err := c.reproduce(ctx); err != nil {
		return 0, err
	}
	if err := flag(ctx, c.run, c.spec.GetRule(), result); err != nil || !result.GetOutcome().GetFlagged() {
		return orchestratorv1.ReviewEnding_REVIEW_ENDING_CLEAR, err
	}
	return orchestratorv1.ReviewEnding_REVIEW_ENDING_FLAGGED, nil
}

// turn returns what the reviewer is shown.
func (c *change) turn(ctx context.Context) (*generatorv1.Turn, error) {
	base, err := c.project.Base(ctx)
	if err != nil {
		return nil, err
	}
	shown := &generatorv1.ReviewChange{Spec: c.spec.GetSpec(), Diff: c.spec.GetPatch().GetDiff(), Language: base.Execution.GetLanguage()}
	room := shownFileBytes
	for _, file := range c.spec.GetPatch().GetChanges() {
		// A new file is whole in the diff.
		if c.project.Files[file.GetPath()] == nil || file.GetBlob() == "" || int(file.GetSize()) > room {
			continue
		}
		content, err := c.project.Read(ctx, file)
		if err != nil {
			return nil, err
		}
		if utf8.Valid(content) && !slices.Contains(content, 0) {
			shown.Files, room = append(shown.Files, &generatorv1.ShownFile{Path: file.GetPath(), Text: string(content)}), room-len(content)
		}
	}
	for _, test := range base.Report.GetTests() {
		if file := c.project.Files[test.GetFile()]; file.GetBlob() != "" && test.GetOutcome() == outcome.TestPassed {
			var content []byte
			content, err = c.project.Read(ctx, file)
			shown.Test = &generatorv1.ShownFile{Path: file.GetPath(), Text: strings.ToValidUTF8(string(content[:min(len(content), shownTestBytes)]), "")}
			break
		}
	}
	return &generatorv1.Turn{Kind: &generatorv1.Turn_ReviewChange{ReviewChange: shown}}, err
}

func (c *change) conclude() engine.Outcome {
	tests := c.result.GetProject()
	ended := engine.Outcome{Result: c.result, Verdict: tests.GetJudgement().GetVerdict(), Assurance: outcome.Guarded, Caveats: tests.GetCaveats()}
	c.result.Seconds = c.run.Seconds()
	switch c.result.GetEnding() {
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_FAILED_VISIBLE:
		ended.Message = "not reviewed, since the project's tests did not accept it: " + tests.GetJudgement().GetReason()
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_REVIEW_UNUSABLE:
		ended.Verdict, ended.FailureKind = corev1.Verdict_VERDICT_UNVERIFIED, corev1.FailureKind_FAILURE_KIND_PROTOCOL
		ended.Message = "the reviewer's reply could not be used: " + c.result.GetReviewFailure().GetMessage()
		return ended
	case orchestratorv1.ReviewEnding_REVIEW_ENDING_FLAGGED:
		ended.Verdict, ended.Message = corev1.Verdict_VERDICT_REJECTED, "it breaks no test, but is flagged by the review"
	default:
		ended.Message = "it breaks no test, and no finding of the review meets the rule"
	}
	ended.FailureKind, ended.Message = grade.FailureKind(ended.Verdict), ended.Message+" (guarded)"
	return ended
}
