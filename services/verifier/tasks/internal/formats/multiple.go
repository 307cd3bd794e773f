package formats

import (
	"strings"

	"github.com/assay/assay/services/internal/language"
)

// readMultiPLE reads a row of MultiPL-E. Its tests follow the completion in one file, and where a
// completion stops before the function's last brace, they begin with that.
func readMultiPLE(r *record) (*Draft, error) {
	id, starter, tests := r.has.id("name", "task_id"), r.text("prompt"), r.text("tests")
	if err := need(r.Row, "name", id, "language", r.namedLanguage(), "prompt", starter, "tests", tests); err != nil {
		return nil, err
	}
	if r.language.Name == language.Python {
		return nil, r.Errorf("MultiPL-E's tasks in Python are not read: use humaneval or mbpp")
	}
	d, base := newFunctionTask(r.language, id, starter, "")
	d.Format = "multipl-e"
	tests, base.ClosesCode = strings.CutPrefix(strings.TrimSpace(tests), "}")
	if r.language.Syntax.Whole(tests).OpenBraces() < 0 {
		// They end with the brace of the class, too.
		tests = strings.TrimSuffix(tests, "}")
	}
	if strings.Contains(starter, "import org.javatuples.") {
		base.Requirements = []string{"org.javatuples:javatuples:1.2"}
	}
	d.add("hidden", base).Body = otherTestFile(r.language, strings.TrimLeft(tests, "\n")+"\n")
	return d, nil
}
