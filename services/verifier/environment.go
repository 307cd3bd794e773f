package verifier

import (
	"slices"
	"strings"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language/python"
)

// slowImports are packages that take longer to import than most tests take to run, each with the
// modules that a warm parent imports for all of its cells. The first names the package in code.
var slowImports = []struct {
	project string
	modules []string
}{
	{"numpy", []string{"numpy"}},
	{"pandas", []string{"pandas"}},
	{"matplotlib", []string{"matplotlib", "matplotlib.pyplot", "matplotlib.backends.backend_agg"}},
	{"seaborn", []string{"seaborn"}},
	{"scikit-learn", []string{"sklearn", "sklearn.cluster", "sklearn.feature_extraction.text"}},
}

// slowStandardImports take longer than a whole cell, and a data set's prelude may import them for every sample.
var slowStandardImports = []string{"datetime", "fractions", "json", "statistics"}

// environment adds pytest where the tests need it and nobody has named a version.
func (t trial) environment() *sandboxv1.Environment {
	if t.plan.suite.GetLanguage() != "" {
		// The packages are the code's language's, and only a checker is Python.
		return nil
	}
	own := t.plan.suite.GetRequirements()
	e := &sandboxv1.Environment{Requirements: slices.Concat(own, t.options.GetRequirements())}
	if t.plan.NeedsPytest {
		e.Preload = append(e.Preload, "pytest")
		if !names(e.Requirements, "pytest") {
			e.Requirements = append(e.Requirements, "pytest")
		}
	}
	// A data set's tasks take turns in few parents, which import all that any of them may.
	isOfDataset := t.plan.needsProcess() && t.options.GetTaskRef() != ""
	if isOfDataset && slices.Contains(t.plan.Imports, "unittest") {
		e.Preload = append(e.Preload, "unittest.mock")
	}
	for _, slow := range slowImports {
		if (isOfDataset && names(own, slow.project)) || (names(e.Requirements, slow.project) && t.imports(slow.modules[0])) {
			e.Preload = append(e.Preload, slow.modules...)
		}
	}
	inPrelude := python.ImportedNames(t.plan.suite.GetPrelude())
	for _, module := range slowStandardImports {
		if inPrelude[module] {
			e.Preload = append(e.Preload, module)
		}
	}
	if len(e.Requirements)+len(e.Preload) == 0 {
		return nil
	}
	return e
}

// imports reports whether the tests or unnamed code import a module.
func (t trial) imports(module string) bool {
	return slices.Contains(t.plan.Imports, module) || python.ImportedNames(t.candidate.GetCode())[module]
}

func names(requirements []string, project string) bool {
	return slices.ContainsFunc(requirements, func(line string) bool {
		rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), project)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], " <>=!~[;"))
	})
}
