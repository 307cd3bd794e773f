package formats

import (
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
)

// packHarness is what HumanEvalPack's own harness gives each language: imports ahead of the code, and packages.
var packHarness = map[string]struct {
	prelude  string
	packages []string
}{
	"cpp": {prelude: "#include <stdlib.h>\n#include <algorithm>\n#include <math.h>\n#include <stdio.h>\n#include <vector>\n#include <string>\n" +
		"#include <climits>\n#include <cstring>\n#include <iostream>\n#include <map>\n#include <assert.h>\nusing namespace std;\n"},
	"go": {
		prelude:  `import ("bytes"; "crypto/md5"; "fmt"; "math"; "math/rand"; "regexp"; "sort"; "strconv"; "strings"; "time")` + "\n",
		packages: []string{"github.com/stretchr/testify@v1.9.0"},
	},
	"rust": {packages: []string{"md5@0.7.0", "rand@0.4.6", "regex@1.10.6"}},
}

// readPack reads a row of HumanEvalPack or HumanEval-X, or any like HumanEval's in another language.
func readPack(r *record) (*Draft, error) {
	id, starter, tests := r.has.id("task_id"), r.text("prompt"), r.text("test")
	if err := need(r.Row, "task_id", id, "prompt", starter, "test", tests); err != nil {
		return nil, err
	}
	if r.language.Name == language.Python {
		return readHumanEval(r)
	}
	d, base := newFunctionTask(r.language, id, starter, r.text("entry_point"))
	d.Format = "humanevalpack"
	solution := r.text("canonical_solution")
	if solution != "" {
		d.Reference = starter + solution
	}
	if harness := packHarness[r.language.Name]; r.has["declaration"] != nil {
		base.Requirements = harness.packages
		if r.language.Syntax.ImportsMayRepeat && harness.prelude != "" {
			// The starter's own come with the code. One prelude for all tasks is precompiled once.
			base.Prelude = ""
		}
		base.Prelude += harness.prelude
	}
	if strings.Contains(solution, "require('js-md5')") {
		base.Requirements = []string{"js-md5@0.8.3"}
	}
	file := func(tests string) *verifierv1.Suite_Files {
		return otherTestFile(r.language, r.text("test_setup")+withOwnHelpers(r.language, d.Task, tests))
	}
	if examples := r.text("example_test"); r.language.Syntax.Whole(examples).Uses(d.Task.GetEntryPoint()) {
		d.Task.VisibleTests = []string{strings.TrimSpace(examples)}
		d.add("examples", base).Body = file(examples)
	}
	d.add("hidden", base).Body = file(tests)
	return d, nil
}
