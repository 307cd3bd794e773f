package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/sandbox/internal/pip"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// fetchPython fills draft with the unpacked wheels of requirements files, and lists them. A file named
// constraints.txt only fixes versions. A status is returned to the caller, and any other error is the layer's failure.
func (j *Jobs) fetchPython(ctx context.Context, tools *sandboxv1.Tools, manifests []*corev1.File, draft string) (stdout []byte, err error) {
	installer, err := j.installerFor(ctx, &sandboxv1.Tools{Python: tools.GetPython(), Image: tools.GetImage()})
	if err != nil {
		return nil, err
	}
	var requirements []string
	for _, manifest := range manifests {
		lines, err := pip.Clean([]string{string(manifest.GetContent())})
		if err != nil {
			return nil, err
		}
		if manifest.GetPath() == "constraints.txt" {
			installer.Constraints = lines
		} else {
			requirements = append(requirements, lines...)
		}
	}
	folder, err := installer.Install(ctx, requirements)
	if err != nil {
		return nil, err
	}
	packages, err := pip.Packages(folder)
	return []byte(strings.Join(packages, "\n")), errors.Join(err, os.CopyFS(draft, os.DirFS(folder)))
}

// installerFor returns an installer of the wheels that suit a workshop's Python.
func (j *Jobs) installerFor(ctx context.Context, tools *sandboxv1.Tools) (pip.Installer, error) {
	installer := pip.Installer{Dir: filepath.Join(j.server.cacheDir(), "packages"), Python: j.server.config.Python}
	found, err := j.findTools(ctx, tools)
	if err != nil {
		return installer, err
	}
	if installer.Target = found.ID; found.Python != "" {
		installer.Python = found.Python
		return installer, nil
	}
	limits := jobLimits(&corev1.Limits{WallSeconds: jobCPUSeconds})
	w, err := j.pool.Take(ctx, found.Equipment, workshop.Spec{Shape: shapeOf(limits)})
	if err != nil {
		return installer, j.server.toStatus(ctx, err)
	}
	defer j.pool.Return(w)
	result, err := w.Run(&sandboxv1.Command{Arguments: []string{"python3", "-I", "-c", sandboximage.Wheels}}, limits, nil)
	if err != nil {
		return installer, j.server.toStatus(ctx, err)
	}
	if err := json.Unmarshal(result.GetStdout(), &installer.Foreign); err != nil {
		return installer, status.Errorf(codes.FailedPrecondition, "the image's python3 does not say which wheels it takes: %.300q", result.GetStderr())
	}
	return installer, nil
}
