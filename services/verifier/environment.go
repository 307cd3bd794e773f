package verifier

import (
	"slices"
	"strings"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// slowImports are packages that take longer to import than most tests take to run, each with the
// module that a warm parent imports for all of a task's cells.
var slowImports = [][2]string{
	{"numpy", "numpy"}, {"pandas", "pandas"}, {"matplotlib", "matplotlib.pyplot"}, {"seaborn", "seaborn"}, {"scikit-learn", "sklearn"},
}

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
	for _, slow := range slowImports {
		if t.plan.needsProcess() && t.options.GetTaskRef() != "" && names(own, slow[0]) {
			e.Preload = append(e.Preload, slow[1])
		}
	}
	if len(e.Requirements) == 0 {
		return nil
	}
	return e
}

func names(requirements []string, project string) bool {
	return slices.ContainsFunc(requirements, func(line string) bool {
		rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), project)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], " <>=!~[;"))
	})
}
