// Package checkfiles sorts the files on a user's disk into the code and the tests of a check.
//
// No file is on both sides, unless the user names it as both. The code must not get to read its
// tests, and nothing that came with the code, a conftest.py least of all, may run in the checker.
package checkfiles

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// Upload holds both sides of a check, each by its paths from its import root.
type Upload struct {
	// Language is the code's. It is empty for Python.
	Language    string
	Code, Tests []*corev1.File
	// Notes name what was left out that the user may have expected to count.
	Notes []string
}

// contents holds files by their absolute paths.
type contents map[string][]byte

// Read loads the code, a file or a folder, and the tests, which are files or folders. With no
// tests it loads the code alone.
func Read(code string, tests []string) (*Upload, error) {
	codeFiles, code, err := load(code)
	if err != nil {
		return nil, err
	}
	side := &testSide{code: code, files: contents{}}
	for _, name := range tests {
		if err := side.add(name); err != nil {
			return nil, err
		}
	}
	if isFolder(code) {
		side.takeFrom(codeFiles)
	}
	upload := &Upload{Code: importable(code, codeFiles)}
	if len(upload.Code) == 0 {
		return nil, userfile.Errorf(code, 0, "holds no Python code beside the tests")
	}
	if len(tests) == 0 {
		return upload, nil
	}
	if err := side.addSupport(topModules(upload.Code)); err != nil {
		return nil, err
	}
	if len(side.files) == 0 {
		return nil, userfile.Errorf(tests[0], 0, "holds no tests beside the code")
	}
	upload.Tests, upload.Notes = side.files.under(side.root()), side.notes
	return upload, nil
}

// load reads a file or a folder, and returns its absolute path with every link to a folder resolved,
// so that two spellings of one place compare equal.
func load(name string) (contents, string, error) {
	files, err := userfile.ReadTree(name)
	if err != nil {
		return nil, "", err
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, "", err
	}
	folder := absolute
	if !isFolder(absolute) {
		folder = filepath.Dir(absolute)
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, "", err
	}
	loaded := contents{}
	for _, file := range files {
		loaded[filepath.Join(resolved, filepath.FromSlash(file.GetPath()))] = file.GetContent()
	}
	return loaded, filepath.Join(resolved, strings.TrimPrefix(absolute, folder)), nil
}

// under returns the files by their paths from root, in order.
func (c contents) under(root string) []*corev1.File {
	var files []*corev1.File
	for name, content := range c {
		relative := strings.TrimLeft(strings.TrimPrefix(name, root), string(filepath.Separator))
		files = append(files, &corev1.File{Path: strings.ToValidUTF8(filepath.ToSlash(relative), "\ufffd"), Content: content})
	}
	slices.SortFunc(files, func(a, b *corev1.File) int { return strings.Compare(a.GetPath(), b.GetPath()) })
	return files
}

// importable lays the code out as Python would import it. It is empty where there is no Python.
func importable(code string, files contents) []*corev1.File {
	if !isFolder(code) {
		laid := files.under(filepath.Dir(code))
		if !strings.HasSuffix(laid[0].GetPath(), ".py") {
			laid[0].Path = strings.TrimSuffix(laid[0].GetPath(), path.Ext(laid[0].GetPath())) + ".py"
		}
		return laid
	}
	root := code
	switch source := filepath.Join(code, "src"); {
	case isPackage(code):
		root = filepath.Dir(code)
	case isFolder(source) && !isPackage(source) && isProject(code):
		root = source
	}
	inside := contents{}
	for name, content := range files {
		if within(root, name) {
			inside[name] = content
		}
	}
	laid := inside.under(root)
	if !slices.ContainsFunc(laid, func(f *corev1.File) bool { return strings.HasSuffix(f.GetPath(), ".py") }) {
		return nil
	}
	return laid
}

// topModules returns the names under which the files can be imported.
func topModules(files []*corev1.File) []string {
	var names []string
	for _, file := range files {
		if top, _, _ := strings.Cut(file.GetPath(), "/"); strings.HasSuffix(file.GetPath(), ".py") {
			names = append(names, strings.TrimSuffix(top, ".py"))
		}
	}
	return slices.Compact(names)
}

// within reports whether name is folder or lies below it.
func within(folder, name string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func isPackage(folder string) bool { return exists(filepath.Join(folder, "__init__.py")) }

func isProject(folder string) bool {
	return slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ".git"},
		func(mark string) bool { return exists(filepath.Join(folder, mark)) })
}
