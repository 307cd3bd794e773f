package pyproject

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Wishes are the user's choices among a project's dependencies.
type Wishes struct {
	Groups, Extras []string
	// Requirements replace the project's own lines for the same packages.
	Requirements []string
	// Pytest says that Assay runs pytest itself.
	Pytest bool
	// Without names packages to leave out, unless the project itself or the user requires them.
	Without []string
}

// Needs is what must be fetched for a project's tests.
type Needs struct {
	Requirements []string
	// Locked holds the versions in its lock file, as `name==version`.
	Locked []string
	// Skipped holds the lines that name no package of an index.
	Skipped []string
}

var (
	testNames = []string{"test", "tests", "testing", "unit", "unittest", "unit-tests", "pytest"}
	devNames  = []string{"dev", "develop", "development"}

	testFilePattern = regexp.MustCompile(`^((requirements[-_./])(test|tests|testing)|(test|tests|testing)[-_./]requirements)\.txt$`)
	devFilePattern  = regexp.MustCompile(`^(requirements[-_./]dev|dev[-_]requirements)\.txt$`)
	linePattern     = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*|\.)/?\s*(?:\[([^\]]*)\])?\s*([<>=!~(][^;@/]*)?(;.*)?$`)
	extraPattern    = regexp.MustCompile(`\bextra\s*==\s*["']([^"']*)["']`)
	hashPattern     = regexp.MustCompile(`\s+--hash[= ]\S+`)
	// No test needs these, and they are large or have no wheels.
	uploaderPattern = regexp.MustCompile(`^(codecov|(python-)?coveralls)$`)
	toolPattern     = regexp.MustCompile(`^(tox|nox|pre-commit|twine|sphinx\w*|mkdocs\w*|furo|bump2?version|jupyter\w*|notebook|ipdb|ruff|pyright)(-|$)`)
	separators      = regexp.MustCompile(`[-_.]+`)
)

// plugins are the packages that pytest's settings can give away, by a setting's name or an option.
var plugins = map[string]*regexp.Regexp{
	"pytest-asyncio":       regexp.MustCompile(`(?m)^asyncio_|--asyncio-mode`),
	"pytest-benchmark":     regexp.MustCompile(`--benchmark-`),
	"pytest-cov":           regexp.MustCompile(`--(no-)?cov\b`),
	"pytest-django":        regexp.MustCompile(`(?m)^DJANGO_SETTINGS_MODULE|--ds\b|--reuse-db`),
	"pytest-env":           regexp.MustCompile(`(?m)^env=`),
	"pytest-rerunfailures": regexp.MustCompile(`--reruns`),
	"pytest-timeout":       regexp.MustCompile(`(?m)^timeout=|--timeout`),
	"pytest-xdist":         regexp.MustCompile(`[\s=](-n\s*(auto|\d)|--numprocesses|--dist)`),
}

// normal returns the one spelling of a package's, an extra's or a group's name.
func normal(name string) string {
	return separators.ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), "-")
}

func withMarker(line, marker string) string {
	if requirement, own, has := strings.Cut(line, ";"); has {
		return fmt.Sprintf("%s; (%s) and (%s)", requirement, strings.TrimSpace(own), marker)
	}
	return line + "; " + marker
}

// gathering is a list of requirements while it grows.
type gathering struct {
	*Project
	Needs
	own Metadata
	// taken holds the extras, groups and files that have been added, which may name each other.
	taken map[string]bool
}

// Needs finds the packages that the tests need, given the project's metadata.
func (p *Project) Needs(own Metadata, wishes Wishes) (Needs, error) {
	g := &gathering{Project: p, own: own, taken: map[string]bool{}}
	g.addExtra("")
	required := len(g.Requirements)
	for _, name := range wishes.Groups {
		if !g.addGroup(name) {
			return Needs{}, fmt.Errorf("the project has no dependency group %q; it has %q", name, slices.Sorted(maps.Keys(p.groups())))
		}
	}
	for _, name := range wishes.Extras {
		if !g.addExtra(name) {
			return Needs{}, fmt.Errorf("the project has no extra %q; it has %q", name, own.Extras)
		}
	}
	isFound := len(wishes.Groups)+len(wishes.Extras) > 0
	if isFound {
		required = len(g.Requirements)
	}
	isFound = isFound || g.addForTests() || g.addForDevelopment()
	if p.Backend == "" || p.MayNotBuild || !isFound {
		g.addFile("requirements.txt")
	}
	g.drop(required, func(name string) bool {
		return uploaderPattern.MatchString(name) || slices.ContainsFunc(wishes.Without, func(other string) bool { return normal(other) == name })
	})
	if wishes.Pytest {
		g.addPytest()
	}
	g.Locked = p.locked()
	if len(wishes.Requirements) > 0 {
		mine := &gathering{Project: p, own: own, taken: map[string]bool{}}
		mine.add("", wishes.Requirements...)
		g.Requirements = append(slices.DeleteFunc(g.Requirements, mine.has), mine.Requirements...)
		g.Locked, g.Skipped = slices.DeleteFunc(g.Locked, mine.has), append(g.Skipped, mine.Skipped...)
	}
	return g.Needs, nil
}

func nameOf(line string) string {
	if match := linePattern.FindStringSubmatch(line); match != nil {
		return normal(match[1])
	}
	return ""
}

// has reports whether the list names the package of a line.
func (g *gathering) has(line string) bool {
	name := nameOf(line)
	return slices.ContainsFunc(g.Requirements, func(other string) bool { return nameOf(other) == name })
}

// take reports whether something is being added for the first time.
func (g *gathering) take(kind, name string) bool {
	isNew := !g.taken[kind+" "+name]
	g.taken[kind+" "+name] = true
	return isNew
}

// add takes lines of a requirements file that lies in a folder.
func (g *gathering) add(folder string, lines ...string) {
	for _, line := range lines {
		line, _, _ = strings.Cut(" "+hashPattern.ReplaceAllString(line, ""), " #")
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "-e"))
		file, isFile := strings.CutPrefix(strings.Replace(line, "--requirement", "-r", 1), "-r")
		switch match := linePattern.FindStringSubmatch(line); {
		case line == "" || strings.HasPrefix(line, "-c"):
		case isFile:
			g.addFile(path.Join(folder, strings.TrimLeft(file, " =")))
		case match == nil:
			g.Skipped = append(g.Skipped, line)
		case match[1] == "." || normal(match[1]) == normal(g.own.Name):
			for extra := range strings.SplitSeq(match[2], ",") {
				g.addExtra(extra)
			}
		default:
			g.Requirements = append(g.Requirements, line)
		}
	}
}

func (g *gathering) addFile(name string) {
	if g.take("file", name) {
		g.add(path.Dir(name), strings.Split(strings.ReplaceAll(g.read(name), "\\\n", " "), "\n")...)
	}
}

// addExtra adds the requirements of an extra, or with no name those of the project itself.
func (g *gathering) addExtra(name string) (exists bool) {
	name = normal(name)
	exists = slices.ContainsFunc(g.own.Extras, func(extra string) bool { return normal(extra) == name })
	if !g.take("extra", name) {
		return exists
	}
	for _, line := range g.own.Requires {
		isWanted := name == "" && !extraPattern.MatchString(line)
		// pip decides the rest of the marker.
		line = extraPattern.ReplaceAllStringFunc(line, func(clause string) string {
			if normal(extraPattern.FindStringSubmatch(clause)[1]) != name {
				return `python_version < "0"`
			}
			isWanted = true
			return `python_version > "0"`
		})
		if isWanted {
			g.add("", line)
		}
	}
	return exists
}

// groups returns the dependency groups of PEP 735, Poetry, PDM, uv and Hatch.
func (p *Project) groups() map[string][]any {
	groups, tool := map[string][]any{}, p.settings.table("tool")
	add := func(name string, lines []string) {
		for _, line := range lines {
			groups[normal(name)] = append(groups[normal(name)], line)
		}
	}
	for _, standard := range []table{p.settings.table("dependency-groups"), tool.table("pdm", "dev-dependencies")} {
		for name := range standard {
			groups[normal(name)] = standard.list(name)
		}
	}
	for name := range tool.table("poetry", "group") {
		add(name, fromPoetry(tool.table("poetry", "group", name, "dependencies")))
	}
	add("dev", slices.Concat(fromPoetry(tool.table("poetry", "dev-dependencies")), tool.table("uv").texts("dev-dependencies")))
	for _, name := range tool.table("hatch", "envs").keys() {
		environment := tool.table("hatch", "envs", name)
		lines := slices.Concat(environment.texts("dependencies"), environment.texts("extra-dependencies"))
		for _, extra := range environment.texts("features") {
			lines = append(lines, ".["+extra+"]")
		}
		add(strings.NewReplacer("hatch-test", "test", "default", "dev").Replace(name), lines)
	}
	return groups
}

func (g *gathering) addGroup(name string) (exists bool) {
	items, exists := g.groups()[normal(name)]
	if !g.take("group", normal(name)) {
		return exists
	}
	for _, item := range items {
		switch item := item.(type) {
		case string:
			g.add("", item)
		case map[string]any:
			g.addGroup(table(item).text("include-group"))
		}
	}
	return exists
}

// addNamed adds the groups, extras and files that have one of these names, and reports whether there are any.
func (g *gathering) addNamed(names []string, files *regexp.Regexp) (found bool) {
	for _, name := range names {
		isGroup, isExtra := g.addGroup(name), g.addExtra(name)
		found = found || isGroup || isExtra
	}
	for _, name := range g.paths {
		if files.MatchString(name) {
			g.addFile(name)
			found = true
		}
	}
	return found
}

// addForTests adds what the project says that its tests need, and reports whether it says so.
func (g *gathering) addForTests() bool {
	before := len(g.Requirements)
	g.addTox()
	return g.addNamed(testNames, testFilePattern) || len(g.Requirements) > before
}

// addForDevelopment is for a project that does not keep its tests' packages apart from its other tools.
func (g *gathering) addForDevelopment() bool {
	before := len(g.Requirements)
	found := g.addNamed(devNames, devFilePattern)
	g.drop(before, toolPattern.MatchString)
	return found
}

// drop removes some of the packages that were added from a position on.
func (g *gathering) drop(from int, isUnwanted func(name string) bool) {
	g.Requirements = append(g.Requirements[:from], slices.DeleteFunc(g.Requirements[from:], func(line string) bool { return isUnwanted(nameOf(line)) })...)
}

func (g *gathering) addPytest() {
	wanted := append(strings.Fields(g.pytest["required_plugins"]), "pytest")
	var settings strings.Builder
	for key, value := range g.pytest {
		fmt.Fprintf(&settings, "%s=%s\n", key, strings.ReplaceAll(value, "\n", " "))
	}
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		if plugins[name].MatchString(settings.String()) {
			wanted = append(wanted, name)
		}
	}
	for _, line := range wanted {
		// A line of the project's may have a marker that leaves it out, so pytest is always named.
		if line == "pytest" || !g.has(line) {
			g.add("", line)
		}
	}
}

// locked lists the packages that a lock file holds in just one version.
func (p *Project) locked() []string {
	for _, name := range []string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"} {
		type pinned struct{ Name, Version string }
		var lock struct{ Package, Packages []pinned }
		if !p.has(name) || toml.Unmarshal([]byte(p.read(name)), &lock) != nil {
			continue
		}
		versions := map[string][]string{}
		for _, each := range slices.Concat(lock.Package, lock.Packages) {
			versions[normal(each.Name)] = append(versions[normal(each.Name)], each.Version)
		}
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			if found := versions[name]; len(found) == 1 && found[0] != "" && name != normal(p.Declared.Name) {
				lines = append(lines, name+"=="+found[0])
			}
		}
		return lines
	}
	return nil
}
