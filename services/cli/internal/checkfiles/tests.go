package checkfiles

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
)

const conftest = "conftest.py"

// testSide gathers the files that the checker gets.
type testSide struct {
	// code is the absolute path of the code's file or folder.
	code  string
	files contents
	// named holds the absolute paths that the user gave as tests.
	named []string
	notes []string
}

// add takes a file or a folder that the user named. Of a folder that holds the code too, it takes
// what is not the code; of the code's own folder, only what is named as a test.
func (t *testSide) add(name string) error {
	files, absolute, err := load(name)
	if err != nil {
		return err
	}
	t.named = append(t.named, absolute)
	for file, content := range files {
		if !isFolder(absolute) || !within(absolute, t.code) || !within(t.code, file) || isTest(file) {
			t.files[file] = content
		}
	}
	return nil
}

// takeFrom removes from a folder of code the tests that lie in it, and the rest of their own folders.
func (t *testSide) takeFrom(code contents) {
	maps.DeleteFunc(code, func(file string, _ []byte) bool {
		_, isTests := t.files[file]
		return isTests || slices.ContainsFunc(t.folders(), func(folder string) bool { return t.isTestFolder(folder) && within(folder, file) })
	})
}

// folders returns the folder of each named path.
func (t *testSide) folders() []string {
	folders := slices.Clone(t.named)
	for i, name := range folders {
		if !isFolder(name) {
			folders[i] = filepath.Dir(name)
		}
	}
	return folders
}

// isTestFolder tells a folder of tests among the code from a package that keeps tests beside its modules.
func (t *testSide) isTestFolder(folder string) bool {
	relative, err := filepath.Rel(t.code, folder)
	return err == nil && filepath.IsLocal(relative) && slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"),
		func(part string) bool { return part == "test" || part == "tests" || part == "testing" })
}

// isCode reports whether a file that the user did not name as a test belongs to the code.
func (t *testSide) isCode(file string) bool {
	return within(t.code, file) && !t.isTestFolder(filepath.Dir(file))
}

// addSupport adds what tests need from around them, and drops what could stand in for the code.
func (t *testSide) addSupport(codeModules []string) error {
	for _, folder := range t.folders() {
		if err := t.addConftests(folder); err != nil {
			return err
		}
	}
	for _, name := range t.named {
		if !isFolder(name) && name != t.code {
			if err := t.addNeighbours(name, codeModules); err != nil {
				return err
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(t.files)) {
		module, isModule := strings.CutSuffix(filepath.Base(file), ".py")
		shadows := isModule && slices.Contains(codeModules, module) && !isPackage(filepath.Dir(file))
		if shadows && module != "conftest" && !isTest(file) && !slices.Contains(t.named, file) {
			delete(t.files, file)
			t.notes = append(t.notes, file+" is left out, so that the tests import the code's module of that name")
		}
	}
	return nil
}

// addConftests adds each conftest.py from folder up to the top of its project, as pytest would.
// Outside any project it looks no higher than the working folder.
func (t *testSide) addConftests(folder string) error {
	for top := projectTop(folder); ; folder = filepath.Dir(folder) {
		name := filepath.Join(folder, conftest)
		if _, known := t.files[name]; !known && exists(name) {
			if t.isCode(name) {
				t.notes = append(t.notes, fmt.Sprintf("%s came with the code, so the tests run without it; if it is yours, name it with another --tests", name))
			} else if err := t.read(name); err != nil {
				return err
			}
		}
		if folder == top {
			return nil
		}
	}
}

func projectTop(folder string) string {
	for top := folder; top != filepath.Dir(top); top = filepath.Dir(top) {
		if isProject(top) {
			return top
		}
	}
	if working, err := os.Getwd(); err == nil {
		if working, err = filepath.EvalSymlinks(working); err == nil && within(working, folder) {
			return working
		}
	}
	return folder
}

// addNeighbours adds the data and the helpers beside a test file that the tests mention.
//
// A neighbouring module is a helper only for tests that also import the code by name. Other tests
// may be importing it as the thing to test, and would pass without ever calling the code.
func (t *testSide) addNeighbours(test string, codeModules []string) error {
	folder := filepath.Dir(test)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil //nolint:nilerr // A pipe, or a file in a folder that can't be listed, has no neighbours.
	}
	for added := true; added; {
		added = false
		source := t.source()
		imported := python.ImportedNames(source)
		helped := slices.ContainsFunc(codeModules, func(module string) bool { return imported[module] })
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			module, isModule := strings.CutSuffix(entry.Name(), ".py")
			wanted := !isModule && python.MentionsPath(source, entry.Name())
			if isModule || isPackage(name) {
				wanted = helped && (imported[module] || module == "__init__")
			}
			if wanted && entry.Name()[0] != '.' && !t.isCode(name) && !within(name, t.code) {
				before := len(t.files)
				if err := t.read(name); err != nil {
					return err
				}
				added = added || len(t.files) > before
			}
		}
	}
	return nil
}

func (t *testSide) read(name string) error {
	if entries, err := os.ReadDir(name); err == nil && len(entries) == 0 {
		return nil
	}
	files, _, err := load(name)
	maps.Copy(t.files, files)
	return err
}

// source returns all the Python gathered so far.
func (t *testSide) source() string {
	var all strings.Builder
	for name, content := range t.files {
		// A file that is not text is named by the server, with the rest of its faults.
		if text, err := userfile.Text(name, content); err == nil && strings.HasSuffix(name, ".py") {
			all.WriteString(text + "\n")
		}
	}
	return all.String()
}

// root returns the folder that the tests' paths start from: one that holds them all, and whole packages of them.
func (t *testSide) root() string {
	root := t.folders()[0]
	for name := range t.files {
		for !within(root, name) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	for isPackage(root) && !t.isCode(filepath.Join(root, "__init__.py")) && root != filepath.Dir(root) {
		if _, sent := t.files[filepath.Join(root, "__init__.py")]; !sent {
			break
		}
		root = filepath.Dir(root)
	}
	return root
}

func isTest(file string) bool {
	name := filepath.Base(file)
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py") &&
		(strings.HasPrefix(name, "test_") || name == "test.py" || name == "tests.py")
}
