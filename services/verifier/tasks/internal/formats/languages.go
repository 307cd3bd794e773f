package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

const (
	// Some data sets keep the language of the statement under the same name, and some Python's version.
	notOfCode language.Pattern = `(?i)^(?:en|zh|ru|ja|ko|de|fr|es|pt|it)(?:[-_]\w+)?$|^(?:english|chinese|russian|japanese)$|^[\d\[{]`
	anyPython language.Pattern = `(?i)^(?:python|pypy)`
	// givenSuffix ends the name of the tests' own copy of a starter's helper.
	givenSuffix = "Given"
)

// namedLanguage returns what a row says of its language.
func (r *record) namedLanguage() string {
	name := strings.TrimSpace(r.has.text("language"))
	if prefix, _, found := strings.Cut(r.has.id("task_id"), "/"); found && name == "" && r.has["declaration"] != nil {
		// HumanEvalPack and HumanEval-X name it in their ids.
		if _, err := language.Named(prefix); err == nil {
			name = prefix
		}
	}
	switch {
	case anyPython.In(name):
		return language.Python
	case notOfCode.In(name), name == "NaN":
		return ""
	}
	return name
}

func (r *record) findLanguage() (err error) {
	if r.language, err = chooseLanguage(r.namedLanguage(), r.options.Language); err != nil {
		return r.Errorf("%v", err)
	}
	return nil
}

// chooseLanguage returns a task's own language, or else the one that was asked for.
func chooseLanguage(own, asked string) (*language.Language, error) {
	described, err := language.Named(cmp.Or(own, asked))
	if err != nil {
		return nil, errors.New(rpc.Message(err))
	}
	if other, err := language.Named(asked); asked != "" && err == nil && other != described {
		return nil, fmt.Errorf("the task is in %s, not in %s", described.Title, other.Title)
	}
	return described, nil
}

// answerIn turns a task that was read as Python's into one for another language. Only stdin and stdout are the same in all.
func (d *Draft) answerIn(described *language.Language) error {
	if d.Task.GetLanguage() == described.Stored() {
		return nil
	}
	if d.Task.GetKind() != corev1.TaskKind_TASK_KIND_PROGRAM {
		return fmt.Errorf("the task's tests call Python, so it can't be answered in %s", described.Title)
	}
	d.Task.Language, d.Task.Starter, d.Reference = described.Name, "", ""
	for _, suite := range d.Suites {
		suite.Language, suite.Prelude, suite.Setup, suite.Requirements = described.Name, "", "", nil
	}
	return nil
}

// newFunctionTask starts a task whose answer completes a starter, and returns what its suites share.
func newFunctionTask(described *language.Language, id, starter, entryPoint string) (*Draft, *verifierv1.Suite) {
	syntax := described.Syntax
	definitions := definitionsIn(syntax, starter)
	if len(definitions) > 0 && !slices.ContainsFunc(definitions, func(s language.Span) bool { return syntax.Name(s) == entryPoint }) {
		entryPoint = syntax.Name(definitions[len(definitions)-1])
	}
	task := &corev1.Task{Id: id, Kind: corev1.TaskKind_TASK_KIND_FUNCTION, Language: described.Name, Starter: starter, EntryPoint: entryPoint}
	return &Draft{Task: task}, &verifierv1.Suite{Language: described.Name, Prelude: syntax.Imports(starter)}
}

// definitionsIn lists what a starter defines, with a class's members in its place.
func definitionsIn(syntax language.Syntax, starter string) (definitions []language.Span) {
	for _, statement := range syntax.Statements(syntax.Whole(starter)) {
		if members := syntax.Members(statement); members != nil {
			definitions = append(definitions, members...)
		} else {
			definitions = append(definitions, statement)
		}
	}
	return slices.DeleteFunc(definitions, func(s language.Span) bool { return syntax.Name(s) == "" || syntax.Demonstration.In(s.Masked) })
}

// withOwnHelpers gives tests their own copy of each function of the starter's that they call, so that an
// answer can't pass by rewriting the one that checks it.
func withOwnHelpers(described *language.Language, task *corev1.Task, tests string) string {
	syntax := described.Syntax
	for _, helper := range definitionsIn(syntax, task.GetStarter()) {
		name := syntax.Name(helper)
		call := language.Pattern(`(?:\b\w+\.)?\b` + name + `\(`)
		if name == task.GetEntryPoint() || helper.OpenBraces() != 0 || !call.In(syntax.Mask(tests)) {
			continue
		}
		tests = syntax.Replace(tests, call, name+givenSuffix+"(")
		copied := syntax.Rename(helper.Text, name, name+givenSuffix)
		if at := strings.LastIndexByte(tests, '}'); syntax.Class != "" && at >= 0 {
			tests = tests[:at] + "static " + strings.Replace(copied, "static ", "", 1) + "\n" + tests[at:]
		} else {
			tests = copied + "\n" + tests
		}
	}
	return tests
}

func otherTestFile(described *language.Language, source string) *verifierv1.Suite_Files {
	return &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: []*corev1.File{{Path: "tests" + described.Endings[0], Content: []byte(source)}}}}
}

// addOtherSuites is addFunctionSuites for a user's task that is not in Python.
func (t ownTask) addOtherSuites(d *Draft, base *verifierv1.Suite) {
	started, shared := newFunctionTask(t.language, "", t.Starter, "")
	d.Task.Kind, d.Task.EntryPoint = corev1.TaskKind_TASK_KIND_FUNCTION, cmp.Or(t.EntryPoint, started.Task.GetEntryPoint())
	base.Prelude = shared.GetPrelude()
	if syntax := t.language.Syntax; syntax.Whole(t.Starter).OpenBraces() > 0 && syntax.Whole(d.Reference).OpenBraces() < 0 {
		d.Reference = t.Starter + d.Reference
	}
	add := func(name string, tests ownTests) {
		if suite := d.add(name, base); tests.texts != nil {
			polyglot.SetTests(t.language, suite, tests.texts)
		} else {
			suite.Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: tests.files}}
		}
	}
	if t.visible.files != nil {
		add("examples", t.visible)
		for _, file := range t.visible.files {
			if t.visible.texts != nil || t.language.IsSource(file.GetPath()) {
				d.Task.VisibleTests = append(d.Task.VisibleTests, strings.TrimSpace(string(file.GetContent())))
			}
		}
	}
	add("hidden", t.hidden)
}
