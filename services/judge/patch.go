package judge

import (
	"context"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/patches"
)

// Patches implements judgev1.PatchServiceServer.
type Patches struct {
	judgev1.UnimplementedPatchServiceServer
}

// JudgePatch implements judgev1.PatchServiceServer.
func (Patches) JudgePatch(_ context.Context, request *judgev1.JudgePatchRequest) (*judgev1.JudgePatchResponse, error) {
	return patches.Judge(request), nil
}
