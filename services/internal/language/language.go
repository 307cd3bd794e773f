// Package language describes the languages that Assay runs. Each is a folder here with a language.yaml.
package language

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Python is the language of whatever names none. It is stored as the empty string.
const Python = "python"

//go:embed */language.yaml */harness
var folders embed.FS

// A Language is one language.yaml. docs/languages.md says how to write one.
type Language struct {
	// Name is its folder's, and Title how people write it.
	Name  string `yaml:"-"`
	Title string
	// Like names a language from which it takes all that it does not say itself.
	Like string
	// Aliases are its other names: the tags of Markdown fences, and what data sets call it.
	Aliases []string
	// Endings are those of its source files. Code that has no name gets the first.
	Endings []string
	// Headers are the endings of files that sources include.
	Headers   []string
	Toolchain Toolchain
	Fetch     Fetch
	Syntax    Syntax
	Limits    Limits
	// Manifests are templates of the files from which Fetch reads a suite's requirements.
	Manifests map[string]string
	// Links lead from the working folder to those packages, in /layers/packages.
	Links map[string]string
	// Layers are built once, and mounted for every build and run.
	Layers []Layer
	// Program is for code that reads stdin and writes stdout.
	Program Recipe
	Tests   Tests
	// SelfTest is a program that prints twice the number that it reads.
	SelfTest string `yaml:"self_test"`
}

// Stored returns the name as messages and records hold it: empty for Python.
func (l *Language) Stored() string {
	if l.Name == Python {
		return ""
	}
	return l.Name
}

// IsSource reports whether a file is one of the language's, by its ending.
func (l *Language) IsSource(name string) bool {
	return slices.Contains(l.Endings, strings.ToLower(path.Ext(name)))
}

// Harness returns a file of the language's harness folder.
func (l *Language) Harness(name string) (string, error) {
	content, err := folders.ReadFile(path.Join(cmp.Or(l.Like, l.Name), "harness", name))
	return string(content), err
}

// A Toolchain says how the Sandbox finds a language's programs.
type Toolchain struct {
	// Programs must be on PATH. The toolchain's home is the folder whose bin holds the first.
	Programs []string
	// Parts are the patterns in the home that a workshop shows. The first tells a home from any other folder.
	Parts []string
	// Home is a command that prints the home, for when the first program is a version manager's shim.
	Home []string
	// Settings are the patterns in /etc that the toolchain reads.
	Settings []string
	// Version is a command whose first line names the version.
	Version []string
	// Variables are set for every command.
	Variables []string
	// Debian names the packages that hold the programs. The Docker backend installs them in its image.
	Debian []string
}

// Cure says how to get the toolchain.
func (t Toolchain) Cure() string {
	return "Install it (on Debian or Ubuntu: apt install " + strings.Join(t.Debian, " ") + ")"
}

// Fetch says how packages are downloaded, outside any cell and without running their code.
type Fetch struct {
	// Manifests are the names of the files that it takes. Placeholders are taken too, but emptied.
	Manifests, Placeholders []string
	// Refused matches what in a manifest would make the client run a program, or read the machine's files.
	Refused Pattern
	// Commands run in a folder that holds the manifests, and leave the packages in `{layer}`.
	Commands  [][]string
	Variables []string
	// InPlace makes that folder the layer itself.
	InPlace bool `yaml:"in_place"`
	// Maven is a repository from which, in place of commands, each line `group:artifact:version` is fetched as a jar.
	Maven string
}

// loaders read each description on first use, so that a command on Python pays for no other.
var loaders = sync.OnceValue(func() map[string]func() *Language {
	byName := map[string]func() *Language{}
	for _, name := range Names() {
		byName[name] = sync.OnceValue(func() *Language { return load(name) })
	}
	return byName
})

func load(name string) *Language {
	described := &Language{}
	decode(name, described)
	if like := described.Like; like != "" {
		described = &Language{}
		decode(like, described)
		decode(name, described)
	}
	described.Name = name
	return described
}

// decode panics on a mistake, since the files are embedded and a test reads them all.
func decode(name string, into *Language) {
	content, _ := folders.ReadFile(name + "/language.yaml")
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		panic(fmt.Errorf("%s/language.yaml: %w", name, err))
	}
}

// Names returns the name of every language, in order.
func Names() (names []string) {
	entries, _ := folders.ReadDir(".")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func find(fits func(*Language) bool) *Language {
	for _, name := range append([]string{Python}, Names()...) {
		if described := loaders()[name](); fits(described) {
			return described
		}
	}
	return nil
}

// Named returns the language with a name or an alias, in any case. The empty name is Python's.
func Named(name string) (*Language, error) {
	wanted := cmp.Or(strings.ToLower(strings.TrimSpace(name)), Python)
	if load := loaders()[wanted]; load != nil {
		return load(), nil
	}
	if described := find(func(l *Language) bool { return slices.Contains(l.Aliases, wanted) }); described != nil {
		return described, nil
	}
	return nil, status.Errorf(codes.InvalidArgument, "the language %.64q is unknown: Assay runs %s", name, strings.Join(Names(), ", "))
}

// OfFile returns the language that a file's ending names, or nil.
func OfFile(name string) *Language {
	return find(func(l *Language) bool { return l.IsSource(name) })
}

// unsupported are the endings of source files in languages that Assay does not run.
var unsupported = map[string]string{
	".cs": "C#", ".dart": "Dart", ".ex": "Elixir", ".hs": "Haskell", ".jl": "Julia", ".kt": "Kotlin", ".lua": "Lua", ".ml": "OCaml", ".php": "PHP",
	".pl": "Perl", ".r": "R", ".rb": "Ruby", ".scala": "Scala", ".sh": "shell", ".sql": "SQL", ".swift": "Swift", ".zig": "Zig",
}

// Choose returns the language that is named, or else that of the files: Python if any is Python's, or none is known.
func Choose(name string, files ...string) (*Language, error) {
	if name != "" {
		return Named(name)
	}
	var found []*Language
	for _, file := range files {
		if described := OfFile(file); described != nil && described.Name == Python {
			return described, nil
		} else if described != nil && !slices.Contains(found, described) {
			found = append(found, described)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, status.Errorf(codes.InvalidArgument, "the code is in both %s and %s: name its language", found[0].Title, found[1].Title)
	}
	for _, file := range files {
		if title := unsupported[strings.ToLower(path.Ext(file))]; title != "" {
			return Named(title)
		}
	}
	return Named(Python)
}
