package tasks

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

// batchBytes bounds one write to Evidence, of which every hop holds a copy.
const batchBytes = 8 << 20

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// encode returns the bytes whose hash is a message's ref.
func encode(message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

// batch gathers blobs, so that an import takes a few writes rather than several for each task.
type batch struct {
	evidence evidencev1.EvidenceServiceClient
	blobs    [][]byte
	size     int
}

// put returns a message's ref. The message is stored once flush returns.
func (b *batch) put(ctx context.Context, message proto.Message) (string, error) {
	blob, err := encode(message)
	if err != nil {
		return "", err
	}
	if b.size += len(blob); b.size > batchBytes {
		err = b.flush(ctx)
		b.size = len(blob)
	}
	b.blobs = append(b.blobs, blob)
	return hashOf(blob), err
}

func (b *batch) flush(ctx context.Context) error {
	_, err := b.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: b.blobs})
	b.blobs, b.size = nil, 0
	return err
}

func (s *Server) load(ctx context.Context, ref, kind string, into proto.Message) error {
	reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: ref})
	if status.Code(err) == codes.NotFound || err == nil && proto.Unmarshal(reply.GetBlob(), into) != nil {
		return noSuch(kind, ref)
	}
	return err
}

func noSuch(kind, ref string) error {
	return status.Errorf(codes.NotFound, "there is no %s with the ref %s in this database: import its data set again", kind, ref)
}
