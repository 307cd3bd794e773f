package agenttools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/cli/internal/checkfiles"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/userfile"
)

type checkInput struct {
	Language     string   `json:"language,omitempty" jsonschema:"python (the default), javascript, typescript, go, c, cpp, java or rust. A path's ending tells it too."`
	Code         string   `json:"code,omitempty" jsonschema:"The source of one file. Give this or code_path."`
	CodePath     string   `json:"code_path,omitempty" jsonschema:"A source file, or a package's folder."`
	Tests        string   `json:"tests,omitempty" jsonschema:"Bare asserts, check(candidate), doctest, unittest or pytest; or tests in the code's own language. Give this or test_paths."`
	TestPaths    []string `json:"test_paths,omitempty" jsonschema:"Test files or folders, for the code at code_path."`
	EntryPoint   string   `json:"entry_point,omitempty" jsonschema:"The function under test, for tests that do not name it."`
	Requirements []string `json:"requirements,omitempty" jsonschema:"Packages that the code or the tests import, as pip takes them."`
	CPUSeconds   float64  `json:"cpu_seconds,omitempty" jsonschema:"The code's CPU time limit."`
	SameCell     bool     `json:"same_cell,omitempty" jsonschema:"Run tests and code only in one guarded cell. Implies the assurance guarded."`
	Assurance    string   `json:"assurance,omitempty" jsonschema:"separate (the default), or guarded to accept a pass from tests that share files, mocks or threads with the code."`
}

func (t tools) check(ctx context.Context, in checkInput) (proto.Message, error) {
	if err := errors.Join(
		oneOf("code", in.Code != "", "code_path", in.CodePath != ""),
		oneOf("tests", in.Tests != "", "test_paths", len(in.TestPaths) > 0),
	); err != nil {
		return nil, err
	}
	request := &orchestratorv1.CheckRequest{
		Language: in.Language, Code: in.Code, Tests: in.Tests, EntryPoint: in.EntryPoint, Requirements: in.Requirements,
		SameCell: in.SameCell, Assurance: in.Assurance, Limits: &corev1.Limits{CpuSeconds: in.CPUSeconds},
	}
	upload := &checkfiles.Upload{}
	if in.CodePath != "" {
		var err error
		if upload, err = checkfiles.ReadIn(in.Language, in.CodePath, in.TestPaths); err != nil {
			return nil, err
		}
		request.Files, request.TestFiles, request.Language = upload.Code, upload.Tests, upload.Language
	} else if len(in.TestPaths) > 0 {
		return nil, errors.New("test_paths need code_path, since test files import the code by its name")
	}
	reply, err := orchestratorv1.NewCheckServiceClient(t.conn).Check(ctx, request)
	if err != nil {
		return nil, err
	}
	reply.Execution.Caveats = append(reply.Execution.Caveats, upload.Notes...)
	reply.Caveats = reply.Execution.Caveats
	reply.Run = &orchestratorv1.Run{Id: reply.GetRun().GetId(), Number: reply.GetRun().GetNumber()}
	return reply, nil
}

type reviewInput struct {
	Language     string   `json:"language,omitempty" jsonschema:"python (the default), javascript, typescript, go, c, cpp, java or rust. A path's ending tells it too."`
	Code         string   `json:"code,omitempty" jsonschema:"The source of one file. Give this or code_path."`
	CodePath     string   `json:"code_path,omitempty" jsonschema:"A source file."`
	Spec         string   `json:"spec" jsonschema:"What the code should do."`
	Tests        string   `json:"tests,omitempty" jsonschema:"Tests that the code must pass first. The reviewer sees them."`
	Revise       bool     `json:"revise,omitempty" jsonschema:"Also ask for one revision of flagged code."`
	Assurance    string   `json:"assurance,omitempty" jsonschema:"separate (the default), or guarded to accept a pass from tests that share files, mocks or threads with the code."`
	Requirements []string `json:"requirements,omitempty" jsonschema:"Packages that the code or the tests import, as pip takes them."`
}

func (t tools) review(ctx context.Context, in reviewInput) (proto.Message, error) {
	err := oneOf("code", in.Code != "", "code_path", in.CodePath != "")
	request := &orchestratorv1.StartReviewRequest{Code: in.Code, Spec: in.Spec, Settings: &orchestratorv1.ReviewedSettings{
		NoRevision: !in.Revise, Language: in.Language, Assurance: in.Assurance, Requirements: in.Requirements,
	}}
	if err == nil && in.CodePath != "" {
		request.FileName = filepath.Base(in.CodePath)
		request.Code, err = userfile.ReadText(in.CodePath)
	}
	if err != nil {
		return nil, err
	}
	described, err := language.Choose(in.Language, in.CodePath)
	if err != nil {
		return nil, err
	}
	if in.Tests != "" {
		request.Tests = []*corev1.File{{Path: "test_review" + described.Endings[0], Content: []byte(in.Tests)}}
	}
	started, err := orchestratorv1.NewReviewServiceClient(t.conn).StartReview(ctx, request)
	if err != nil {
		return nil, err
	}
	return t.await(ctx, started.GetRun().GetId())
}

// await returns a run once it has completed, without the settings, which the caller sent.
func (t tools) await(ctx context.Context, runID string) (*orchestratorv1.Run, error) {
	stream, err := orchestratorv1.NewRunServiceClient(t.conn).WatchRun(ctx, &orchestratorv1.WatchRunRequest{RunId: runID})
	if err != nil {
		return nil, err
	}
	for {
		update, err := stream.Recv()
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", runID, err)
		}
		if run := update.GetRun(); run.GetState() == corev1.RunState_RUN_STATE_COMPLETED {
			run.Spec = nil
			return run, nil
		} else if run != nil {
			return nil, fmt.Errorf("run %d stopped: %s", run.GetNumber(), run.GetMessage())
		}
	}
}

type verifyInput struct {
	Problem      string `json:"problem" jsonschema:"A problem's folder, or the name of a built-in one such as knapsack."`
	Artifact     string `json:"artifact,omitempty" jsonschema:"The solution's text. Give this or artifact_path."`
	ArtifactPath string `json:"artifact_path,omitempty" jsonschema:"The solution's file."`
}

func (t tools) verify(ctx context.Context, in verifyInput) (proto.Message, error) {
	err := oneOf("artifact", in.Artifact != "", "artifact_path", in.ArtifactPath != "")
	request := &orchestratorv1.VerifyArtifactRequest{Artifact: &verifierv1.Artifact{Content: []byte(in.Artifact)}}
	if err == nil && in.ArtifactPath != "" {
		request.Artifact, err = problemfile.Artifact(in.ArtifactPath)
	}
	if err != nil {
		return nil, err
	}
	if request.Problem, _, err = problemfile.Problem(in.Problem); err != nil {
		return nil, err
	}
	reply, err := orchestratorv1.NewArtifactServiceClient(t.conn).VerifyArtifact(ctx, request)
	return reply.GetRecord().GetEvidence(), err
}

func oneOf(first string, hasFirst bool, second string, hasSecond bool) error {
	if hasFirst == hasSecond {
		return fmt.Errorf("give exactly one of %s and %s", first, second)
	}
	return nil
}
