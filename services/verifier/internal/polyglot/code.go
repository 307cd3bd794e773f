package polyglot

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	unsafeInName language.Pattern = `[^\w./+-]|(?:^|/)-`
	// A requirement is NAME@VERSION, or for Java GROUP:ARTIFACT:VERSION.
	requirement language.Pattern = `^(@?\w[\w./:-]*)[@:](\w[\w.+-]*)$`
)

// A Package is one line of a suite's requirements.
type Package struct{ Name, Version string }

func parsePackages(described *language.Language, lines []string) (packages []Package, err error) {
	for _, line := range lines {
		parts := requirement.Regexp().FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case len(described.Manifests) == 0:
			return nil, status.Errorf(codes.InvalidArgument, "%s has no packages to require: install its libraries on the sandbox's machine", described.Title)
		case parts == nil:
			return nil, status.Errorf(codes.InvalidArgument, "the requirement %.100q must be NAME@VERSION, or for Java GROUP:ARTIFACT:VERSION", line)
		}
		// A later version of a package replaces an earlier.
		packages = append(slices.DeleteFunc(packages, func(p Package) bool { return p.Name == parts[1] }), Package{parts[1], parts[2]})
	}
	return packages, nil
}

// A code is a candidate, and all else that a language's templates may read. They see the exported fields.
type code struct {
	language *language.Language
	// texts holds the sources and the headers, and data every other file.
	texts map[string]string
	data  []*corev1.File

	// Sources are the names of the code's source files, and Main is the one that starts a program.
	Sources []string
	Main    string
	// Text is the source file that a template is rewriting.
	Text                string
	Prelude, EntryPoint string
	Packages            []Package
	MemoryMiB           int32

	// The rest is set only beside tests.
	Framework string
	// Tests is their text, made to report. TestsName is their file's own name, and TestsFile one that the code can't know.
	Tests, TestsName, TestsFile string
	TestsImportCode             bool
	// Support names the other source files that came with the tests.
	Support []string
	support map[string]string
	Named   []test
	// Test is the one that a process is to run, where each has its own.
	Test test
}

func newCode(name string, candidate *corev1.Candidate, requirements []string) (*code, error) {
	described, err := language.Named(name)
	if err != nil {
		return nil, err
	}
	c := &code{language: described, texts: map[string]string{}}
	if c.Packages, err = parsePackages(described, requirements); err != nil {
		return nil, err
	}
	files := candidate.GetFiles()
	if len(files) == 0 {
		files = []*corev1.File{{Path: "solution" + described.Endings[0], Content: []byte(candidate.GetCode())}}
	}
	for _, file := range files {
		if !fs.ValidPath(file.GetPath()) {
			return nil, status.Errorf(codes.InvalidArgument, "the file path %.100q must be relative, with forward slashes and no . or ..", file.GetPath())
		}
		name := file.GetPath()
		if len(files) == 1 && !described.IsSource(name) {
			name = stem(name) + described.Endings[0]
		}
		if !isText(described, name) {
			c.data = append(c.data, file)
			continue
		}
		text := textOf(file)
		if described.IsSource(name) {
			name = sourceName(described, name, text)
			c.Sources = append(c.Sources, name)
		}
		c.texts[name] = text
	}
	if len(c.Sources) == 0 {
		return nil, status.Errorf(codes.InvalidArgument, "the code has no %s file", described.Title)
	}
	isMain := func(name string) bool {
		return slices.Contains([]string{"main", "index", "lib"}, strings.ToLower(path.Base(stem(name))))
	}
	c.Main = c.Sources[max(0, slices.IndexFunc(c.Sources, isMain))]
	return c, nil
}

func isText(described *language.Language, name string) bool {
	return described.IsSource(name) || slices.Contains(described.Headers, path.Ext(name))
}

// textOf reads a file as people save them. One that is no text is left for the compiler to refuse.
func textOf(file *corev1.File) string {
	if text, err := userfile.Text(file.GetPath(), file.GetContent()); err == nil {
		return text
	}
	return string(file.GetContent())
}

// sourceName returns a name that is one word on a command line, and that the language accepts for the text.
func sourceName(described *language.Language, name, text string) string {
	if wanted := described.Syntax.FileName; wanted != "" {
		name = path.Join(path.Dir(name), cmp.Or(wanted.Group(described.Syntax.Mask(text)), path.Base(stem(name)))+described.Endings[0])
	}
	return unsafeInName.Regexp().ReplaceAllString(stem(name)+strings.ToLower(path.Ext(name)), "_")
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// Code returns all of the code's text.
func (c *code) Code() string {
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.texts)) {
		all.WriteString(c.texts[name] + "\n")
	}
	return all.String()
}

// MainCode returns the text of Main.
func (c *code) MainCode() string { return c.texts[c.Main] }

// Texts returns that of every file: the code's, the tests' and their support's.
func (c *code) Texts() []string {
	return slices.AppendSeq(slices.AppendSeq([]string{c.Tests}, maps.Values(c.texts)), maps.Values(c.support))
}

func (c *code) clone() *code {
	copied := *c
	copied.texts = maps.Clone(c.texts)
	return &copied
}

func (c *code) edit(change func(text string) string) {
	for name, text := range c.texts {
		c.texts[name] = change(text)
	}
}

// close adds the braces that the code leaves open.
func (c *code) close() {
	c.edit(func(text string) string {
		return text + strings.Repeat("\n}", max(0, c.language.Syntax.Whole(text).OpenBraces()))
	})
}
