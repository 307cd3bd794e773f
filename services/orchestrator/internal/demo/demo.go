// Package demo runs built-in tasks with scripted replies through the real flows.
package demo

import (
	"context"
	_ "embed"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

//go:embed scenes.yaml
var scenesFile []byte

type scene struct {
	Name, Title, Story, Task, Mode, Expected string
	Candidates                               int32
	Replies                                  map[string]string
}

func scenes() (all []scene, err error) {
	err = yaml.Unmarshal(scenesFile, &all)
	return all, err
}

// Server implements DemoService.
type Server struct {
	orchestratorv1.UnimplementedDemoServiceServer
	Solver orchestratorv1.SolveServiceServer
}

// ListScenes implements DemoService.
func (s *Server) ListScenes(context.Context, *orchestratorv1.ListScenesRequest) (*orchestratorv1.ListScenesResponse, error) {
	all, err := scenes()
	response := &orchestratorv1.ListScenesResponse{}
	for _, scene := range all {
		response.Scenes = append(response.Scenes, &orchestratorv1.Scene{
			Name: scene.Name, Title: scene.Title, Story: scene.Story,
			Expected: corev1.Verdict(corev1.Verdict_value["VERDICT_"+strings.ToUpper(scene.Expected)]),
		})
	}
	return response, err
}

// StartScene implements DemoService.
func (s *Server) StartScene(ctx context.Context, request *orchestratorv1.StartSceneRequest) (*orchestratorv1.StartSceneResponse, error) {
	all, err := scenes()
	if err != nil {
		return nil, err
	}
	for _, scene := range all {
		if scene.Name != request.GetName() {
			continue
		}
		started, err := s.Solver.StartSolve(ctx, &orchestratorv1.StartSolveRequest{
			Dataset: &verifierv1.DatasetSource{Name: "builtin"},
			TaskId:  scene.Task,
			Mode:    orchestratorv1.Mode(orchestratorv1.Mode_value["MODE_"+strings.ToUpper(scene.Mode)]),
			Settings: &orchestratorv1.SolveSettings{
				Model: &generatorv1.ModelOptions{Script: scene.Replies}, Candidates: scene.Candidates, MaxRepairs: new(int32(1)),
			},
		})
		return &orchestratorv1.StartSceneResponse{Run: started.GetRun()}, err
	}
	return nil, status.Errorf(codes.NotFound, "the demo has no scene %q", request.GetName())
}
