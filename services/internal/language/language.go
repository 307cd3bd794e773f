// Package language describes the languages that Assay runs. Each is a folder here with a language.yaml.
package language

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Python is the language of whatever names none. It is stored as the empty string.
const Python = "python"

//go:embed */language.yaml
var folders embed.FS

// A Language is one language.yaml.
type Language struct {
	// Name is its folder's, and Title how people write it.
	Name  string `yaml:"-"`
	Title string
	// Aliases are its other names: the tags of Markdown fences, and what data sets call it.
	Aliases []string
	// Endings are those of its source files.
	Endings   []string
	Toolchain Toolchain
	Fetch     Fetch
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
}

// A Pattern is a regular expression. One that is not set matches nothing.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText compiles the pattern.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	return err
}

// Find returns the first match, or nil.
func (p Pattern) Find(text []byte) []byte {
	if p.Regexp == nil {
		return nil
	}
	return p.Regexp.Find(text)
}

func (p Pattern) String() string {
	if p.Regexp == nil {
		return ""
	}
	return p.Regexp.String()
}

// All returns every language, in the order of their names.
var All = sync.OnceValue(func() (all []*Language) {
	// The files are embedded, and a test reads them all.
	names, _ := fs.Glob(folders, "*/language.yaml")
	for _, name := range names {
		content, _ := folders.ReadFile(name)
		described := &Language{Name: path.Dir(name)}
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		if err := decoder.Decode(described); err != nil {
			panic(fmt.Errorf("%s: %w", name, err))
		}
		all = append(all, described)
	}
	return all
})

// Names returns the name of every language.
func Names() (names []string) {
	entries, _ := folders.ReadDir(".")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Named returns the language with a name or an alias, in any case. The empty name is Python's.
func Named(name string) (*Language, error) {
	wanted := cmp.Or(strings.ToLower(strings.TrimSpace(name)), Python)
	for _, described := range All() {
		if described.Name == wanted || slices.Contains(described.Aliases, wanted) {
			return described, nil
		}
	}
	return nil, fmt.Errorf("the language %.64q is unknown: Assay runs %s", name, strings.Join(Names(), ", "))
}

// OfFile returns the language that a file's ending names, or nil.
func OfFile(name string) *Language {
	for _, described := range All() {
		if slices.Contains(described.Endings, strings.ToLower(path.Ext(name))) {
			return described
		}
	}
	return nil
}
