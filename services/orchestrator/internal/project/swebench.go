package project

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
)

// imageFolder is where SWE-bench's images have their project.
const imageFolder = "/testbed"

// ListInstances implements orchestratorv1.ProjectServiceServer.
func (s *Service) ListInstances(ctx context.Context, request *orchestratorv1.ListInstancesRequest) (*orchestratorv1.ListInstancesResponse, error) {
	reply, err := s.instances.ReadInstances(ctx, request.GetDataset())
	return &orchestratorv1.ListInstancesResponse{Instances: reply.GetInstances()}, err
}

// freezeInstance returns the settings for a prediction's run. The instance's tests lie over every patch.
func (s *Service) freezeInstance(ctx context.Context, request *orchestratorv1.CheckProjectRequest) (*orchestratorv1.ProjectSpec, error) {
	source, instance, prediction := request.GetProject(), request.GetInstance(), request.GetPatch()
	if image := source.GetSettings().GetImage(); image != "" && len(source.GetStored())+len(source.GetFiles()) == 0 {
		paths := slices.Concat(patch.Paths([]byte(instance.GetTestPatch())), patch.Paths([]byte(instance.GetPatch())), patch.Paths(prediction.GetDiff()))
		found, err := s.engine.Projects.ReadImage(ctx, &verifierv1.ReadImageRequest{Image: image, Folder: imageFolder, Paths: slices.Compact(slices.Sorted(slices.Values(paths)))})
		if err != nil {
			return nil, err
		}
		source.Files = found.GetFiles()
	}
	stored, err := Store(ctx, s.engine, source)
	if err != nil {
		return nil, err
	}
	var patches [3]*orchestratorv1.StoredPatch
	for i, source := range []*orchestratorv1.PatchSource{{Diff: []byte(instance.GetTestPatch())}, {Diff: []byte(instance.GetPatch())}, prediction} {
		if patches[i], err = stored.Patch(ctx, source); rpc.IsBadInput(err) {
			patches[i] = &orchestratorv1.StoredPatch{Refusal: rpc.Message(err)}
		} else if err != nil {
			return nil, err
		}
	}
	tests, reference := patches[0], patches[1]
	// The spec is open to any caller, and the reference is the answer.
	reference.Diff, reference.Refusal = "", cmp.Or(tests.GetRefusal(), reference.GetRefusal())
	project := proto.CloneOf(stored.Project)
	project.Name, project.AddedTests = instance.GetInstanceId(), tests.GetChanges()
	project.Settings = cmp.Or(project.GetSettings(), &corev1.ProjectSettings{})
	for _, file := range tests.GetChanges() {
		if !file.GetDeleted() {
			project.Settings.TestFiles = append(project.Settings.TestFiles, file.GetPath())
		}
	}
	rules := &orchestratorv1.PatchRules{MustPass: slices.Concat(instance.GetFailToPass(), instance.GetPassToPass())}
	return &orchestratorv1.ProjectSpec{Project: project, Patch: patches[2], Reference: reference, Rules: rules}, nil
}

// resolve judges a prediction by its instance's named tests, once the reference has shown that they can pass here.
func (p *Project) resolve(ctx context.Context, spec *orchestratorv1.ProjectSpec) (*orchestratorv1.ProjectResult, error) {
	verdict := func(verdict corev1.Verdict, reason string) *judgev1.JudgePatchResponse {
		return &judgev1.JudgePatchResponse{Verdict: verdict, Reason: reason}
	}
	broken := func(result *orchestratorv1.ProjectResult, why string) *orchestratorv1.ProjectResult {
		unmet := result.GetJudgement().GetUnmet()
		result.TaskFault = "its reference patch does not resolve it here: " + why
		result.Judgement = verdict(corev1.Verdict_VERDICT_UNVERIFIED, result.GetTaskFault())
		result.Judgement.Unmet = unmet
		return result
	}
	if refusal := spec.GetReference().GetRefusal(); refusal != "" {
		return broken(&orchestratorv1.ProjectResult{}, refusal), nil
	}
	reference, err := p.verify(ctx, "reference", spec.GetReference().GetChanges(), spec.GetRules(), true)
	switch prediction := spec.GetPatch(); {
	case err != nil:
		return nil, err
	case reference.GetJudgement().GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED:
		return broken(reference, reference.GetJudgement().GetReason()), nil
	case reference.GetJudgement().GetNamedPassOnBase():
		return broken(reference, "its tests pass without it"), nil
	case prediction.GetRefusal() != "":
		return &orchestratorv1.ProjectResult{Judgement: verdict(corev1.Verdict_VERDICT_REJECTED, prediction.GetRefusal())}, nil
	case slices.EqualFunc(prediction.GetChanges(), spec.GetReference().GetChanges(), func(a, b *corev1.TreeFile) bool { return proto.Equal(a, b) }):
		return reference, nil
	default:
		return p.verify(ctx, "patch", prediction.GetChanges(), spec.GetRules(), true)
	}
}
