package projects

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/verifier/projects/internal/pyproject"
)

// python is a project that pip installs and pytest tests.
type python struct {
	*run
	described *pyproject.Project
	supports  func(name string) bool
	// order and buildPackages are how the base was built, and so how a patch is.
	order         *cellv1.ProjectBuild
	buildPackages []string
	toolchains    []string
}

func openPython(ctx context.Context, r *run) (project, error) {
	described, err := pyproject.Read(r.base.Paths(), func(name string) string { return r.text(ctx, name) })
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	p := &python{run: r, described: described, supports: described.SupportsTests(), buildPackages: described.BuildRequires}
	p.order = &cellv1.ProjectBuild{Backend: described.Backend, BackendPath: described.BackendPath}
	if described.TakesVersionFromGit() {
		p.order.GitDescription = r.settings.GetGitDescription()
	}
	if described.HasExtensions() {
		p.toolchains = []string{"c"}
		if slices.ContainsFunc(r.base.Paths(), func(name string) bool { return slices.Contains([]string{".cpp", ".cc", ".cxx"}, path.Ext(name)) }) {
			p.toolchains = []string{"c", "cpp"}
		}
	}
	return p, nil
}

func (p *python) role(name string) role {
	switch {
	case name == "pyproject.toml" || name == "setup.cfg":
		return roleManifest
	case p.described.HoldsTests(name):
		return roleTests
	case p.supports(name) || path.Base(name) == "pyproject.toml" || path.Base(name) == "setup.cfg":
		return roleSupport
	}
	return roleCode
}

func (p *python) read(line []byte) { p.results.readEvent(line) }

var missingModule = regexp.MustCompile(`ModuleNotFoundError: No module named '(\w{1,100})'`)

// The exit statuses with which pytest says that it, or a plugin, can't work with these settings.
const pytestInternalError, pytestUsageError = 3, 4

func (p *python) end(result *sandboxv1.CellResult) error {
	for _, test := range p.results.tests {
		if match := missingModule.FindStringSubmatch(test.GetMessage()); match != nil && test.GetOutcome() == outcome.TestError {
			p.caveat("there is no module %s; if it is a package, add it with --group, --extra or --requirements", match[1])
		}
	}
	code, output := result.GetExitCode(), outputOf(result)
	isSetup := code == pytestInternalError || code == pytestUsageError && !strings.Contains(output, "while loading conftest")
	// Where a patch is applied, the base has shown that the environment works.
	if isSetup && len(p.results.tests) == 0 && p.settings.GetCommand() == "" && !p.request.GetApplyCode() {
		return environmentFault("%s", output)
	}
	return nil
}

// job builds the base, whose metadata says what to fetch, and then any patch.
func (p *python) job(ctx context.Context) (*sandboxv1.Job, error) {
	base, err := p.buildBase(ctx)
	if err != nil {
		return nil, err
	}
	packages, err := p.fetch(ctx, base.metadata)
	if err != nil {
		return nil, err
	}
	tested := base
	if p.isRebuilt && base.layers != nil {
		if tested, err = p.build(ctx, p.toBuild); err != nil {
			return nil, err
		}
	}
	for _, line := range tested.metadata.Requires {
		if !slices.Contains(base.metadata.Requires, line) {
			p.caveat("the patch requires %.200q, but both sides ran with the base's packages; --requirements adds to those", line)
		}
	}
	p.findCompilerErrors(tested.log)
	job := p.newJob(p.toolchains...)
	job.Layers = slices.Concat(packages, tested.layers)
	order := &cellv1.ProjectLaunch{SystemPackages: p.settings.GetImage() != "", Arguments: p.arguments(p.only), Command: p.settings.GetCommand()}
	if p.settings.GetCommand() == "" {
		warm := p.newJob(p.toolchains...)
		warm.Layers, warm.Tree = slices.Concat(packages, base.layers), p.entries(root, p.base)
		files := slices.DeleteFunc(slices.Clone(p.settings.GetTestFiles()), func(name string) bool { return p.role(name) != roleTests })
		if err := addProgram(warm, "launch", &cellv1.ProjectLaunch{SystemPackages: order.GetSystemPackages(), Arguments: files, Warm: true}, false); err != nil {
			return nil, err
		}
		job.Layers = append(job.Layers, &sandboxv1.Layer{Name: "bytecode", Path: "/layers/bytecode", Recipe: &sandboxv1.Layer_Build{Build: warm}})
	}
	return job, p.launch(job, p, order)
}

func (p *python) arguments(files []string) []string {
	var arguments []string
	if keyword := p.settings.GetKeyword(); keyword != "" {
		arguments = append(arguments, "-k="+keyword)
	}
	for _, name := range files {
		arguments = append(arguments, "./"+name)
	}
	return arguments
}

// built is a project after its build.
type built struct {
	// layers is empty where nothing is installed.
	layers   []*sandboxv1.Layer
	metadata pyproject.Metadata
	needs    []string
	log      string
}

func (p *python) buildBase(ctx context.Context) (*built, error) {
	if p.described.Backend == "" {
		return &built{metadata: p.described.Declared}, nil
	}
	base, err := p.build(ctx, p.base)
	if p.order.HasNeeds = true; err == nil && len(base.needs) > 0 {
		p.buildPackages = slices.Concat(p.buildPackages, base.needs)
		base, err = p.build(ctx, p.base)
	}
	if failed, isFault := errors.AsType[*fault](err); isFault && failed.kind == corev1.ProjectFault_PROJECT_FAULT_BUILD && p.described.MayNotBuild {
		p.caveat("the project names no build system and setuptools can't build it, so it was tested without being installed")
		return &built{metadata: p.described.Declared}, nil
	}
	return base, err
}

func (p *python) build(ctx context.Context, files tree.Tree) (*built, error) {
	job := p.newJob(p.toolchains...)
	job.Layers, job.Tree = pythonPackages(p.buildPackages, nil), p.entries(root, files)
	if err := addProgram(job, "build", p.order, false); err != nil {
		return nil, err
	}
	layer := &sandboxv1.Layer{Name: buildLayer, Path: "/work/built", Recipe: &sandboxv1.Layer_Build{Build: job}}
	result, err := p.makeLayer(ctx, "building", layer)
	if err != nil {
		return nil, err
	}
	report := &cellv1.ProjectBuilt{}
	if protojson.Unmarshal(result.GetReport(), report) != nil {
		return nil, &fault{corev1.ProjectFault_PROJECT_FAULT_BUILD, outputOf(result) + "\n(the build exited before it made a wheel)"}
	}
	return &built{
		layers: []*sandboxv1.Layer{layer}, needs: report.GetNeeds(), log: string(result.GetStdout()),
		metadata: pyproject.Metadata{Name: report.GetName(), Requires: report.GetRequires(), Extras: report.GetExtras()},
	}, nil
}

// pythonPackages returns the layer of some requirements, or none if there are none.
func pythonPackages(requirements, locked []string) []*sandboxv1.Layer {
	if len(requirements) == 0 {
		return nil
	}
	fetch := &sandboxv1.Fetch{Toolchain: language.Python, Manifests: []*corev1.File{
		{Path: "requirements.txt", Content: []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(requirements))), "\n"))},
		{Path: "constraints.txt", Content: []byte(strings.Join(locked, "\n"))},
	}}
	return []*sandboxv1.Layer{{Name: packagesLayer, Path: "/layers/packages", Recipe: &sandboxv1.Layer_Fetch{Fetch: fetch}}}
}

var noWheel = regexp.MustCompile(`No matching distribution found for ([\w.-]+)`)

const maxLeftOut = 4

// fetch gets the packages that the tests need. Where it can't, it does without the lock file, and then
// without a package that only the tests ask for: most of them may run all the same.
func (p *python) fetch(ctx context.Context, metadata pyproject.Metadata) ([]*sandboxv1.Layer, error) {
	wishes := pyproject.Wishes{
		Groups: p.settings.GetGroups(), Extras: p.settings.GetExtras(), Requirements: p.settings.GetRequirements(),
		Pytest: p.settings.GetCommand() == "" || strings.Contains(p.settings.GetCommand(), "pytest"),
	}
	needs, err := p.described.Needs(metadata, wishes)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	for _, line := range needs.Skipped {
		p.caveat("only packages of an index are fetched, so this was left out: %.200s", line)
	}
	for len(needs.Requirements) > 0 {
		layers := pythonPackages(needs.Requirements, needs.Locked)
		result, err := p.makeLayer(ctx, "fetching packages", layers[0])
		failed, isFault := errors.AsType[*fault](err)
		if !isFault {
			p.packages = strings.Fields(string(result.GetStdout()))
			return layers, err
		}
		if len(needs.Locked) > 0 {
			p.caveat("the versions in the lock file can't all be had for this Python, so the newest that fit were used")
			needs.Locked = nil
			continue
		}
		lacking := noWheel.FindStringSubmatch(failed.output)
		if lacking == nil || len(wishes.Without) == maxLeftOut || strings.Contains(failed.output, "can't reach") {
			return nil, err
		}
		wishes.Without = append(wishes.Without, lacking[1])
		fewer, _ := p.described.Needs(metadata, wishes) // The same groups and extras were found above.
		if len(fewer.Requirements) == len(needs.Requirements) {
			return nil, err
		}
		p.caveat("%s has no wheel that fits, and was left out", lacking[1])
		needs.Requirements = fewer.Requirements
	}
	return nil, nil
}

var compilerError = regexp.MustCompile(`(?m)^(?:/work/project/|\./)?([^\s:]+):\d+(?::\d+)?: (fatal )?error: .*$`)

// findCompilerErrors fails the files that did not compile. A build may go on without an extension, and the tests then skip it.
func (p *python) findCompilerErrors(log string) {
	for _, match := range compilerError.FindAllStringSubmatch(log, maxFailures) {
		switch name := path.Clean(match[1]); {
		case p.toBuild[name] == nil:
		case match[2] != "":
			p.caveat("%s was not built, perhaps for want of a library's headers: %.200s", name, strings.ToValidUTF8(match[0], "\ufffd"))
		default:
			p.results.finish(&corev1.ProjectTest{Id: name, File: name, Outcome: outcome.TestError, Message: match[0]})
		}
	}
}
