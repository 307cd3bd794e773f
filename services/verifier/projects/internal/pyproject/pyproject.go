// Package pyproject reads what a Python project's files say about building and testing it. It runs none of them.
package pyproject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Project is a Python project, as its files describe it.
type Project struct {
	// Backend is empty where there is nothing to install.
	Backend       string
	BackendPath   []string
	BuildRequires []string
	// MayNotBuild says that the project names no way to build it, as an application often doesn't.
	MayNotBuild bool
	// Declared is the metadata that pyproject.toml states.
	Declared Metadata

	paths    []string
	read     func(path string) string
	settings table
	// pytest is pytest's own settings, with lists joined by spaces.
	pytest map[string]string
}

// Metadata is what a distribution says of itself.
type Metadata struct {
	Name string
	// Requires holds the requirements of the extras too, under markers.
	Requires []string
	Extras   []string
}

// Read describes the project that has these paths, in order. read returns "" for a file that is absent.
func Read(paths []string, read func(path string) string) (*Project, error) {
	p := &Project{paths: paths, read: read}
	if err := toml.Unmarshal([]byte(read("pyproject.toml")), &p.settings); err != nil {
		return nil, fmt.Errorf("pyproject.toml is not valid TOML: %w", err)
	}
	build, project := p.settings.table("build-system"), p.settings.table("project")
	hasSetup := p.has("setup.py") || ini(read("setup.cfg"))["metadata"]["name"] != ""
	poetry := p.settings.table("tool", "poetry")
	isUnpackaged := poetry["package-mode"] == false || p.settings.table("tool", "uv")["package"] == false
	if (hasSetup || project != nil || build != nil && poetry != nil) && !isUnpackaged {
		p.Backend, p.BackendPath = cmp.Or(build.text("build-backend"), "setuptools.build_meta:__legacy__"), build.texts("backend-path")
		if p.BuildRequires = build.texts("requires"); build == nil {
			p.BuildRequires, p.MayNotBuild = []string{"setuptools"}, !hasSetup
		}
	}
	p.Declared = Metadata{Name: project.text("name"), Requires: slices.Concat(project.texts("dependencies"), fromPoetry(poetry.table("dependencies")))}
	for _, extra := range project.table("optional-dependencies").keys() {
		p.Declared.Extras = append(p.Declared.Extras, extra)
		for _, line := range project.table("optional-dependencies").texts(extra) {
			p.Declared.Requires = append(p.Declared.Requires, withMarker(line, fmt.Sprintf("extra == %q", extra)))
		}
	}
	p.pytest = p.readPytestSettings()
	return p, nil
}

func (p *Project) has(name string) bool {
	_, found := slices.BinarySearch(p.paths, name)
	return found
}

// readPytestSettings looks where pytest does, in its order.
func (p *Project) readPytestSettings() map[string]string {
	for _, name := range []string{"pytest.toml", ".pytest.toml"} {
		if own := (table{}); p.has(name) && toml.Unmarshal([]byte(p.read(name)), &own) == nil {
			return own.table("pytest").joined()
		}
	}
	for _, name := range []string{"pytest.ini", ".pytest.ini"} {
		if p.has(name) {
			return ini(p.read(name))["pytest"]
		}
	}
	if own := p.settings.table("tool", "pytest"); own.table("ini_options") != nil {
		return own.table("ini_options").joined()
	} else if own != nil {
		return own.joined()
	}
	if own := ini(p.read("tox.ini"))["pytest"]; own != nil {
		return own
	}
	return ini(p.read("setup.cfg"))["tool:pytest"]
}

var (
	gitPattern       = regexp.MustCompile(`(?i)[-_]scm|[-_]vcs|git[-_]version|versioneer|versioningit|dunamai|dynamic[-_]versioning|\bpbr\b|"scm"`)
	extensionPattern = regexp.MustCompile(`(?i)\bExtension\(|ext[-_]modules|cython|cffi_modules|mesonpy|scikit.build|mypyc`)
)

// TakesVersionFromGit reports whether the build seems to ask git for the project's version.
func (p *Project) TakesVersionFromGit() bool {
	return gitPattern.MatchString(p.read("pyproject.toml") + p.read("setup.py"))
}

// HasExtensions reports whether the build seems to need a compiler.
func (p *Project) HasExtensions() bool {
	return extensionPattern.MatchString(p.read("setup.py")+strings.Join(p.BuildRequires, " ")+p.Backend) ||
		p.settings.table("tool", "setuptools")["ext-modules"] != nil
}
