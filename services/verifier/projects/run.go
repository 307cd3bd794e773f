package projects

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

const (
	// root is the project's folder within /work.
	root = "project"

	maxCaveats      = 20
	maxFailures     = 50
	maxOutputBytes  = 6000
	progressEvery   = 100 * time.Millisecond
	mostCellSeconds = 14400
)

// A run is one call of TestProject.
type run struct {
	*Server
	request  *verifierv1.TestProjectRequest
	settings *corev1.ProjectSettings
	progress func(*verifierv1.TestProjectResponse)

	// base has the project's added tests. The others are it with part of a patch.
	base, toBuild, toTest tree.Tree
	// isRebuilt says that toBuild is not the base.
	isRebuilt bool
	// watched lists the code that the patch changes, and only the test files to run, if not all.
	watched, only []string

	// files holds every file that a job may ask for, by its SHA-256.
	files map[string]*corev1.TreeFile
	texts map[string]string
	// unread is the first failure to read a file, which makes all that followed worthless.
	unread error

	// takesJUnit says that the runner is one that reports in a file.
	takesJUnit bool
	results    *results
	packages   []string
	execution  *corev1.ProjectExecution
}

// A fault is what kept a project's tests from running. It is a result, and no error of the call.
type fault struct {
	kind   corev1.ProjectFault
	output string
}

func (f *fault) Error() string { return f.output }

func environmentFault(format string, args ...any) error {
	return &fault{corev1.ProjectFault_PROJECT_FAULT_ENVIRONMENT, fmt.Sprintf(format, args...)}
}

func newRun(s *Server, request *verifierv1.TestProjectRequest, stored tree.Tree, progress func(*verifierv1.TestProjectResponse)) *run {
	return &run{
		Server: s, request: request, settings: request.GetProject().GetSettings(), progress: progress,
		base: stored.With(request.GetProject().GetAddedTests()), files: map[string]*corev1.TreeFile{}, texts: map[string]string{},
		takesJUnit: request.GetProject().GetSettings().GetCommand() != "", results: newResults(), execution: &corev1.ProjectExecution{},
	}
}

// content returns a file's bytes, or none if the file is nil.
func (r *run) content(ctx context.Context, file *corev1.TreeFile) []byte {
	content, err := r.store.Read(ctx, file)
	r.unread = cmp.Or(r.unread, err)
	return content
}

// text returns a file of the base as text, however it was saved. One that is absent is empty.
func (r *run) text(ctx context.Context, name string) string {
	text, known := r.texts[name]
	if !known && r.base[name].GetBlob() != "" {
		content := r.content(ctx, r.base[name])
		var err error
		if text, err = userfile.Text(name, content); err != nil {
			text = strings.ToValidUTF8(string(content), "\ufffd")
		}
		r.texts[name] = text
	}
	return text
}

func (r *run) caveat(format string, args ...any) {
	if caveat := fmt.Sprintf(format, args...); len(r.execution.GetCaveats()) < maxCaveats && !slices.Contains(r.execution.GetCaveats(), caveat) {
		r.execution.Caveats = append(r.execution.Caveats, caveat)
	}
}

// entries lays files out in a folder of a job.
func (r *run) entries(folder string, files tree.Tree) []*sandboxv1.TreeEntry {
	entries := make([]*sandboxv1.TreeEntry, len(files))
	for i, file := range files.Files() {
		entries[i] = &sandboxv1.TreeEntry{Path: folder + "/" + file.GetPath(), Executable: file.GetExecutable()}
		if file.GetLink() != "" {
			entries[i].Source = &sandboxv1.TreeEntry_Link{Link: file.GetLink()}
		} else {
			entries[i].Source, r.files[file.GetSha256()] = &sandboxv1.TreeEntry_Blob{Blob: file.GetSha256()}, file
		}
	}
	return entries
}

// newJob returns a job with the project's tools and limits.
func (r *run) newJob(toolchains ...string) *sandboxv1.Job {
	limits := &corev1.Limits{CpuSeconds: 3600, WallSeconds: 3600, MemoryMib: 4096, Processes: 2048, DiskMib: 4096, OutputKib: 256 << 10}
	given := proto.CloneOf(cmp.Or(r.settings.GetLimits(), &corev1.Limits{}))
	// The time that the user allows is for the tests.
	given.CpuSeconds, given.WallSeconds = 0, 0
	proto.Merge(limits, given)
	return &sandboxv1.Job{Tools: &sandboxv1.Tools{Toolchains: toolchains, Python: r.settings.GetPython(), Image: r.settings.GetImage()}, Limits: limits}
}

// runJob runs a job. A layer that can't be made is a fault.
func (r *run) runJob(ctx context.Context, activity string, job *sandboxv1.Job, progress func(*sandboxv1.Progress)) (*jobs.Outcome, error) {
	r.progress(&verifierv1.TestProjectResponse{Activity: activity})
	ended, err := r.jobs.Run(ctx, job, jobs.Options{Progress: progress, Blob: func(ctx context.Context, hash string) ([]byte, error) {
		return r.store.Read(ctx, r.files[hash])
	}})
	if err != nil {
		return nil, err
	}
	r.execution.Isolation = ended.GetIsolation()
	if failed := ended.GetFailedLayer(); failed != nil {
		kind := corev1.ProjectFault_PROJECT_FAULT_BUILD
		if failed.GetName() != buildLayer {
			kind = corev1.ProjectFault_PROJECT_FAULT_ENVIRONMENT
		}
		return nil, &fault{kind, outputOf(failed.GetResults()...)}
	}
	return ended, nil
}

// The names of layers. Only a build's failure can be the code's.
const (
	buildLayer    = "build"
	packagesLayer = "packages"
)

// makeLayer makes one layer, or finds it made, and returns the result of its last step.
func (r *run) makeLayer(ctx context.Context, activity string, layer *sandboxv1.Layer) (*sandboxv1.CellResult, error) {
	job := r.newJob(layer.GetBuild().GetTools().GetToolchains()...)
	job.Layers = []*sandboxv1.Layer{layer}
	ended, err := r.runJob(ctx, activity, job, nil)
	if err != nil {
		return nil, err
	}
	results := ended.GetLayers()[len(ended.GetLayers())-1].GetResults()
	return results[len(results)-1], nil
}

// fetchLayer returns the layer of the packages that some of the base's files ask for.
func (r *run) fetchLayer(ctx context.Context, place string, isManifest func(name string) bool) *sandboxv1.Layer {
	fetch := &sandboxv1.Fetch{Toolchain: r.execution.GetLanguage()}
	for _, name := range r.base.Paths() {
		if isManifest(name) {
			fetch.Manifests = append(fetch.Manifests, &corev1.File{Path: name, Content: []byte(r.text(ctx, name))})
		}
	}
	return &sandboxv1.Layer{Name: packagesLayer, Path: place, Recipe: &sandboxv1.Layer_Fetch{Fetch: fetch}}
}

// refuseSettings refuses the settings that only Python has.
func (r *run) refuseSettings(hasExtras bool) error {
	s := r.settings
	if len(s.GetGroups())+len(s.GetRequirements()) > 0 || !hasExtras && len(s.GetExtras()) > 0 {
		return status.Error(codes.InvalidArgument, "groups, extras and requirements choose Python's packages, and none are fetched for this project")
	}
	return nil
}

// outputOf returns the end of what commands printed.
func outputOf(results ...*sandboxv1.CellResult) string {
	var output []byte
	for _, result := range results {
		for _, printed := range [][]byte{result.GetStdout(), result.GetStderr()} {
			output = append(output, printed[max(0, len(printed)-maxOutputBytes):]...)
		}
		if ending := result.GetEnding(); ending != sandboxv1.Ending_ENDING_EXITED {
			output = fmt.Appendf(output, "\n(%s)", strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(ending.String(), "ENDING_"), "_", " ")))
		}
	}
	return strings.ToValidUTF8(string(output[max(0, len(output)-maxOutputBytes):]), "\ufffd")
}

// test runs the project's tests, and reads their reports as they come.
func (r *run) test(ctx context.Context, p project) error {
	job, err := p.job(ctx)
	if err != nil {
		return err
	}
	command := job.GetCommands()[0]
	command.Folder, command.StreamReport = root, true
	command.WallSeconds, command.CpuSeconds = r.request.GetWallSeconds(), cmp.Or(r.settings.GetLimits().GetCpuSeconds(), mostCellSeconds)
	command.Variables, command.Collect = append(command.Variables, "ASSAY_JUNIT=/work/"+junitFile), append(command.Collect, junitFile)
	var pending []byte
	reporter := r.reportProgress()
	defer reporter.stop()
	ended, err := r.runJob(ctx, "starting the tests", job, func(progress *sandboxv1.Progress) {
		pending = append(pending, progress.GetReport()...)
		for end := bytes.IndexByte(pending, '\n'); end >= 0; end = bytes.IndexByte(pending, '\n') {
			p.read(pending[:end])
			pending = pending[end+1:]
		}
		reporter.update(r.results)
	})
	if err != nil {
		return err
	}
	result := ended.Results[0]
	r.execution.WallSeconds = result.GetWallSeconds()
	if err := p.end(result); err != nil {
		return err
	}
	for _, file := range result.GetFiles() {
		if r.takesJUnit && file.GetRefusal() == "" {
			r.readJUnit(file.GetContent())
		}
	}
	if kind := r.results.close(result, r.takesJUnit); kind != corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED {
		return &fault{kind, outputOf(result)}
	}
	return nil
}

// conclude stores the report, and returns the last message.
func (r *run) conclude(ctx context.Context) (_ *verifierv1.TestProjectResponse, err error) {
	execution := r.execution
	report := &corev1.ProjectReport{Packages: r.packages, Interference: r.results.interference(), CanaryPassed: r.results.canaryPassed, Fault: execution.GetFault()}
	execution.Counts = map[string]int32{}
	for _, test := range r.results.tests {
		execution.Counts[test.GetOutcome()]++
		report.Tests = append(report.Tests, &corev1.ProjectTest{Id: test.GetId(), Outcome: test.GetOutcome(), File: test.GetFile(), Title: test.GetTitle()})
		if outcome.TestFails(test.GetOutcome()) && test.GetOutcome() != outcome.TestNotRun && len(execution.Failures) < maxFailures {
			execution.Failures = append(execution.Failures, test)
		}
	}
	// Runners that work side by side report in no fixed order, and equal reports are stored once.
	slices.SortFunc(report.Tests, func(a, b *corev1.ProjectTest) int { return strings.Compare(a.GetId(), b.GetId()) })
	execution.Report, err = r.store.Put(ctx, report)
	return &verifierv1.TestProjectResponse{Execution: execution, Tests: r.results.tests}, err
}
