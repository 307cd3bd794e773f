package problems

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/assay/assay/examples"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/verifier/problems/definition"
)

// namePrefix leads from a ref to a blob. They differ because a ref ignores comments and layout.
const namePrefix = "problem/"

func builtinNames() []string {
	entries, _ := examples.Problems.ReadDir(".") // An embedded root always reads.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func read(source *verifierv1.ProblemSource, options *verifierv1.ProblemOptions) (*definition.Definition, error) {
	name := source.GetBuiltin()
	if name == "" {
		return definition.ReadWith(source.GetFiles(), options)
	}
	if !slices.Contains(builtinNames(), name) {
		return nil, status.Errorf(codes.NotFound, "no problem %q: give a folder with a %s, or one of %s",
			name, problemfile.Manifest, strings.Join(builtinNames(), ", "))
	}
	folder, err := fs.Sub(examples.Problems, name)
	if err != nil {
		return nil, err
	}
	files, err := problemfile.Files(folder)
	if err != nil {
		return nil, err
	}
	return definition.ReadWith(files, options)
}

func (s *Server) store(ctx context.Context, problem *definition.Definition) error {
	blob, err := proto.Marshal(&verifierv1.StoredProblem{Files: problem.Files, Options: problem.View.GetOptions()})
	if err != nil {
		return err
	}
	put, err := s.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{blob}})
	if err != nil {
		return err
	}
	name := &evidencev1.Name{Name: namePrefix + problem.View.GetRef(), Hash: put.GetHashes()[0]}
	if _, err := s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: name}); err != nil {
		return err
	}
	s.stored.Add(problem.View.GetRef(), problem)
	return nil
}

func (s *Server) resolve(ctx context.Context, request *verifierv1.EvaluateRequest) (*definition.Definition, error) {
	ref := request.GetRef()
	if ref == "" {
		return read(request.GetSource(), request.GetOptions())
	}
	if problem, ok := s.stored.Get(ref); ok {
		return problem, nil
	}
	return s.fetch(ctx, ref)
}

func (s *Server) fetch(ctx context.Context, ref string) (*definition.Definition, error) {
	names, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: namePrefix + ref})
	if err != nil {
		return nil, err
	}
	if len(names.GetNames()) == 0 {
		return nil, status.Errorf(codes.NotFound, "no problem is stored under the ref %s", ref)
	}
	blob, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: names.GetNames()[0].GetHash()})
	if err != nil {
		return nil, err
	}
	var stored verifierv1.StoredProblem
	if err := proto.Unmarshal(blob.GetBlob(), &stored); err != nil {
		return nil, fmt.Errorf("read the stored problem %s: %w", ref, err)
	}
	problem, err := definition.ReadWith(stored.GetFiles(), stored.GetOptions())
	if err != nil {
		return nil, err
	}
	if problem.View.GetRef() != ref {
		return nil, status.Errorf(codes.DataLoss, "the problem stored under %s has another hash", ref)
	}
	s.stored.Add(ref, problem)
	return problem, nil
}
