// Package project verifies a repository, and patches to it, by its own tests.
package project

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Project is a stored project within a run. Its methods work in a replay too, and may be called side by side.
type Project struct {
	// Files is the base tree, with any added tests.
	Files tree.Tree
	// Watch, if set, gets the progress of each run of the tests, under the key of its step.
	Watch func(key string, progress *verifierv1.TestProjectResponse)

	run   *engine.Run
	spec  *corev1.Project
	store tree.Store
	// key starts the key of the step that runs the base.
	key string

	baseLock sync.Mutex
	base     *Tested
	// written holds the contents that Change was given, by blob. A replay stores none.
	written *sync.Map
}

// Open reads a project's tree for a flow.
func Open(ctx context.Context, run *engine.Run, spec *corev1.Project) (*Project, error) {
	p := &Project{run: run, spec: spec, store: run.Trees(ctx), written: &sync.Map{}}
	return p, run.Retry(ctx, func() error {
		files, err := p.store.Tree(ctx, spec.GetTree())
		p.Files = files.With(spec.GetAddedTests())
		return err
	})
}

// WithTests returns the project with more tests, which no patch can change. With only, it runs just those
// test files. Its base is run apart, under key.
func (p *Project) WithTests(key string, tests []*corev1.TreeFile, only ...string) *Project {
	spec := proto.CloneOf(p.spec)
	spec.AddedTests = append(spec.AddedTests, tests...)
	if len(only) > 0 {
		spec.Settings = proto.CloneOf(cmp.Or(spec.GetSettings(), &corev1.ProjectSettings{}))
		spec.Settings.TestFiles, spec.Settings.Keyword = only, ""
	}
	return &Project{Files: p.Files.With(tests), Watch: p.Watch, run: p.run, spec: spec, store: p.store, key: key + "/", written: p.written}
}

// Read returns the content of a file of the tree, or of a change.
func (p *Project) Read(ctx context.Context, file *corev1.TreeFile) (content []byte, err error) {
	if content, found := p.written.Load(file.GetBlob()); found {
		return content.([]byte), nil
	}
	err = p.run.Retry(ctx, func() (err error) {
		content, err = p.store.Read(ctx, file)
		return err
	})
	return content, err
}

// Change stores new contents for files, and returns those that differ from the base. A nil content deletes its file.
// A path that leaves the tree is InvalidArgument.
func (p *Project) Change(ctx context.Context, contents map[string][]byte) ([]*corev1.TreeFile, error) {
	var files []*corev1.TreeFile
	for name, content := range contents {
		file := tree.NewFile(name, content, p.Files[name].GetExecutable())
		if p.written.Store(file.GetBlob(), content); content == nil {
			file = &corev1.TreeFile{Path: name, Deleted: true}
		}
		files = append(files, file)
	}
	changed := p.Files.With(files)
	if err := changed.Check(); err != nil {
		return nil, err
	}
	return p.Files.ChangesTo(changed), p.run.Retry(ctx, func() error { return p.store.PutContents(ctx, slices.Collect(maps.Values(contents))) })
}

// Apply stores what a diff makes of some files, and returns the changes. One that does not apply is InvalidArgument.
func (p *Project) Apply(ctx context.Context, files tree.Tree, diff string) ([]*corev1.TreeFile, error) {
	changes, contents, err := patch.Apply(files, []byte(diff), func(file *corev1.TreeFile) ([]byte, error) { return p.Read(ctx, file) })
	if err != nil {
		return nil, err
	}
	for _, content := range contents {
		p.written.Store(tree.NewFile("", content, false).GetBlob(), content)
	}
	return changes, p.run.Retry(ctx, func() error { return p.store.PutContents(ctx, contents) })
}

// Diff writes changes as a patch that `git apply` takes.
func (p *Project) Diff(ctx context.Context, changes []*corev1.TreeFile) (string, error) {
	return patch.Diff(p.Files, changes, func(file *corev1.TreeFile) ([]byte, error) { return p.Read(ctx, file) })
}

// Tested is one run of a project's tests.
type Tested struct {
	Execution *corev1.ProjectExecution
	Report    *corev1.ProjectReport
}

// Base runs the base's tests, the first time that it is called.
func (p *Project) Base(ctx context.Context) (_ *Tested, err error) {
	p.baseLock.Lock()
	defer p.baseLock.Unlock()
	if p.base == nil {
		p.base, err = p.Test(ctx, p.key+"base", &verifierv1.TestProjectRequest{})
	}
	return p.base, err
}

// Sort is the step that says which of some changes are to tests or their settings. It runs nothing.
func (p *Project) Sort(ctx context.Context, key string, changes []*corev1.TreeFile) (*corev1.ProjectExecution, error) {
	sorted, err := p.Test(ctx, key, &verifierv1.TestProjectRequest{Changes: changes, OnlySort: true})
	if err != nil {
		return nil, err
	}
	return sorted.Execution, nil
}

// Test is the step that runs the tests once. It fills in the request's project, and its time if that is unset.
func (p *Project) Test(ctx context.Context, key string, request *verifierv1.TestProjectRequest) (*Tested, error) {
	request = proto.CloneOf(request)
	request.Project, request.WallSeconds = p.spec, cmp.Or(request.GetWallSeconds(), p.deadline())
	step, err := p.run.TestProject(ctx, key, request, func(progress *verifierv1.TestProjectResponse) {
		if p.Watch != nil {
			p.Watch(key, progress)
		}
	})
	if err != nil {
		return nil, err
	}
	tested := &Tested{Execution: step.GetResponse(), Report: &corev1.ProjectReport{}}
	if err := p.run.Retry(ctx, func() error { return p.store.Get(ctx, tested.Execution.GetReport(), tested.Report) }); err != nil {
		return nil, err
	}
	counts := map[string]int32{}
	for _, test := range tested.Report.GetTests() {
		counts[test.GetOutcome()]++
	}
	if !maps.Equal(counts, tested.Execution.GetCounts()) || tested.Report.GetFault() != tested.Execution.GetFault() {
		return nil, status.Errorf(codes.DataLoss, "the counts of the step %q are not those of its report", key)
	}
	return tested, nil
}
