package verifier

import (
	"bytes"
	"path"
	"slices"
	"strings"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// unnamed is the module of a candidate that is only code. The cell programs know it too.
const unnamed = "solution"

// helperNames are packages that belong to the tests, even if the code has one so named.
var helperNames = []string{"testing", "helpers", "utils", "fixtures", "support"}

// A layout is a candidate's files, and where its modules are among them.
type layout struct {
	*cellv1.Layout
	files []*corev1.File
}

// steersTests tells the files that Python or pytest would obey merely for being there.
func steersTests(name string) bool {
	switch base := path.Base(name); base {
	case "conftest.py", "sitecustomize.py", "usercustomize.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml":
		return true
	case "pyproject.toml", "tox.ini", "setup.cfg":
		return name == base
	}
	return false
}

func isTestFile(name string) bool {
	base := path.Base(name)
	return path.Ext(base) == ".py" && (strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py"))
}

// layOut leaves out any of the candidate's files that is a copy of a test, since tests never enter its cell.
func layOut(candidate *corev1.Candidate, tests []*corev1.File) layout {
	l := layout{Layout: &cellv1.Layout{Entry: candidate.GetEntryPoint()}}
	if len(candidate.GetFiles()) == 0 {
		l.Modules, l.Main = []string{unnamed}, unnamed
		return l
	}
	l.Named, l.Roots = true, []string{"."}
	l.files = slices.DeleteFunc(slices.Clone(candidate.GetFiles()), func(file *corev1.File) bool {
		return isTestFile(file.GetPath()) && len(candidate.GetFiles()) > 1 && slices.ContainsFunc(tests, func(test *corev1.File) bool {
			return bytes.Equal(test.GetContent(), file.GetContent())
		})
	})
	switch {
	case len(l.files) == 1 && !isModuleFile(l.files[0].GetPath()):
		// Such as `my-code.txt`, which no test can import by its own name.
		l.files = []*corev1.File{{Path: unnamed + ".py", Content: l.files[0].GetContent()}}
	case has(l.files, "__init__.py"):
		for i, file := range l.files {
			l.files[i] = &corev1.File{Path: unnamed + "/" + file.GetPath(), Content: file.GetContent()}
		}
	}
	if code := candidate.GetCode(); code != "" && !has(l.files, unnamed+".py") {
		l.files = append(l.files, &corev1.File{Path: unnamed + ".py", Content: []byte(code)})
	}
	l.findModules()
	return l
}

func (l *layout) findModules() {
	isSourceRoot := !has(l.files, "src/__init__.py")
	for _, file := range l.files {
		name := file.GetPath()
		if path.Ext(name) != ".py" || steersTests(name) {
			continue
		}
		if inner, ok := strings.CutPrefix(name, "src/"); ok && isSourceRoot {
			name, l.Roots = inner, []string{"src", "."}
		}
		top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
		l.Modules = append(l.Modules, top)
	}
	slices.Sort(l.Modules)
	l.Modules = slices.Compact(l.Modules)
	likely := slices.DeleteFunc(slices.Clone(l.Modules), func(name string) bool {
		return len(l.Modules) > 1 && (isTestFile(name+".py") || slices.Contains([]string{"setup", "tests", "test", "docs", "examples"}, name))
	})
	switch {
	case len(likely) == 1:
		l.Main = likely[0]
	case slices.Contains(likely, unnamed):
		l.Main = unnamed
	}
	l.Modules = likely
}

// withoutCopies leaves out any version of the code that came with the tests, which they would
// otherwise test in its place. It also names the modules that it left out.
func (l *layout) withoutCopies(tests []*corev1.File) (kept []*corev1.File, replaced []string) {
	for _, file := range tests {
		name := strings.TrimPrefix(file.GetPath(), "src/")
		top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
		isPackage := has(tests, top+"/__init__.py") || has(tests, "src/"+top+"/__init__.py")
		isCode := top == l.Main || (isPackage && slices.Contains(l.Modules, top) && !slices.Contains(helperNames, top))
		isTests := len(tests) == 1 || isTestFile(name) || steersTests(name) || slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
			return folder == "tests" || folder == "test"
		})
		if !isCode || isTests || (path.Ext(name) != ".py" && !has(l.files, file.GetPath())) {
			kept = append(kept, file)
		} else if !slices.Contains(replaced, top) {
			replaced = append(replaced, top)
		}
	}
	return kept, replaced
}

// beside returns the files of a cell that holds both the tests and the code. The tests' files win.
func (l *layout) beside(tests []*corev1.File, source string) []*corev1.File {
	files := slices.Clone(tests)
	if !l.Named && !has(tests, unnamed+".py") {
		files = append(files, &corev1.File{Path: unnamed + ".py", Content: []byte(source)})
	}
	for _, file := range l.files {
		if !steersTests(file.GetPath()) && !has(tests, file.GetPath()) {
			files = append(files, file)
		}
	}
	return files
}

func isModuleFile(name string) bool {
	stem, ok := strings.CutSuffix(name, ".py")
	return ok && !strings.Contains(stem, ".") && path.Base(stem) != "__main__" && stem != "__init__" && !steersTests(name)
}

func has(files []*corev1.File, name string) bool {
	return slices.ContainsFunc(files, func(file *corev1.File) bool { return file.GetPath() == name })
}
