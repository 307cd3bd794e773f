package projects

import (
	"cmp"
	"context"
	"encoding/json"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

// goModule is a project that `go test` tests.
type goModule struct {
	*run
	module string
	// unwitnessed holds the packages whose added test has yet to report.
	unwitnessed map[string]bool
	// printed holds the output of each test, package and build, until that ends.
	printed map[string]string
}

func openGo(ctx context.Context, r *run) (project, error) {
	g := &goModule{run: r, unwitnessed: map[string]bool{}, printed: map[string]string{}}
	described, err := modfile.ParseLax("go.mod", []byte(r.text(ctx, "go.mod")), nil)
	if err != nil || described.Module == nil {
		return nil, environmentFault("go.mod names no module: %v", err)
	}
	g.module = described.Module.Mod.Path
	for _, required := range described.Require {
		r.packages = append(r.packages, required.Mod.String())
	}
	return g, r.refuseSettings(false)
}

var (
	goSupport   = regexp.MustCompile(`(^|/)(testdata/|go\.(mod|sum|work|work\.sum)$)|^vendor/`)
	goTestNames = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)\w*)\(`)
)

func (*goModule) role(name string) role {
	switch {
	case goSupport.MatchString(name):
		return roleSupport
	case strings.HasSuffix(name, "_test.go"):
		return roleTests
	}
	return roleCode
}

func (g *goModule) job(ctx context.Context) (*sandboxv1.Job, error) {
	job, warm := g.newJob("go"), g.newJob("go")
	variables := []string{"GOCACHE=/work/cache"}
	if g.base["vendor/modules.txt"] == nil {
		job.Layers = []*sandboxv1.Layer{g.fetchLayer(ctx, "/layers/packages", func(name string) bool {
			return !strings.Contains(name, "testdata/") && (path.Base(name) == "go.mod" || path.Base(name) == "go.sum")
		})}
		variables = append(variables, "GOMODCACHE=/layers/packages")
	}
	// The base is compiled once. A package that does not compile fails in the run.
	// Added tests are left out, or each reproducer of a review would have it all compiled again.
	compiled := maps.Clone(g.base)
	for _, added := range g.request.GetProject().GetAddedTests() {
		delete(compiled, added.GetPath())
	}
	warm.Layers, warm.Tree = job.GetLayers(), g.entries(root, compiled)
	warm.Commands = []*sandboxv1.Command{{Arguments: []string{"sh", "-c", "go test -exec true ./... || true"}, Folder: root, Variables: variables}}
	job.Layers = append(slices.Clip(job.Layers), &sandboxv1.Layer{Name: "compiled", Path: "/work/cache", Recipe: &sandboxv1.Layer_Build{Build: warm}})

	job.Tree = g.entries(root, g.toTest)
	arguments := []string{"sh", "-c", `exec go test -json -count=1 "$@" >&3`, "sh"}
	if command := g.settings.GetCommand(); command != "" {
		arguments, variables = []string{"sh", "-c", `exec sh -c "$0" >&3`, command}, append(variables, "GOFLAGS=-json")
	} else {
		job.Tree, arguments = append(job.Tree, g.witnesses(ctx)...), append(arguments, g.selection(ctx)...)
	}
	job.Commands = []*sandboxv1.Command{{Arguments: arguments, Variables: variables}}
	return job, nil
}

// selection returns the arguments that choose the packages and the tests.
func (g *goModule) selection(ctx context.Context) []string {
	pattern, packages := g.settings.GetKeyword(), []string{"./..."}
	if len(g.only) > 0 {
		var names []string
		packages = nil
		for _, name := range g.only {
			for _, match := range goTestNames.FindAllSubmatch(g.content(ctx, g.toTest[name]), -1) {
				names = append(names, string(match[1]))
			}
			packages = append(packages, "./"+path.Dir(name))
		}
		pattern = cmp.Or(pattern, "^("+strings.Join(names, "|")+")$")
	}
	if pattern == "" {
		return packages
	}
	return append([]string{"-run=" + pattern + "|^" + g.witnessName() + "$"}, packages...)
}

func (g *goModule) witnessName() string { return "TestZ" + g.witness() }

// witnesses adds a last test to each package that has tests. `go test` reads results from what a package prints.
func (g *goModule) witnesses(ctx context.Context) []*sandboxv1.TreeEntry {
	var entries []*sandboxv1.TreeEntry
	for _, name := range g.toTest.Paths() {
		imported := path.Join(g.module, path.Dir(name))
		if len(g.watched) == 0 || g.role(name) != roleTests || g.unwitnessed[imported] {
			continue
		}
		content := g.content(ctx, g.toTest[name])
		file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.PackageClauseOnly)
		if err != nil || strings.Contains(string(content[:file.Package]), "go:build") {
			continue
		}
		fill := strings.NewReplacer("PACKAGE", strings.TrimSuffix(file.Name.Name, "_test"), "TestWITNESS", g.witnessName())
		source := fill.Replace(string(script("witness_test.go.txt").GetContent()))
		entries, g.unwitnessed[imported] = append(entries, jobs.File(path.Join(root, path.Dir(name), "zzz_witness_test.go"), []byte(source))), true
	}
	return entries
}

// goBuildFailure is how Go before 1.24 reports one.
var goBuildFailure = regexp.MustCompile(`^FAIL\s+(\S+) \[\w+ failed\]`)

func (g *goModule) read(line []byte) {
	var event struct {
		Action, Package, Test, Output, ImportPath, FailedBuild string
		Elapsed                                                float64
	}
	if match := goBuildFailure.FindSubmatch(line); match != nil {
		event.Action, event.Package = "fail", string(match[1])
	} else if json.Unmarshal(line, &event) != nil || event.Action == "" {
		return
	}
	g.results.began = 1
	id := strings.TrimSuffix(cmp.Or(event.ImportPath, event.Package)+"::"+event.Test, "::")
	ended, hasEnded := map[string]string{"pass": outcome.TestPassed, "fail": outcome.TestFailed, "skip": outcome.TestSkipped}[event.Action]
	switch {
	case event.Test == g.witnessName():
		g.unwitnessed[event.Package] = g.unwitnessed[event.Package] && event.Action != "skip"
	case event.Action == "run":
		g.results.start(id)
	case !hasEnded:
		g.printed[id] = tail(g.printed[id] + event.Output)
	case event.Test != "":
		test := &corev1.ProjectTest{Id: id, Outcome: ended, Seconds: event.Elapsed}
		if ended != outcome.TestPassed {
			test.Message = g.printed[id]
		}
		g.results.finish(test)
		delete(g.printed, id)
	default:
		g.endPackage(id, ended, g.printed[event.FailedBuild]+g.printed[id])
	}
}

func (g *goModule) endPackage(name, ended, printed string) {
	isExplained := false
	for _, test := range g.results.tests {
		if !strings.HasPrefix(test.GetId(), name+"::") {
			continue
		}
		if g.results.running[test.GetId()] {
			g.results.finish(&corev1.ProjectTest{Id: test.GetId(), Outcome: outcome.TestError, Message: g.printed[test.GetId()] + printed})
		}
		isExplained = isExplained || outcome.TestFails(test.GetOutcome())
	}
	switch {
	case isExplained:
	case ended == outcome.TestFailed:
		g.results.finish(&corev1.ProjectTest{Id: name, Outcome: outcome.TestError, Message: printed})
	case g.unwitnessed[name]:
		g.results.see("the tests of " + name + " exited before the last of them")
	}
}

func (g *goModule) end(result *sandboxv1.CellResult) error {
	if result.GetEnding() == sandboxv1.Ending_ENDING_EXITED {
		g.results.ended = g.results.began
	}
	return nil
}
