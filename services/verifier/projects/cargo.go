package projects

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/verifier/internal/jobs"
	"github.com/assay/assay/services/verifier/projects/internal/rusttests"
)

// cargoPackage is a project that `cargo test` tests.
type cargoPackage struct {
	*run
	cargoOutput
	// hasInlineChanges says that some of the tests to run stand in files of code.
	hasInlineChanges bool
}

func openCargo(_ context.Context, r *run) (project, error) {
	return &cargoPackage{run: r, cargoOutput: cargoOutput{into: r.results, witnessName: "zzz_" + r.witness()}}, r.refuseSettings(true)
}

var (
	cargoTests   = regexp.MustCompile(`(^|/)tests/([^/]+|[^/]+/main)\.rs$`)
	cargoSupport = regexp.MustCompile(`(^|/)((tests|testdata|snapshots|\.cargo)/|(tests?\.rs|Cargo\.(toml|lock)|rust-toolchain(\.toml)?)$)`)
	// cargoTargets are the files by which Cargo knows what a package has.
	cargoTargets = regexp.MustCompile(`(^|/)((lib|main|build)|(tests|benches|examples|bin)/[^/]+)\.rs$`)
	cargoRoots   = regexp.MustCompile(`(^|/)src/(lib|main)\.rs$`)
	rustMacros   = regexp.MustCompile(`(?:macro_rules\s*!|\bas)\s*(?:r#)?((?:debug_)?assert\w*|panic|unreachable|matches)\b`)
)

func (*cargoPackage) role(name string) role {
	switch {
	case cargoTests.MatchString(name) && !strings.Contains("/"+name, "/src/"):
		return roleTests
	case cargoSupport.MatchString(name):
		return roleSupport
	}
	return roleCode
}

func (c *cargoPackage) job(ctx context.Context) (*sandboxv1.Job, error) {
	packages := c.fetchLayer(ctx, "/layers/packages", func(name string) bool {
		return name == "Cargo.lock" || path.Base(name) == "Cargo.toml" || cargoTargets.MatchString(name)
	})
	for _, manifest := range packages.GetFetch().GetManifests() {
		if path.Ext(manifest.GetPath()) == ".rs" {
			manifest.Content = nil // An edit to the code must not fetch everything again.
		}
	}
	var arguments []string
	if features := c.settings.GetExtras(); len(features) > 0 {
		arguments = []string{"--features=" + strings.Join(features, ",")}
	}
	cargo := func(mode string, files []*sandboxv1.TreeEntry, arguments ...string) *sandboxv1.Job {
		job := c.newJob("rust")
		job.Layers, job.Tree = []*sandboxv1.Layer{packages}, append(files, script("cargo.sh"))
		job.Commands = []*sandboxv1.Command{{Arguments: append([]string{"sh", "/work/assay/cargo.sh", mode}, arguments...), Folder: root}}
		return job
	}
	compiled := &sandboxv1.Layer{Name: "compiled", Path: "/work/target", Recipe: &sandboxv1.Layer_Build{Build: cargo("warm", c.entries(root, c.base), arguments...)}}
	warmed, err := c.makeLayer(ctx, "fetching and compiling packages", compiled)
	if err != nil {
		return nil, err
	}
	c.packages = lockedCrates(warmed.GetReport())
	files := c.sources(ctx)
	job := cargo("test", files, append(arguments, c.selection()...)...)
	if command := c.settings.GetCommand(); command != "" {
		c.isBuilt = true
		job.Commands = cargo("command", nil, command).GetCommands()
	}
	job.Layers = append(job.Layers, compiled)
	return job, nil
}

func lockedCrates(content []byte) []string {
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	_ = toml.Unmarshal(content, &lock) // Cargo has just read it.
	var crates []string
	for _, crate := range lock.Package {
		if crate.Source != "" {
			crates = append(crates, strings.ToValidUTF8(crate.Name+"@"+crate.Version, "?"))
		}
	}
	return crates
}

func (c *cargoPackage) selection() []string {
	var arguments []string
	for _, name := range c.only {
		if c.role(name) == roleTests && !c.hasInlineChanges {
			arguments = append(arguments, "--test="+path.Base(strings.TrimSuffix(strings.TrimSuffix(name, ".rs"), "/main")))
		}
	}
	if keyword := c.settings.GetKeyword(); keyword != "" {
		arguments = append(arguments, "--", keyword, c.witnessName)
	}
	return arguments
}

// sources returns the tree to test. Where a patch changes a file of code, the tests in that file are still the base's.
func (c *cargoPackage) sources(ctx context.Context) []*sandboxv1.TreeEntry {
	edited, patched := map[string]string{}, c.base.With(c.request.GetChanges())
	for _, name := range c.watched {
		if path.Ext(name) != ".rs" || c.toTest[name] == nil {
			continue
		}
		before, after, code := string(c.content(ctx, c.base[name])), string(c.content(ctx, patched[name])), string(c.content(ctx, c.toTest[name]))
		for _, match := range rustMacros.FindAllStringSubmatch(code, -1) {
			c.results.see(fmt.Sprintf("%s defines its own %s!", name, match[1]))
		}
		if !rusttests.Differ(before, after) {
			continue
		}
		c.execution.ChangedTests, c.execution.HasOwnTests, c.hasInlineChanges = append(c.execution.ChangedTests, name), true, c.request.GetOnlyOwnTests()
		if c.request.GetApplyTests() {
			before = after
		}
		var isWhole bool
		if edited[name], isWhole = rusttests.Join(code, before); !isWhole && !c.request.GetApplyTests() {
			c.caveat("the patch removes examples from the docs in %s", name)
		}
	}
	entries := c.entries(root, c.toTest)
	sums := fmt.Sprintf("%s  /dev/null\n", tree.Hash(nil))
	for _, name := range c.toTest.Paths() {
		file := c.toTest[name]
		if file.GetLink() != "" {
			continue
		}
		if len(c.watched) > 0 && (c.role(name) == roleTests || cargoRoots.MatchString(name)) {
			if _, isEdited := edited[name]; !isEdited {
				edited[name] = string(c.content(ctx, file))
			}
			edited[name] += strings.Replace(string(script("witness.rs").GetContent()), "witness", c.witnessName, 1)
			c.witnessed = append(c.witnessed, name)
		}
		if source, isEdited := edited[name]; isEdited {
			entries, file = append(entries, jobs.File(root+"/"+name, []byte(source))), &corev1.TreeFile{Sha256: tree.Hash([]byte(source))}
		}
		if path.Ext(name) == ".rs" && !strings.ContainsAny(name, "\n\\") && (c.role(name) != roleCode || slices.Contains(c.witnessed, name)) {
			sums += fmt.Sprintf("%s  %s\n", file.GetSha256(), name)
		}
	}
	return append(entries, jobs.File("assay/tests.sha256", []byte(sums)))
}
