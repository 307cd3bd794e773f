package tree

import (
	"bytes"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

// Store keeps trees, their files and the reports of their tests in Evidence.
type Store struct {
	Evidence evidencev1.EvidenceServiceClient
}

// PutContents stores the contents of files.
func (s Store) PutContents(ctx context.Context, contents [][]byte) error {
	if len(contents) == 0 {
		return nil
	}
	blobs := make([][]byte, len(contents))
	for i, content := range contents {
		blobs[i] = slices.Concat([]byte(filePrefix), content)
	}
	_, err := s.Evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: blobs})
	return err
}

// Missing returns those of the blobs that are not stored.
func (s Store) Missing(ctx context.Context, blobs []string) ([]string, error) {
	reply, err := s.Evidence.FindMissingBlobs(ctx, &evidencev1.FindMissingBlobsRequest{Hashes: blobs})
	return reply.GetHashes(), err
}

// CheckStored refuses files whose contents are not all stored.
func (s Store) CheckStored(ctx context.Context, files []*corev1.TreeFile) error {
	missing, err := s.Missing(ctx, Blobs(files))
	if err != nil || len(missing) == 0 {
		return err
	}
	file := files[slices.IndexFunc(files, func(file *corev1.TreeFile) bool { return file.GetBlob() == missing[0] })]
	return invalid("the contents of %d files, such as %q, are not stored: send them to PutFiles first", len(missing), file.GetPath())
}

// Read returns a file's content, or a link's target.
func (s Store) Read(ctx context.Context, file *corev1.TreeFile) ([]byte, error) {
	if file.GetBlob() == "" {
		return []byte(file.GetLink()), nil
	}
	reply, err := s.Evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: file.GetBlob()})
	if err != nil {
		return nil, err
	}
	content, isFile := bytes.CutPrefix(reply.GetBlob(), []byte(filePrefix))
	if !isFile || Hash(content) != file.GetSha256() || len(content) != int(file.GetSize()) {
		return nil, invalid("the blob of %q does not hold a file with that hash and size", file.GetPath())
	}
	return content, nil
}

// Put stores a tree or a report, and returns its hash. The hashes in it stand as text, so pruning follows them.
func (s Store) Put(ctx context.Context, message proto.Message) (string, error) {
	blob, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		return "", err
	}
	_, err = s.Evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{blob}})
	return Hash(blob), err
}

// Get reads what Put stored.
func (s Store) Get(ctx context.Context, hash string, into proto.Message) error {
	reply, err := s.Evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: hash})
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(reply.GetBlob(), into); err != nil {
		return status.Errorf(codes.DataLoss, "the blob %s is not a %s", hash, proto.MessageName(into))
	}
	return nil
}

// Tree reads a stored tree.
func (s Store) Tree(ctx context.Context, hash string) (Tree, error) {
	stored := &corev1.Tree{}
	err := s.Get(ctx, hash, stored)
	return New(stored.GetFiles()), err
}
