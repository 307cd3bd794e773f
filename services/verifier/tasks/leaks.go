package tasks

import (
	"context"
	"slices"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/tasks/internal/leaks"
)

// FindLeaks implements TaskService.
func (s *Server) FindLeaks(ctx context.Context, req *verifierv1.FindLeaksRequest) (*verifierv1.FindLeaksResponse, error) {
	reply := &verifierv1.FindLeaksResponse{AlteredRefs: slices.Concat(altered(req.GetMaterial().GetTasks()), altered(req.GetMaterial().GetSuites()))}
	if len(req.GetPrompts()) == 0 {
		return reply, nil
	}
	finder, err := leaks.New(req.GetMaterial(), req.GetPublicTexts())
	if err != nil {
		return nil, err
	}
	for i, prompt := range req.GetPrompts() {
		if err := ctx.Err(); err != nil {
			return nil, status.FromContextError(err).Err()
		}
		for _, leak := range finder.Find(prompt) {
			leak.Prompt = int32(i)
			reply.Leaks = append(reply.Leaks, leak)
		}
	}
	return reply, nil
}

func altered[M proto.Message](byRef map[string]M) []string {
	var refs []string
	for ref, message := range byRef {
		if blob, err := encode(message); err != nil || hashOf(blob) != ref {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	return refs
}
