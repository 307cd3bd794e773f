package audit

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

func (s stored) blob(ctx context.Context, hash string) ([]byte, error) {
	reply, err := s.engine.Evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: hash})
	return reply.GetBlob(), err
}

func (e exported) blob(_ context.Context, hash string) ([]byte, error) {
	content, found := e.folder.File(export.BlobFile(hash))
	switch {
	case !found:
		return nil, status.Error(codes.NotFound, "the file is missing")
	case tree.Hash(content) != hash:
		return nil, status.Error(codes.DataLoss, "its content does not match the hash that the record knows it by")
	}
	return content, nil
}

// exportBlobs writes the files of a run's projects.
func (s stored) exportBlobs(ctx context.Context, r *export.Record, w *export.Writer) error {
	return r.EachBlob(func(hash string) ([]byte, error) {
		content, err := s.blob(ctx, hash)
		if err != nil {
			return nil, err
		}
		return content, w.Blob(hash, content)
	})
}

// replayProject holds a project's files and reports to their hashes, and works its flow again over them.
func (r *runAudit) replayProject(ctx context.Context) error {
	if r.folder != nil && r.folder.Manifest.Withheld {
		r.skip("the project's files were withheld, so its steps were not checked against its settings")
		return nil
	}
	err := r.EachBlob(func(hash string) ([]byte, error) {
		r.count(checkFiles, 1)
		content, err := r.source.blob(ctx, hash)
		if code := status.Code(err); code == codes.NotFound || code == codes.DataLoss || code == codes.InvalidArgument {
			r.findIn(checkFiles, export.BlobFile(hash), nil, "%s", status.Convert(err).Message())
			return nil, nil
		}
		return content, err
	})
	if err != nil {
		return err
	}
	return r.replay(engine.WithBlobs(ctx, func(hash string) ([]byte, error) { return r.source.blob(ctx, hash) }))
}
