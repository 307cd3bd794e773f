package polyglot

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/outcome"
	"google.golang.org/protobuf/proto"
)

// importsFile matches tests that name a file of the code's, and do not simply follow it.
const importsFile language.Pattern = `(?:from|import|require)\s*\(?\s*["']\.\.?/`

const assertsSomething language.Pattern = `(?i)assert|\b(?:throw|panic|t\.(?:Error|Fatal|Fail))`

// runFiles builds the code with each file of tests in turn, and runs it under the guards.
func (r *Runner) runFiles(ctx context.Context, t Trial, c *code) (*report, error) {
	whole, goOn := &report{}, stopper(t)
	for _, file := range t.Files.tests {
		support := slices.Clone(t.Files.support)
		for _, other := range t.Files.tests {
			if other != file && c.language.Tests.Together {
				support = append(support, &corev1.File{Path: other.name, Content: []byte(other.original.Text)})
			}
		}
		results, err := r.runFile(ctx, t, c.clone(), file, support, whole, goOn)
		if err != nil {
			return nil, err
		}
		whole.tests = append(whole.tests, results...)
	}
	return whole, nil
}

// runStatements gives each assertion a build of its own, so that one which is broken affects no other.
func (r *Runner) runStatements(ctx context.Context, t Trial, c *code) (*report, error) {
	whole, goOn := &report{}, stopper(t)
	run := func(statement string) (*result, error) {
		writer := renderer{language: c.language}
		file, err := instrument(c.language, "tests"+c.language.Endings[0], writer.render(c.language.Tests.Statement, test{Text: statement}))
		if err = cmp.Or(writer.err, err); err != nil || file == nil {
			return &result{outcome: outcome.Unverified, cause: corev1.Cause_CAUSE_BROKEN_TESTS, message: "it is not a test"}, err
		}
		parts, err := r.runFile(ctx, t, c.clone(), file, nil, whole, goOn)
		if err != nil {
			return nil, err
		}
		return parts[max(0, slices.IndexFunc(parts, func(part *result) bool { return !part.outcome.IsClear() }))], nil
	}
	bare := sync.OnceValues(func() (*result, error) { return run("") })
	for i, statement := range t.Suite.GetStatements().GetTests() {
		each, err := &result{outcome: outcome.Unverified, cause: corev1.Cause_CAUSE_NO_TESTS, message: "it asserts nothing"}, error(nil)
		if assertsSomething.In(statement) {
			each, err = run(statement)
		}
		if err == nil && each.cause == corev1.Cause_CAUSE_LOAD_ERROR {
			var alone *result
			if alone, err = bare(); err == nil && alone.cause != corev1.Cause_CAUSE_LOAD_ERROR {
				each.become(outcome.Unverified, corev1.Cause_CAUSE_BROKEN_TESTS, "the code builds, but not with this test:\n"+strings.TrimPrefix(each.message, buildFailed))
			}
		}
		if err != nil {
			return nil, err
		}
		name := fmt.Sprint("test ", i+1)
		each.id, each.name, each.input, each.file, each.line = name, name, statement, "", 0
		whole.tests = append(whole.tests, each)
	}
	return whole, nil
}

// beside puts a file of tests beside the code, and returns the files that are only data.
func (c *code) beside(file *testFile, others []*corev1.File) (data []*corev1.File, err error) {
	token, _ := standIns()
	described := c.language
	c.Framework, c.Tests, c.TestsName = file.framework.Name, file.text, file.name
	c.TestsFile = path.Join(path.Dir(file.name), "assay_"+token+"_"+path.Base(file.name))
	c.TestsImportCode = importsFile.In(file.original.Text)
	c.Named = slices.DeleteFunc(slices.Clone(file.tests), func(each test) bool { return each.isAssertion })
	c.support = map[string]string{}
	for _, other := range others {
		switch name := other.GetPath(); {
		case described.IsSource(name):
			name = sourceName(described, name, textOf(other))
			c.support[name], c.Support = textOf(other), append(c.Support, name)
		case isText(described, name):
			c.support[name] = textOf(other)
		default:
			data = append(data, other)
		}
	}
	if file.framework.Inside {
		c.putInside(file.text)
	} else if text, clashes := c.texts[file.name]; clashes {
		// The tests keep their name, which the language may insist on.
		renamed := stem(file.name) + "_code" + path.Ext(file.name)
		delete(c.texts, file.name)
		c.texts[renamed], c.Main = text, renamed
		c.Sources = append(slices.DeleteFunc(slices.Clone(c.Sources), func(name string) bool { return name == file.name }), renamed)
	}
	own, err := parsePackages(described, file.framework.Packages)
	c.Packages = append(own, c.Packages...)
	return data, err
}

// putInside makes the tests members of the class that holds the entry point, or else of the first.
func (c *code) putInside(tests string) {
	syntax, text := c.language.Syntax, c.MainCode()
	classes := slices.DeleteFunc(syntax.Statements(syntax.Whole(text)), func(s language.Span) bool { return !syntax.Class.In(s.Masked) })
	end := len(text)
	if len(classes) > 0 {
		body, _ := classes[max(0, slices.IndexFunc(classes, func(s language.Span) bool { return syntax.Defines(s, c.EntryPoint) }))].Body()
		end = body.To
	}
	imports := syntax.Imports(tests)
	for line := range strings.Lines(imports) {
		tests = strings.Replace(tests, strings.TrimSpace(line), "", 1)
	}
	c.texts[c.Main], c.Prelude, c.Tests = text[:end]+"\n"+tests+"\n"+text[end:], c.Prelude+imports, ""
}

func (r *Runner) runFile(ctx context.Context, t Trial, c *code, file *testFile, others []*corev1.File, whole *report, goOn func(outcome.Outcome, *sandboxv1.CellResult) bool) ([]*result, error) {
	sheet := newSheet(file)
	if reason := c.tampering(file.original); reason != "" {
		return sheet.tampered(reason), nil
	}
	data, err := c.beside(file, others)
	if err != nil {
		return nil, err
	}
	b := newBuild(c, c.language.Tests.Recipe, limitsOf(t), t.Ref.GetRef())
	commands := []*sandboxv1.Command{b.command()}
	if file.framework.Apart {
		commands = nil
		for _, c.Test = range c.Named {
			commands = append(commands, b.command())
		}
	}
	ran, err := r.start(ctx, b, commands, data, func(index int, cell *sandboxv1.CellResult) bool {
		cell.Stdout, cell.Stderr = b.withoutToken(cell.GetStdout()), b.withoutToken(cell.GetStderr())
		whole.note(cell)
		return goOn(sheet.read(index, cell, b.secret), cell)
	})
	if err != nil {
		return nil, err
	}
	if whole.isolation = ran.Isolation; ran.failedToBuild() {
		whole.refuseBuild(sheet.all(), b, ran.Build)
	}
	return sheet.all(), nil
}

// withoutToken gives back to a compiler's or a runtime's words the names that their reader knows.
func (b *build) withoutToken(text []byte) []byte {
	return []byte(strings.NewReplacer("assay_"+b.token+"_", "", "_"+b.token, "", b.secret, "").Replace(string(text)))
}

// limitsOf returns the suite's limits, with the request's over them.
func limitsOf(t Trial) *corev1.Limits {
	limits := &corev1.Limits{CpuSeconds: t.Suite.GetStatements().GetSecondsEach()}
	proto.Merge(limits, t.Suite.GetLimits())
	proto.Merge(limits, t.Options.GetLimits())
	return limits
}

// stopper returns a function that takes each process's worst outcome, and says whether the rest should be run.
func stopper(t Trial) func(outcome.Outcome, *sandboxv1.CellResult) bool {
	// The total time that a suite may lose to tests that time out.
	const leastTimeoutBudget = 30
	budget := cmp.Or(t.Options.GetTimeoutPatienceSeconds(), max(leastTimeoutBudget, 3*limitsOf(t).GetCpuSeconds()))
	return func(got outcome.Outcome, cell *sandboxv1.CellResult) bool {
		if got == outcome.TimedOut {
			budget -= max(cell.GetCpuSeconds(), cell.GetWallSeconds())
		}
		return budget > 0 && (!got.IsFailure() || !t.Options.GetFailFast())
	}
}

// SetTests makes a suite's body of tests that have no file: a file if they are one, and otherwise single assertions.
func SetTests(described *language.Language, suite *verifierv1.Suite, texts []string) {
	whole := strings.Join(texts, "\n") + "\n"
	name := "tests" + described.Endings[0]
	if file, _ := instrument(described, name, whole); file != nil {
		suite.Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: []*corev1.File{{Path: name, Content: []byte(whole)}}}}
		return
	}
	statements := &verifierv1.Statements{}
	for _, text := range texts {
		parts := described.Syntax.Statements(described.Syntax.Whole(text))
		if slices.ContainsFunc(parts, func(part language.Span) bool { return !strings.HasPrefix(part.Masked, "assert") }) {
			// What prepares an assertion stays with it.
			parts = []language.Span{{Text: text}}
		}
		for _, part := range parts {
			statements.Tests = append(statements.Tests, part.Text)
		}
	}
	suite.Body = &verifierv1.Suite_Statements{Statements: statements}
}
