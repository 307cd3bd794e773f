package projects

import (
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/tree"
)

// A role is what a file is to a project's tests.
type role int

const (
	roleCode role = iota
	// roleTests is a file that the runner takes tests from.
	roleTests
	// roleSupport is the tests' helpers, data and settings.
	roleSupport
	// roleManifest describes the build, and may hold the tests' settings too. A patch's is built with, and the base's tested with.
	roleManifest
)

// sortChanges decides which of a patch's changes are applied, and so lays out the trees to build and to test.
func (r *run) sortChanges(p project) {
	added := tree.New(r.request.GetProject().GetAddedTests())
	var toBuild, toTest []*corev1.TreeFile
	var own []string
	for _, change := range r.request.GetChanges() {
		name := change.GetPath()
		if added[name] != nil {
			continue
		}
		is := p.role(name)
		if is == roleCode {
			r.watched = append(r.watched, name)
		} else {
			r.execution.ChangedTests = append(r.execution.ChangedTests, name)
		}
		if is == roleTests && !change.GetDeleted() {
			own = append(own, name)
		}
		if is == roleCode && r.request.GetApplyCode() || is != roleCode && r.request.GetApplyTests() {
			toTest = append(toTest, change)
		}
		if (is == roleCode || is == roleManifest) && r.request.GetApplyCode() {
			toBuild = append(toBuild, change)
		}
	}
	r.toBuild, r.toTest, r.isRebuilt = withoutClashes(r.base, toBuild), withoutClashes(r.base, toTest), len(toBuild) > 0
	r.execution.HasOwnTests = len(own) > 0
	if r.only = r.settings.GetTestFiles(); r.request.GetOnlyOwnTests() {
		r.only = own
	}
	// A list of files may name the tests' helpers too, which a runner would take for tests.
	if runnable := slices.DeleteFunc(slices.Clone(r.only), func(name string) bool { return p.role(name) != roleTests }); len(runnable) > 0 {
		r.only = runnable
	}
}

// withoutClashes applies part of a patch. It leaves out a change that only the rest of the patch makes room for,
// such as a link in place of the folder of tests.
func withoutClashes(base tree.Tree, changes []*corev1.TreeFile) tree.Tree {
	changed := base.With(changes)
	if len(changes) == 0 || changed.Check() == nil {
		return changed
	}
	isNew := func(change *corev1.TreeFile) bool { return base[change.GetPath()] == nil }
	changed = base.With(slices.DeleteFunc(slices.Clone(changes), isNew))
	folders := map[string]bool{}
	for name := range changed {
		for _, folder := range foldersOf(name) {
			folders[folder] = true
		}
	}
	for _, change := range changes {
		name := change.GetPath()
		if isNew(change) && !folders[name] && !slices.ContainsFunc(foldersOf(name), func(folder string) bool { return changed[folder] != nil }) {
			changed[name] = change
		}
	}
	return changed
}

func foldersOf(name string) []string {
	var folders []string
	for i := range len(name) {
		if name[i] == '/' {
			folders = append(folders, name[:i])
		}
	}
	return folders
}
