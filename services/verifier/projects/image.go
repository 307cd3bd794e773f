package projects

import (
	"context"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

// collectedAtOnce is the most files that one command can bring back.
const collectedAtOnce = 64

// ReadImage implements verifierv1.ProjectServiceServer.
func (s *Server) ReadImage(ctx context.Context, request *verifierv1.ReadImageRequest) (*verifierv1.ReadImageResponse, error) {
	job := &sandboxv1.Job{Tools: &sandboxv1.Tools{Image: request.GetImage()}}
	for paths := range slices.Chunk(request.GetPaths(), collectedAtOnce) {
		job.Commands = append(job.Commands, &sandboxv1.Command{
			Arguments: slices.Concat([]string{"cp", "--parents", "--target-directory=/work", "--"}, paths), Folder: request.GetFolder(), Collect: paths,
		})
	}
	ended, err := s.jobs.Run(ctx, job, jobs.Options{})
	if err != nil {
		return nil, err
	}
	response := &verifierv1.ReadImageResponse{}
	for _, result := range ended.Results {
		for _, file := range result.GetFiles() {
			if file.GetRefusal() == "" {
				response.Files = append(response.Files, &corev1.File{Path: file.GetPath(), Content: file.GetContent()})
			}
		}
	}
	return response, nil
}
