package runs

import (
	"context"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// endedSessions starts the name under which Evidence remembers that a session was ended, for every
// replica and across restarts. A name must point at a blob, so all point at the empty one.
const endedSessions = "ended-session/"

// EndSession implements RunService.
func (s *Server) EndSession(ctx context.Context, request *orchestratorv1.EndSessionRequest) (*orchestratorv1.EndSessionResponse, error) {
	empty, err := s.engine.Evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{{}}})
	if err != nil {
		return nil, err
	}
	name := &evidencev1.Name{Name: endedSessions + request.GetSessionHash(), Hash: empty.GetHashes()[0]}
	_, err = s.engine.Evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: name})
	return &orchestratorv1.EndSessionResponse{}, err
}

// CheckSession implements RunService.
func (s *Server) CheckSession(ctx context.Context, request *orchestratorv1.CheckSessionRequest) (*orchestratorv1.CheckSessionResponse, error) {
	found, err := s.engine.Evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: endedSessions + request.GetSessionHash()})
	return &orchestratorv1.CheckSessionResponse{Ended: len(found.GetNames()) > 0}, err
}
