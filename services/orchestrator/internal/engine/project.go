package engine

import (
	"context"

	"google.golang.org/grpc"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
)

// TestProject is the step that runs a project's tests. watch gets the Verifier's messages as they come.
func (r *Run) TestProject(ctx context.Context, key string, request *verifierv1.TestProjectRequest, watch func(*verifierv1.TestProjectResponse)) (*orchestratorv1.ProjectTested, error) {
	return Step(ctx, r, key, func(ctx context.Context) (*orchestratorv1.ProjectTested, error) {
		tested := &orchestratorv1.ProjectTested{Request: request}
		if r.replay != nil {
			return tested, nil
		}
		stream, err := r.Projects.TestProject(ctx, request)
		if err != nil {
			return nil, err
		}
		return tested, rpc.Each(stream, func(response *verifierv1.TestProjectResponse) error {
			tested.Response = response.GetExecution()
			watch(response)
			return nil
		})
	})
}

// Trees returns the store of the run's projects. In a replay it writes nothing.
func (r *Run) Trees(ctx context.Context) tree.Store {
	if r.replay == nil {
		return tree.Store{Evidence: r.Evidence}
	}
	return tree.Store{Evidence: replayedBlobs{read: ctx.Value(blobsKey{}).(BlobReader)}}
}

// BlobReader returns the blob that has a hash.
type BlobReader func(hash string) ([]byte, error)

type blobsKey struct{}

// WithBlobs gives the replay of a flow on a project its blobs.
func WithBlobs(ctx context.Context, read BlobReader) context.Context {
	return context.WithValue(ctx, blobsKey{}, read)
}

// replayedBlobs has the methods that a tree.Store calls in a flow.
type replayedBlobs struct {
	evidencev1.EvidenceServiceClient
	read BlobReader
}

func (replayedBlobs) PutBlobs(context.Context, *evidencev1.PutBlobsRequest, ...grpc.CallOption) (*evidencev1.PutBlobsResponse, error) {
	return &evidencev1.PutBlobsResponse{}, nil
}

func (b replayedBlobs) GetBlob(_ context.Context, request *evidencev1.GetBlobRequest, _ ...grpc.CallOption) (*evidencev1.GetBlobResponse, error) {
	blob, err := b.read(request.GetHash())
	return &evidencev1.GetBlobResponse{Blob: blob}, err
}
