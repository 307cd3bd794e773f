package checkfiles

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

// ReadIn is Read for code in the language that is named, or else that its files' endings tell.
func ReadIn(name, code string, tests []string) (*Upload, error) {
	codeFiles, absolute, err := load(code)
	if err != nil {
		return nil, err
	}
	described, err := language.Choose(name, slices.Sorted(maps.Keys(codeFiles))...)
	if err != nil {
		return nil, err
	}
	if described.Name == language.Python {
		return Read(code, tests)
	}
	testFiles := contents{}
	for _, name := range tests {
		files, place, err := load(name)
		if err != nil {
			return nil, err
		}
		for file, content := range files {
			// Of a folder that holds the code too, the tests are what is not the code.
			if !isFolder(place) || !within(place, absolute) || !within(absolute, file) || namedAsTest.In(filepath.Base(file)) {
				testFiles[file] = content
			}
		}
	}
	if isFolder(absolute) {
		maps.DeleteFunc(codeFiles, func(file string, _ []byte) bool { return testFiles[file] != nil || namedAsTest.In(filepath.Base(file)) })
	}
	if len(codeFiles) == 0 || len(tests) > 0 && len(testFiles) == 0 {
		return nil, userfile.Errorf(code, 0, "must hold code, and the tests must be other files")
	}
	if err := cmp.Or(addMentioned(described, codeFiles, testFiles), addMentioned(described, testFiles, codeFiles)); err != nil {
		return nil, err
	}
	// The files keep their places beside each other, so that they can import each other. Pairs import nothing.
	root, testsRoot := commonFolder(codeFiles), commonFolder(testFiles)
	if slices.ContainsFunc(slices.Collect(maps.Keys(testFiles)), described.IsSource) {
		root = commonFolder(codeFiles, testFiles)
		testsRoot = root
	}
	return &Upload{Language: described.Name, Code: codeFiles.under(root), Tests: testFiles.under(testsRoot)}, nil
}

const (
	namedAsTest language.Pattern = `^tests?[_.]|[_.](?:test|spec)\.\w+$|Tests?\.java$`
	// mention matches a file that source includes or imports by a relative path.
	mention language.Pattern = `#\s*include\s*"([^"\n]+)"|["'](\.\.?/[^"'\n]+)["']`
)

// addMentioned adds to files the headers and modules that they name, unless the other side has them.
func addMentioned(described *language.Language, files, other contents) error {
	isText := func(name string) bool {
		return described.IsSource(name) || slices.Contains(described.Headers, filepath.Ext(name))
	}
	for pending := slices.Sorted(maps.Keys(files)); len(pending) > 0; pending = pending[1:] {
		if !isText(pending[0]) {
			continue
		}
		for _, match := range mention.Regexp().FindAllSubmatch(files[pending[0]], -1) {
			name := filepath.Join(filepath.Dir(pending[0]), string(match[1])+string(match[2]))
			if !isText(name) || !exists(name) {
				name = strings.TrimSuffix(name, ".js") + described.Endings[0]
			}
			// The code may have chosen the name, so it must not lead out of these files' own folder.
			resolved, _ := filepath.EvalSymlinks(name)
			if files[name] != nil || other[name] != nil || resolved != name || !within(commonFolder(files), name) {
				continue
			}
			more, _, err := load(name)
			if err != nil {
				return err
			}
			maps.Copy(files, more)
			pending = append(pending, name)
		}
	}
	return nil
}

func commonFolder(sets ...contents) (root string) {
	for _, files := range sets {
		for name := range files {
			for root = cmp.Or(root, filepath.Dir(name)); !within(root, name) && root != filepath.Dir(root); {
				root = filepath.Dir(root)
			}
		}
	}
	return root
}
