package formats

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/userfile"
)

// The limits are generous, as BigCodeBench's own are: its tests fit models and draw plots.
const (
	bigCodeBenchSeconds   = 120
	bigCodeBenchMemoryMiB = 4096
)

// bigCodeBenchBackends are packages that a library loads only when it is asked for a format or a plot, by a word that asks for one.
var bigCodeBenchBackends = map[string][]string{
	"_excel": {"openpyxl", "xlrd"}, "read_html": {"lxml", "html5lib", "bs4"}, "'lxml'": {"lxml"},
	".plot": {"matplotlib"}, ".hist(": {"matplotlib"}, ".boxplot(": {"matplotlib"}, "'kde'": {"scipy"}, ".kde(": {"scipy"}, "'density'": {"scipy"},
}

// bigCodeBenchStack is what half of the tasks draw on. One that needs more of it than numpy, and nothing
// else, gets it all, so that they share one installation and import it once. BigCodeBench's own image has it all too.
var bigCodeBenchStack = []string{"matplotlib", "numpy", "pandas", "pillow", "python-dateutil", "pytz", "requests", "scikit-learn", "scipy", "seaborn"}

func readBigCodeBench(from *record) (*Draft, error) {
	row, has := from.Row, from.has
	var r struct {
		ID         userfile.ID `json:"task_id"`
		Complete   string      `json:"complete_prompt"`
		Solution   string      `json:"canonical_solution"`
		Test       string      `json:"test"`
		EntryPoint string      `json:"entry_point"`
	}
	if err := row.Decode(&r); err != nil {
		return nil, err
	}
	if err := need(row, "task_id", string(r.ID), "complete_prompt", r.Complete); err != nil {
		return nil, err
	}
	if strings.TrimSpace(r.Test) == "" {
		return nil, noTests(row, `the task has no "test"`)
	}
	d := &Draft{Format: "bigcodebench", Task: &corev1.Task{
		Id: string(r.ID), Kind: corev1.TaskKind_TASK_KIND_FUNCTION, EntryPoint: cmp.Or(r.EntryPoint, "task_func"), Starter: unixLines(r.Complete),
	}}
	if strings.TrimSpace(r.Solution) != "" {
		d.Reference = d.Task.GetStarter() + unixLines(r.Solution)
	}
	if from.options.Instruct {
		d.Task.Spec, d.Task.Starter = from.text("instruct_prompt"), from.text("code_prompt")
		if err := need(row, "instruct_prompt", d.Task.GetSpec(), "code_prompt", d.Task.GetStarter()); err != nil {
			return nil, err
		}
	}
	tests := testFile(unixLines(r.Test), verifierv1.TestStyle_TEST_STYLE_UNITTEST)
	tests.Files.FollowCode = true
	d.add("hidden", &verifierv1.Suite{
		Limits:       &corev1.Limits{CpuSeconds: bigCodeBenchSeconds, MemoryMib: bigCodeBenchMemoryMiB},
		Requirements: bigCodeBenchRequirements(has["libs"], r.Complete+r.Solution+"\n"+r.Test), Assurance: outcome.Guarded,
	}).Body = tests
	return d, nil
}

// bigCodeBenchRequirements lists a task's packages. "libs" is a list, or the text of one, and leaves out what only the tests use.
func bigCodeBenchRequirements(libs json.RawMessage, source string) []string {
	var modules []string
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(string(libs), -1) {
		if !python.IsStandardModule(name) {
			modules = append(modules, name)
		}
	}
	imported := python.ImportedNames(source)
	for _, name := range knownModules {
		if imported[name] || strings.Contains(source, "patch('"+name+".") || strings.Contains(source, `patch("`+name+".") {
			modules = append(modules, name)
		}
	}
	for word, backends := range bigCodeBenchBackends {
		if strings.Contains(strings.ReplaceAll(source, `"`, "'"), word) {
			modules = append(modules, backends...)
		}
	}
	for i, name := range modules {
		modules[i] = python.Distribution(name)
	}
	slices.Sort(modules)
	isHeavy := func(name string) bool {
		return slices.Contains([]string{"matplotlib", "pandas", "scikit-learn", "scipy", "seaborn"}, name)
	}
	if slices.ContainsFunc(modules, isHeavy) && !slices.ContainsFunc(modules, func(name string) bool { return !slices.Contains(bigCodeBenchStack, name) }) {
		return slices.Clone(bigCodeBenchStack)
	}
	return slices.Compact(modules)
}
