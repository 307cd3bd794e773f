package agenttools

import (
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli/internal/projectfiles"
)

// These bound the lists in a result, for the agent's context. Its message has the whole counts.
const listedChanges, listedFailures = 30, 8

type projectInput struct {
	Path         string   `json:"path" jsonschema:"The project's folder, or its source archive."`
	Base         string   `json:"base,omitempty" jsonschema:"A git commit to judge the folder's changes against. Give HEAD to check your uncommitted work."`
	Patch        string   `json:"patch,omitempty" jsonschema:"A unified diff to judge against the project. Nothing in the folder changes."`
	PatchPath    string   `json:"patch_path,omitempty" jsonschema:"A file that holds such a diff."`
	Keyword      string   `json:"keyword,omitempty" jsonschema:"Run only the tests that match, as pytest -k or go test -run reads it."`
	MustPass     []string `json:"must_pass,omitempty" jsonschema:"Tests that must pass though they fail on the base, by id or name."`
	Groups       []string `json:"groups,omitempty" jsonschema:"Dependency groups to install, in place of those that Assay picks."`
	Extras       []string `json:"extras,omitempty" jsonschema:"Extras to install, or Cargo features."`
	Requirements []string `json:"requirements,omitempty" jsonschema:"Further packages, as pip takes them."`
	Language     string   `json:"language,omitempty" jsonschema:"python, go, rust or javascript, for a folder that is more than one."`
	Command      string   `json:"command,omitempty" jsonschema:"A shell command that runs the tests, in the sandbox."`
	Deadline     float64  `json:"deadline_seconds,omitempty" jsonschema:"The time that all runs of the tests may take."`
}

func (t tools) checkProject(ctx context.Context, in projectInput) (_ proto.Message, err error) {
	order := projectfiles.Order{Place: in.Path, Base: in.Base, Settings: &corev1.ProjectSettings{
		Keyword: in.Keyword, Groups: in.Groups, Extras: in.Extras, Requirements: in.Requirements, Language: in.Language, Command: in.Command,
		Limits: &corev1.Limits{WallSeconds: in.Deadline},
	}}
	switch {
	case in.Patch != "" && in.PatchPath != "", in.PatchPath == "-":
		err = errors.New("give the diff in patch, or its file in patch_path")
	case in.Patch != "":
		order.Diff = []byte(in.Patch)
	case in.PatchPath != "":
		order.Diff, err = projectfiles.ReadDiff(in.PatchPath, nil)
	}
	if err != nil {
		return nil, err
	}
	request := &orchestratorv1.CheckProjectRequest{Rules: &orchestratorv1.PatchRules{MustPass: in.MustPass}}
	if request.Project, request.Patch, err = order.Upload(ctx, t.conn); err != nil {
		return nil, err
	}
	reply, err := projectfiles.Check(ctx, t.conn, request, func(*orchestratorv1.CheckProjectResponse) {})
	if err != nil {
		return nil, err
	}
	reply.Tests, reply.Run = nil, &orchestratorv1.Run{Id: reply.GetRun().GetId(), Number: reply.GetRun().GetNumber()}
	j := reply.GetResult().GetJudgement()
	for _, list := range []*[]*judgev1.TestChange{&j.Broken, &j.Fixed, &j.AlreadyFailing, &j.Flaky, &j.Unmet, &j.Claims} {
		*list = (*list)[:min(len(*list), listedChanges)]
	}
	for _, execution := range []*corev1.ProjectExecution{reply.GetResult().GetBase(), reply.GetResult().GetPatched()} {
		if execution != nil {
			execution.Failures, execution.Isolation = execution.Failures[:min(len(execution.Failures), listedFailures)], nil
		}
	}
	return reply, nil
}
