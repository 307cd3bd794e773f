package polyglot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
)

// A test is one that a file's text shows: a function with a name, or an assertion.
type test struct {
	// ID is what the harness calls it. It may use the name instead.
	ID, Name string
	// Text is an assertion, or a function's body. Head is what comes before that body.
	Text, Head  string
	line        int32
	isAssertion bool
}

// A testFile is a file of tests, made to report.
type testFile struct {
	name      string
	framework language.Framework
	// original is as it was written.
	original language.Span
	text     string
	tests    []test
}

// TestFiles are a suite's files of tests, and those that only support them.
type TestFiles struct {
	tests   []*testFile
	support []*corev1.File
}

// Bytes returns the memory that they take beside the suite's own.
func (f TestFiles) Bytes() (size int) {
	for _, file := range f.tests {
		size += 2*len(file.original.Text) + len(file.text)
	}
	return size
}

func readTestFiles(described *language.Language, suite *verifierv1.TestFiles) (files TestFiles, err error) {
	if suite.GetStyle() != verifierv1.TestStyle_TEST_STYLE_UNSPECIFIED {
		return files, status.Errorf(codes.InvalidArgument, "a style of tests is for Python alone: those in %s are told from their content", described.Title)
	}
	for _, file := range suite.GetFiles() {
		var found *testFile
		if described.IsSource(file.GetPath()) {
			if found, err = instrument(described, file.GetPath(), textOf(file)); err != nil {
				return files, err
			}
		}
		if found == nil {
			files.support = append(files.support, file)
		} else {
			files.tests = append(files.tests, found)
		}
	}
	if len(files.tests) > 0 {
		return files, nil
	}
	var names []string
	for _, framework := range described.Tests.Frameworks {
		names = append(names, framework.Name)
	}
	return files, status.Errorf(codes.InvalidArgument, "no tests were found. Those of %s code are stdin/stdout pairs, or in a %s file as one of: %s",
		described.Title, described.Endings[0], strings.Join(names, "; "))
}

// An edit replaces a part of a file.
type edit struct {
	from, to int
	with     string
}

// apply makes edits, which are in order, to a span.
func apply(span language.Span, edits []edit) string {
	var edited strings.Builder
	at := 0
	for _, e := range edits {
		edited.WriteString(span.Text[at:e.from-span.From] + e.with)
		at = e.to - span.From
	}
	return edited.String() + span.Text[at:]
}

type instrumenter struct {
	*testFile
	renderer
	syntax language.Syntax
	// counted is the offset up to which lines have been counted, and lines how many there were.
	counted, lines int
}

// instrument returns nil for a file that holds no tests.
func instrument(described *language.Language, name, text string) (*testFile, error) {
	syntax := described.Syntax
	visible := syntax.WithoutComments(text)
	at := slices.IndexFunc(described.Tests.Frameworks, func(f language.Framework) bool { return f.Detect.In(visible) })
	if at < 0 {
		return nil, nil
	}
	file := &testFile{name: sourceName(described, name, text), framework: described.Tests.Frameworks[at], original: syntax.Whole(text)}
	in := &instrumenter{testFile: file, renderer: renderer{language: described}, syntax: syntax}
	if file.framework.Named == "" {
		file.text = apply(file.original, in.assertions(file.original, true))
	} else {
		file.text = apply(file.original, in.named(visible))
	}
	for _, rewrite := range described.Tests.Rewrites {
		file.text = syntax.Replace(file.text, language.Pattern(withStandIns(string(rewrite.Match))), withStandIns(rewrite.With))
	}
	return file, in.err
}

func (in *instrumenter) add(next test, offset int) test {
	in.lines += strings.Count(in.original.Text[in.counted:offset], "\n")
	next.ID, next.line, in.counted = strconv.Itoa(len(in.tests)+1), int32(in.lines+1), offset
	in.tests = append(in.tests, next)
	return next
}

// named lists the named tests, or the assertions in a main, and returns the edits that make them report.
func (in *instrumenter) named(visible string) (edits []edit) {
	whole, framework, done := in.original, in.framework, 0
	for _, match := range framework.Named.Regexp().FindAllStringSubmatchIndex(visible, -1) {
		start, end := match[0], match[1]
		if start < done || whole.Masked[end-1] != visible[end-1] {
			continue
		}
		name := match[2:][slices.IndexFunc(match[2:], func(offset int) bool { return offset >= 0 }):]
		found := test{Name: visible[name[0]:name[1]], Head: visible[start:end]}
		if framework.Assertion == "" {
			found = in.add(found, name[0])
		}
		if framework.Rename != "" {
			edits = append(edits, edit{name[0], name[1], in.render(framework.Rename, found)})
		}
		if done = end; framework.Body+framework.Check != "" {
			body := whole.Slice(end, whole.Closing(end-1))
			found.Text = apply(body, in.assertions(body, false))
			edits, done = append(edits, edit{body.From, body.To, in.render(cmp.Or(framework.Body, "<% .Text %>"), found)}), body.To
		}
	}
	return edits
}

// assertions lists those that stand directly in a span or, if asked, in its functions.
func (in *instrumenter) assertions(span language.Span, inFunctions bool) (edits []edit) {
	for _, statement := range in.syntax.Statements(span) {
		if in.framework.Assertion.In(statement.Masked) {
			found := in.add(test{Text: statement.Text, isAssertion: true}, statement.From)
			edits = append(edits, edit{statement.From, statement.To, in.render(in.framework.Check, found)})
		} else if body, found := statement.Body(); found && inFunctions && in.syntax.Name(statement) != "" {
			edits = append(edits, in.assertions(body, false)...)
		}
	}
	return edits
}
