package compat

import (
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
)

const module = "github.com/assay/assay/"

// surfaces lists what programs rely on, a line each, by the file that holds a release's list.
var surfaces = map[string]func(*testing.T) []string{
	"go-names.txt": goNames,
	"flags.txt":    func(t *testing.T) []string { return flagsOf(newDesk(t)) },
	"settings.txt": settingNames,
	"datasets.txt": datasetHashes,
}

func TestNothingReleasedIsGoneOrChanged(t *testing.T) {
	for name, list := range surfaces {
		t.Run(name, func(t *testing.T) {
			now := list(t)
			eachRelease(t, func(t *testing.T, folder string) {
				released := readLines(t, filepath.Join(folder, name))
				assert.Empty(t, slices.DeleteFunc(released, func(line string) bool { return slices.Contains(now, line) }))
			})
		})
	}
}

// flagsOf lists a command, its flags and its subcommands, as the shell's completion offers them.
func flagsOf(d desk, command ...string) []string {
	name := strings.Join(append([]string{"assay"}, command...), " ")
	lines := []string{name}
	help := d.assay(append(command, "--help")...)
	// A flag's placeholder may be reworded, but one that takes no value must not come to need one.
	for _, flag := range regexp.MustCompile(`(?m)^ +(-\w, )?(--[\w-]+)( \S+)?  `).FindAllStringSubmatch(help, -1) {
		lines = append(lines, name+" "+flag[1]+flag[2]+map[bool]string{true: " VALUE"}[flag[3] != ""])
	}
	if _, listing, found := strings.Cut(help, " [command]\n"); found {
		for _, sub := range regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`).FindAllStringSubmatch(listing, -1) {
			if sub[1] != "help" && sub[1] != "assay" {
				lines = append(lines, flagsOf(d, append(slices.Clone(command), sub[1])...)...)
			}
		}
	}
	return lines
}

// settingNames lists the names that are looked up when every area of the settings is read.
func settingNames(*testing.T) []string {
	var names []string
	settings := config.From(func(name string) (string, bool) {
		names = append(names, name)
		return "", false
	}).ForServing()
	for _, method := range reflect.ValueOf(settings).Methods() {
		if method.Type().NumIn() == 0 && method.Type().NumOut() == 2 {
			method.Call(nil)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// datasetHashes lists the hash of each data set's tasks, by which results are told to be comparable.
func datasetHashes(t *testing.T) []string {
	var lines []string
	for _, name := range []string{"builtin", "HumanEval.jsonl.gz", "HumanEvalPlus.jsonl.gz", "MbppPlus.jsonl.gz", "mbpp.jsonl", "sanitized-mbpp.json"} {
		source := name
		if name != "builtin" {
			source = testenv.Data(t, "tasks/"+name)
		}
		var shown struct{ Dataset struct{ Hash string } }
		require.NoError(t, json.Unmarshal([]byte(newDesk(t).assay("datasets", "show", source, "--json")), &shown))
		require.Len(t, shown.Dataset.Hash, 64)
		lines = append(lines, name+" "+shown.Dataset.Hash)
	}
	return lines
}

// goNames lists what another module can import, with its type. `make check-breaking` covers gen/go.
func goNames(t *testing.T) []string {
	list := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// The packages are in the build cache only as this test was built.
		list.Args = slices.Insert(list.Args, 2, "-race")
	}
	list.Dir = testenv.Root(t)
	out, err := list.Output()
	require.NoError(t, err)
	var lines []string
	for line := range strings.Lines(string(out)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		if export == "" || strings.Contains(path, "/internal") || strings.Contains(path, "/gen/go/") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(export) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describe(strings.TrimPrefix(path, module)+"."+name, object)...)
			}
		}
	}
	return lines
}

func describe(name string, object types.Object) []string {
	if _, isType := object.(*types.TypeName); !isType {
		return []string{name + " " + spell(object.Type())}
	}
	lines := []string{name}
	if structure, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if field.Exported() {
				lines = append(lines, describe(name+"."+field.Name(), field)...)
			}
		}
	} else {
		lines[0] += " " + spell(object.Type().Underlying())
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, describe(name+"."+method.Obj().Name(), method.Obj())...)
		}
	}
	return lines
}

// spell writes a type without the names of parameters, which callers don't depend on.
func spell(of types.Type) string {
	signature, ok := of.(*types.Signature)
	if !ok {
		return types.TypeString(of, (*types.Package).Name)
	}
	var parts [2][]string
	for i, tuple := range []*types.Tuple{signature.Params(), signature.Results()} {
		for variable := range tuple.Variables() {
			parts[i] = append(parts[i], spell(variable.Type()))
		}
	}
	return fmt.Sprintf("func(%s) (%s)", strings.Join(parts[0], ", "), strings.Join(parts[1], ", "))
}
