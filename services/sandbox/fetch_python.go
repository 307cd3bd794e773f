package sandbox

import (
	"context"
	"os"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/pip"
)

// fetchPython fills draft with the unpacked wheels of requirements files, and lists them.
// A status is returned to the caller. Any other error is the layer's failure.
func (s *Server) fetchPython(ctx context.Context, tools *sandboxv1.Tools, manifests []*corev1.File, draft string) (stdout []byte, err error) {
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	if chosen.backend.Facts().Name != Native || tools.GetPython()+tools.GetImage() != "" {
		return nil, status.Error(codes.FailedPrecondition, "Python's packages are fetched only for the native backend's own interpreter")
	}
	var lines []string
	for _, manifest := range manifests {
		lines = append(lines, strings.Split(string(manifest.GetContent()), "\n")...)
	}
	requirements, err := pip.Clean(lines)
	if err != nil {
		return nil, err
	}
	folder, packages, err := chosen.backend.Install(ctx, requirements)
	if err != nil {
		return nil, err
	}
	return []byte(strings.Join(packages, "\n")), os.CopyFS(draft, os.DirFS(string(folder)))
}
