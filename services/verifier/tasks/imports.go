package tasks

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// removedMark is the blob that the name of a removed import points at, since Evidence deletes no names.
const removedMark = "a removed data set"

func isRemoved(name *evidencev1.Name) bool { return name.GetHash() == hashOf([]byte(removedMark)) }

// eachImport calls each with every import, and its name in Evidence. Several names may share an import.
func (s *Server) eachImport(ctx context.Context, each func(name string, dataset *verifierv1.Dataset)) error {
	names, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: importsPrefix})
	for _, name := range slices.DeleteFunc(names.GetNames(), isRemoved) {
		x, err := s.openRef(ctx, name.GetHash())
		if err != nil {
			return err
		}
		each(name.GetName(), x.GetDataset())
	}
	return err
}

func withDataset(datasets []*verifierv1.Dataset, dataset *verifierv1.Dataset) []*verifierv1.Dataset {
	if slices.ContainsFunc(datasets, func(d *verifierv1.Dataset) bool { return d.GetRef() == dataset.GetRef() }) {
		return datasets
	}
	return append(datasets, dataset)
}

// ListDatasets implements TaskService.
func (s *Server) ListDatasets(ctx context.Context, _ *verifierv1.ListDatasetsRequest) (*verifierv1.ListDatasetsResponse, error) {
	own, err := s.openBuiltin(ctx, "")
	if err != nil {
		return nil, err
	}
	var named, imported []*verifierv1.Dataset
	for _, p := range catalog {
		named = append(named, s.describe(p))
	}
	named = append(named, proto.CloneOf(own.GetDataset()))
	named[len(named)-1].Description = "Assay's own tasks"
	err = s.eachImport(ctx, func(_ string, dataset *verifierv1.Dataset) {
		if base, _, _ := strings.Cut(dataset.GetName(), ":"); !slices.Contains(userfile.DatasetNames(), base) {
			imported = withDataset(imported, dataset)
		}
	})
	slices.SortStableFunc(imported, func(a, b *verifierv1.Dataset) int { return strings.Compare(a.GetName(), b.GetName()) })
	return &verifierv1.ListDatasetsResponse{Datasets: append(named, imported...)}, err
}

// RemoveDataset implements TaskService.
func (s *Server) RemoveDataset(ctx context.Context, req *verifierv1.RemoveDatasetRequest) (*verifierv1.RemoveDatasetResponse, error) {
	asked, reply := req.GetDataset(), &verifierv1.RemoveDatasetResponse{}
	isPartOf := func(dataset *verifierv1.Dataset, name string) bool {
		return strings.HasPrefix(dataset.GetName(), withPart(name, ""))
	}
	matches := func(dataset *verifierv1.Dataset) bool { return dataset.GetName() == asked || isPartOf(dataset, asked) }
	if isHash(asked) {
		whole, err := s.openRef(ctx, asked)
		if err != nil {
			return nil, err
		}
		matches = func(dataset *verifierv1.Dataset) bool {
			return dataset.GetRef() == asked || isPartOf(dataset, whole.GetDataset().GetName()) && dataset.GetFileHash() == whole.GetDataset().GetFileHash()
		}
	}
	var names []string
	if err := s.eachImport(ctx, func(name string, dataset *verifierv1.Dataset) {
		if matches(dataset) {
			names, reply.Removed = append(names, name), withDataset(reply.Removed, dataset)
		}
	}); err != nil {
		return nil, err
	}
	if names == nil {
		return nil, status.Errorf(codes.NotFound, "no import has the name or the ref %.200q", asked)
	}
	mark, err := s.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{[]byte(removedMark)}})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, err := s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: name, Hash: mark.GetHashes()[0]}}); err != nil {
			return nil, err
		}
	}
	s.indexes.Purge()
	return reply, nil
}
