package project

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

const maxShownDiffBytes = 1 << 20

// Stored is a caller's project once it is in Evidence, before any run has begun.
type Stored struct {
	// Project goes in a run's spec.
	Project *corev1.Project
	Files   tree.Tree
	store   tree.Store
}

// Store checks a caller's project and stores its tree.
func Store(ctx context.Context, e *engine.Engine, source *orchestratorv1.ProjectSource) (*Stored, error) {
	s := &Stored{Files: tree.New(source.GetStored()), store: tree.Store{Evidence: e.Evidence}}
	var contents [][]byte
	for _, file := range source.GetFiles() {
		s.Files[file.GetPath()], contents = tree.NewFile(file.GetPath(), file.GetContent(), false), append(contents, file.GetContent())
	}
	if len(s.Files) == 0 {
		return nil, status.Error(codes.InvalidArgument, "the project has no files")
	}
	if err := s.Files.Check(); err != nil {
		return nil, err
	}
	files := s.Files.Files()
	if err := cmp.Or(s.store.PutContents(ctx, contents), s.store.CheckStored(ctx, files)); err != nil {
		return nil, err
	}
	hash, err := s.store.Put(ctx, &corev1.Tree{Files: files})
	s.Project = &corev1.Project{Name: cmp.Or(source.GetName(), "project"), Tree: hash, Settings: source.GetSettings()}
	return s, err
}

// Recognize refuses files that are no kind of project, for a caller that would otherwise queue a run only to have it fail.
func (s *Stored) Recognize(ctx context.Context, e *engine.Engine) error {
	stream, err := e.Projects.TestProject(ctx, &verifierv1.TestProjectRequest{Project: s.Project, OnlySort: true, WallSeconds: 1})
	if err != nil {
		return err
	}
	return rpc.Each(stream, func(*verifierv1.TestProjectResponse) error { return nil })
}

// Patch applies a caller's patch to the project, and stores the files that it changes.
func (s *Stored) Patch(ctx context.Context, source *orchestratorv1.PatchSource) (*orchestratorv1.StoredPatch, error) {
	if len(source.GetDiff()) > 0 && len(source.GetStored()) > 0 {
		return nil, status.Error(codes.InvalidArgument, "give the patch in just one of `diff` and `stored`")
	}
	read := func(file *corev1.TreeFile) ([]byte, error) { return s.store.Read(ctx, file) }
	patched := s.Files.With(source.GetStored())
	changes, contents, err := patch.Apply(s.Files, source.GetDiff(), read)
	if err != nil {
		return nil, err
	}
	changes = append(changes, s.Files.ChangesTo(patched)...)
	if err := cmp.Or(patched.Check(), s.store.PutContents(ctx, contents), s.store.CheckStored(ctx, changes)); err != nil {
		return nil, err
	}
	diff, err := patch.Diff(s.Files, changes, read)
	return NewPatch(changes, diff), err
}

// NewPatch returns changes with as much of their diff as is kept for reading.
func NewPatch(changes []*corev1.TreeFile, diff string) *orchestratorv1.StoredPatch {
	return &orchestratorv1.StoredPatch{Changes: changes, Diff: strings.ToValidUTF8(diff[:min(len(diff), maxShownDiffBytes)], "\ufffd")}
}
