package formats

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

const maxSettingsBytes = 64 << 10

// part says what a file or folder at the top of a task folder is, or "" for anything else.
func part(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	switch name {
	case "spec.md", "spec.txt", "prompt.md", "prompt.txt", "task.md":
		return "spec"
	case "starter.py", "starter_code.py":
		return "starter"
	case "reference.py", "reference_solution.py", "solution.py":
		return "reference"
	case "task.yaml", "task.yml", "task.json":
		return "settings"
	case "checker.py", "requirements.txt", "conftest.py":
		return strings.TrimSuffix(name, path.Ext(name))
	}
	words := slices.DeleteFunc(strings.Split(strings.TrimSuffix(name, ".py"), "_"), func(word string) bool { return word == "test" || word == "tests" })
	switch strings.Join(words, "_") {
	case "visible", "public":
		return "visible"
	case "hidden", "private":
		return "hidden"
	}
	return ""
}

// readFolders reads every folder that holds a spec or a starter. It returns nil if there is none.
func readFolders(label string, files []*corev1.File, asked string) ([]*Draft, error) {
	folders := map[string][]*corev1.File{}
	for _, file := range files {
		if kind := part(path.Base(file.GetPath())); kind == "spec" || kind == "starter" {
			folders[path.Dir(file.GetPath())] = nil
		}
	}
	for _, file := range files {
		folder := path.Dir(file.GetPath())
		for _, ok := folders[folder]; !ok && folder != path.Dir(folder); _, ok = folders[folder] {
			folder = path.Dir(folder)
		}
		if _, ok := folders[folder]; ok {
			folders[folder] = append(folders[folder], file)
		} else if len(folders) > 0 && part(path.Base(file.GetPath())) == "hidden" {
			return nil, userfile.Errorf(path.Join(label, path.Dir(file.GetPath())), 0, "the task has neither spec.md nor starter.py")
		}
	}
	var drafts []*Draft
	for _, folder := range slices.SortedFunc(maps.Keys(folders), naturally) {
		f := taskFolder{place: path.Join(label, folder), texts: map[string]string{}}
		if err := f.findLanguage(folder, folders[folder], asked); err != nil {
			return nil, err
		}
		d, err := f.read(folder, folders[folder])
		if err != nil {
			return nil, err
		}
		d.file = f.place
		if d.Task.Id = cmp.Or(d.Task.GetId(), folder); d.Task.GetId() == "." {
			d.Task.Id = label
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

// naturally orders "task2" before "task10".
func naturally(a, b string) int {
	stem := func(name string) string {
		return strings.TrimRight(strings.TrimSuffix(name, path.Ext(name)), "0123456789")
	}
	return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

type taskFolder struct {
	// place names the folder in errors.
	place string
	// texts holds each part that is one file.
	texts    map[string]string
	language *language.Language
}

// findLanguage reads it from task.yaml, or else from the endings of the starter and the hidden tests.
func (f *taskFolder) findLanguage(folder string, files []*corev1.File, asked string) error {
	var telling []string
	own := ""
	for _, file := range files {
		name := strings.TrimPrefix(strings.TrimPrefix(file.GetPath(), folder+"/"), "tests/")
		top, _, _ := strings.Cut(name, "/")
		if part(top) == "settings" {
			// A file that can't be read is named when the task is.
			text, _ := userfile.Text(name, file.GetContent())
			given, _ := taskFolder{texts: map[string]string{"settings": text}}.settings()
			own = given.Language
		} else if kind := part(strings.TrimSuffix(top, path.Ext(top)) + ".py"); (kind == "starter" || kind == "hidden") && language.OfFile(name) != nil {
			telling = append(telling, name)
		}
	}
	if own == "" && telling != nil {
		described, err := language.Choose("", telling...)
		if err != nil {
			return userfile.Errorf(f.place, 0, "%s", rpc.Message(err))
		}
		own = described.Name
	}
	var err error
	if f.language, err = chooseLanguage(own, asked); err != nil {
		return userfile.Errorf(f.place, 0, "%v", err)
	}
	return nil
}

// part is the function of that name, for the task's language. A checker is Python in any.
func (f taskFolder) part(name string) string {
	if f.language.Name == language.Python || strings.EqualFold(name, "checker.py") {
		return part(name)
	}
	if stem := strings.TrimSuffix(name, path.Ext(name)); f.language.IsSource(name) && !strings.EqualFold(stem, "checker") {
		return part(strings.TrimSuffix(strings.TrimSuffix(stem, ".test"), "Test") + ".py")
	} else if language.OfFile(name) != nil {
		return ""
	}
	return part(name)
}

func (f taskFolder) read(folder string, files []*corev1.File) (*Draft, error) {
	tests := map[string][]*corev1.File{}
	for _, file := range files {
		name := strings.TrimPrefix(file.GetPath(), folder+"/")
		top, inner, nested := strings.Cut(name, "/")
		if strings.EqualFold(top, "tests") && nested {
			top, inner, nested = strings.Cut(inner, "/")
		}
		kind := f.part(top)
		isTests := kind == "visible" || kind == "hidden"
		if kind == "" || nested && !isTests {
			continue
		}
		content := file.GetContent()
		if !nested || slices.Contains([]string{".py", ".in", ".out", ".ans"}, path.Ext(name)) {
			text, err := userfile.Text(path.Join(f.place, name), content)
			if err != nil {
				return nil, err
			}
			content = []byte(text)
		}
		if isTests {
			tests[kind] = append(tests[kind], &corev1.File{Path: cmp.Or(inner, top), Content: content})
			continue
		}
		if _, twice := f.texts[kind]; twice {
			return nil, userfile.Errorf(path.Join(f.place, name), 0, "is a second file for the task's %s; keep one", kind)
		}
		f.texts[kind] = string(content)
	}

	t := ownTask{Spec: f.texts["spec"], Starter: f.texts["starter"], Reference: f.texts["reference"], Checker: f.texts["checker"], language: f.language}
	var err error
	if t.settings, err = f.settings(); err != nil {
		return nil, err
	}
	if t.visible, err = f.tests(tests["visible"]); err != nil {
		return nil, err
	}
	if t.hidden, err = f.tests(tests["hidden"]); err != nil {
		return nil, err
	}
	if tests["hidden"] == nil {
		return nil, userfile.Errorf(f.place, 0, "the task has no hidden tests: add hidden_tests.py, or a folder named hidden")
	}
	d, err := t.draft("folders")
	if err != nil {
		return nil, userfile.Errorf(f.place, 0, "%v", err)
	}
	return d, nil
}

func (f taskFolder) settings() (settings, error) {
	var s settings
	text, name := f.texts["settings"], path.Join(f.place, "task.yaml")
	if len(text) > maxSettingsBytes {
		return s, userfile.Errorf(name, 0, "is larger than the limit of %d KiB", maxSettingsBytes>>10)
	}
	members, err := userfile.Mapping(name, text)
	if err != nil {
		return s, err
	}
	targets := map[string]any{}
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		targets[field.Tag.Get("json")] = value.Addr().Interface()
	}
	for _, member := range members {
		if targets[member.Key] == nil {
			return s, userfile.Errorf(name, member.Line, "unknown field %.80q", member.Key)
		}
		if member.Value.Decode(targets[member.Key]) != nil {
			return s, userfile.Errorf(name, member.Line, "%s has a value of the wrong type", member.Key)
		}
	}
	for line := range strings.Lines(f.texts["requirements"]) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			s.Requirements = append(s.Requirements, line)
		}
	}
	return s, nil
}

// tests pairs each NAME.in with NAME.out or NAME.ans. Any other set of files is a suite of tests.
func (f taskFolder) tests(files []*corev1.File) (ownTests, error) {
	var tests ownTests
	slices.SortFunc(files, func(a, b *corev1.File) int { return naturally(a.GetPath(), b.GetPath()) })
	byName := map[string]*corev1.File{}
	for _, file := range files {
		byName[file.GetPath()] = file
		if f.language.IsSource(file.GetPath()) {
			tests.files = files
		}
	}
	if tests.files != nil {
		if conftest, ok := f.texts["conftest"]; ok && byName["conftest.py"] == nil {
			tests.files = append(tests.files, &corev1.File{Path: "conftest.py", Content: []byte(conftest)})
		}
		return tests, nil
	}
	for _, file := range files {
		stem, isInput := strings.CutSuffix(file.GetPath(), ".in")
		if !isInput {
			continue
		}
		output := cmp.Or(byName[stem+".out"], byName[stem+".ans"])
		if output == nil {
			return tests, userfile.Errorf(f.place, 0, "%s has no %s.out beside it", file.GetPath(), stem)
		}
		tests.cases = append(tests.cases, &verifierv1.StdioCase{Stdin: string(file.GetContent()), Stdout: string(output.GetContent())})
	}
	return tests, nil
}
