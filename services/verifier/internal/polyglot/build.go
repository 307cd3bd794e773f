package polyglot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

const (
	// The compiler's own limits.
	buildSeconds   = 60
	buildMemoryMiB = 4096
	// layerSeconds is for what is built once, such as a standard library.
	layerSeconds = 1800

	defaultSeconds   = 10
	defaultMemoryMiB = 1024
	runProcesses     = 256
	runDiskMiB       = 256
	mostSeconds      = 3600
	mostMemoryMiB    = 65536

	buildLayer = "build"
)

func toolsOf(described *language.Language) *sandboxv1.Tools {
	return &sandboxv1.Tools{Toolchains: []string{described.Name}}
}

// A build turns code and a recipe into jobs.
type build struct {
	*code
	renderer
	recipe language.Recipe
	// secrets puts this build's in place of their stand-ins. They follow from its content, so that it can be cached.
	secrets       *strings.Replacer
	token, secret string
	seconds       float64
	limits        *corev1.Limits
}

// newBuild takes a task's limits, and makes the language's allowance.
func newBuild(c *code, recipe language.Recipe, limits *corev1.Limits, salt string) *build {
	allowance := c.language.Limits
	c.MemoryMiB = cmp.Or(limits.GetMemoryMib(), defaultMemoryMiB)
	b := &build{code: c, renderer: renderer{language: c.language}, recipe: recipe, seconds: buildSeconds, limits: &corev1.Limits{
		CpuSeconds:  min(cmp.Or(limits.GetCpuSeconds(), defaultSeconds)*max(1, allowance.TimeFactor)+allowance.StartSeconds, mostSeconds),
		WallSeconds: limits.GetWallSeconds(), OutputKib: limits.GetOutputKib(), MemoryMib: min(c.MemoryMiB+allowance.ExtraMemoryMiB, mostMemoryMiB),
		Processes: cmp.Or(limits.GetProcesses(), runProcesses), DiskMib: cmp.Or(limits.GetDiskMib(), runDiskMiB),
	}}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(salt+c.Code())))
	token, secret := standIns()
	b.token, b.secret = sum[:16], sum[16:48]
	b.secrets = strings.NewReplacer(token, b.token, secret, b.secret)
	return b
}

func (b *build) text(template string) string { return b.secrets.Replace(b.render(template, b.code)) }

// command returns the command that runs what was built.
func (b *build) command() *sandboxv1.Command {
	// A stack as large as the memory is what contests give. Threads reserve as much, so it has a bound.
	return &sandboxv1.Command{Arguments: strings.Fields(b.text(b.recipe.Run)), Variables: b.recipe.Variables, StackMib: min(b.MemoryMiB, 256)}
}

// job returns the job that builds the code, unless that is cached, and runs the commands, each on fresh files.
func (b *build) job(commands []*sandboxv1.Command, data []*corev1.File) (*sandboxv1.Job, error) {
	job := &sandboxv1.Job{Tools: toolsOf(b.code.language), Layers: b.layers(), Commands: commands, Limits: b.limits, ResetFiles: true, Tree: b.tree()}
	if len(b.recipe.Build) > 0 {
		compile := &sandboxv1.Job{Tools: job.Tools, Layers: slices.Clone(job.Layers), Tree: job.Tree, Limits: &corev1.Limits{CpuSeconds: b.seconds, MemoryMib: buildMemoryMiB}}
		for _, line := range b.recipe.Build {
			compile.Commands = append(compile.Commands, &sandboxv1.Command{Arguments: strings.Fields(b.text(line))})
		}
		compile.Commands[0].Stdin, compile.Commands[0].PipeStdin = []byte(b.text(b.recipe.Input)), true
		// Running needs the packages, but none of what only the compiler reads.
		job.Layers = slices.DeleteFunc(job.Layers, func(layer *sandboxv1.Layer) bool { return layer.GetName() != packagesLayer })
		job.Layers, job.Tree = append(job.Layers, &sandboxv1.Layer{Name: buildLayer, Path: "/work/out", Recipe: &sandboxv1.Layer_Build{Build: compile}}), b.links()
	}
	var files []*sandboxv1.TreeEntry
	for _, file := range slices.Concat(b.data, data) {
		files = append(files, jobs.File(file.GetPath(), file.GetContent()))
	}
	job.Tree = append(files, job.Tree...)
	return job, b.err
}

// tree is what the build sees: sources, and no data of the tests'.
func (b *build) tree() (tree []*sandboxv1.TreeEntry) {
	files := map[string]string{}
	for name, text := range b.texts {
		if files[name] = b.secrets.Replace(text); b.recipe.Source != "" && slices.Contains(b.Sources, name) {
			b.Text = text
			files[name] = b.text(b.recipe.Source)
		}
	}
	for name, text := range b.support {
		if files[name] = text; b.recipe.Source != "" && slices.Contains(b.Support, name) {
			b.Text = text
			files[name] = b.text(b.recipe.Source)
		}
	}
	for name, content := range b.recipe.Files {
		if name = b.text(name); name != "" {
			files[name] = b.text(content)
		}
	}
	return append(entries(files), b.links()...)
}

func entries(files map[string]string) (tree []*sandboxv1.TreeEntry) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		tree = append(tree, jobs.File(name, []byte(files[name])))
	}
	return tree
}

func (b *build) links() (tree []*sandboxv1.TreeEntry) {
	links := b.code.language.Links
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if len(b.Packages) > 0 {
			tree = append(tree, &sandboxv1.TreeEntry{Path: name, Source: &sandboxv1.TreeEntry_Link{Link: links[name]}})
		}
	}
	return tree
}

const packagesLayer = "packages"

// layers returns what many builds share. The scripts work in their own layer, with the packages' manifests in /work.
func (b *build) layers() (layers []*sandboxv1.Layer) {
	described := b.code.language
	for _, layer := range described.Layers {
		if len(layer.Packages) > 0 {
			packages, err := parsePackages(described, layer.Packages)
			layers, b.err = append(layers, b.fetch(layer.Name, packages)), cmp.Or(b.err, err)
			continue
		}
		script := b.text(layer.Script)
		if strings.TrimSpace(script) == "" {
			continue
		}
		job := &sandboxv1.Job{
			Tools: toolsOf(described), Layers: slices.Clone(layers), Limits: &corev1.Limits{CpuSeconds: layerSeconds, MemoryMib: buildMemoryMiB, DiskMib: buildMemoryMiB},
			Commands: []*sandboxv1.Command{{Arguments: []string{"sh", "-ec", script}, Folder: "/layers/" + layer.Name}},
		}
		if layer.UsesPackages && len(b.Packages) > 0 {
			job.Layers, job.Tree = append(job.Layers, b.fetch(packagesLayer, b.Packages)), entries(b.manifests(b.Packages))
		}
		layers = append(layers, &sandboxv1.Layer{Name: layer.Name, Path: "/layers/" + layer.Name, Recipe: &sandboxv1.Layer_Build{Build: job}})
	}
	if len(b.Packages) > 0 {
		layers = append(layers, b.fetch(packagesLayer, b.Packages))
	}
	return layers
}

func (b *build) manifests(packages []Package) map[string]string {
	files := map[string]string{}
	for name, content := range b.code.language.Manifests {
		files[name] = b.render(content, &code{Packages: packages})
	}
	return files
}

func (b *build) fetch(name string, packages []Package) *sandboxv1.Layer {
	fetch := &sandboxv1.Fetch{Toolchain: b.code.language.Name}
	for _, entry := range entries(b.manifests(packages)) {
		fetch.Manifests = append(fetch.Manifests, &corev1.File{Path: entry.GetPath(), Content: entry.GetContent()})
	}
	return &sandboxv1.Layer{Name: name, Path: "/layers/" + name, Recipe: &sandboxv1.Layer_Fetch{Fetch: fetch}}
}

// Ran is the raw facts of building code and running it.
type Ran struct {
	// Build is the last command of the build, where there is one. If it failed, there are no results.
	Build     *sandboxv1.CellResult
	Results   []*sandboxv1.CellResult
	Isolation *corev1.Isolation
}

func (r *Ran) failedToBuild() bool { return r.Build != nil && !jobs.Succeeded(r.Build) }

// start runs the commands. take, if set, gets each result in place of Ran, and may stop the rest.
func (r *Runner) start(ctx context.Context, b *build, commands []*sandboxv1.Command, data []*corev1.File, take func(int, *sandboxv1.CellResult) bool) (*Ran, error) {
	job, err := b.job(commands, data)
	if err != nil {
		return nil, err
	}
	var options jobs.Options
	if take != nil {
		// Stopping costs the workshop, which is a waste after the last command.
		options.Result = func(index int, result *sandboxv1.CellResult) bool {
			return take(index, result) || index == len(commands)-1
		}
	}
	done, err := r.jobs.Run(ctx, job, options)
	if err != nil {
		return nil, err
	}
	ran := &Ran{Results: done.Results, Isolation: done.GetIsolation()}
	for _, layer := range append(done.GetLayers(), done.GetFailedLayer()) {
		if results := layer.GetResults(); layer.GetName() == buildLayer {
			ran.Build = results[len(results)-1]
		} else if layer != nil && layer == done.GetFailedLayer() {
			last := results[len(results)-1]
			return nil, status.Errorf(codes.FailedPrecondition, "%s's %q could not be prepared: it %s: %s",
				b.code.language.Title, layer.GetName(), howItEnded(last), clip(words(last), mostMessageBytes))
		}
	}
	return ran, nil
}

// A Program is code that runs by itself.
type Program struct {
	Language     string
	Code         *corev1.Candidate
	Requirements []string
	// Files lie in its working folder.
	Files []*corev1.File
	// Limits are each run's, before the language's allowance.
	Limits *corev1.Limits
	// BuildSeconds is the compiler's time. Zero takes the default.
	BuildSeconds float64
}

// RunProgram builds a program once, and runs it for each command, whose arguments follow the program's own.
func (r *Runner) RunProgram(ctx context.Context, p Program, commands ...*sandboxv1.Command) (*Ran, error) {
	c, err := newCode(p.Language, p.Code, p.Requirements)
	if err != nil {
		return nil, err
	}
	b := newBuild(c, c.language.Program, p.Limits, "")
	b.seconds = cmp.Or(p.BuildSeconds, b.seconds)
	runs := make([]*sandboxv1.Command, len(commands))
	for i, command := range commands {
		runs[i] = b.command()
		proto.Merge(runs[i], command)
	}
	return r.start(ctx, b, runs, p.Files, nil)
}
