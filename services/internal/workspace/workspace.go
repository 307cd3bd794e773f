// Package workspace lays a task out as files, for a coder that reads files: the tool loop or an
// external command. It is built from the task's public view, so it can hold nothing private.
package workspace

import (
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/language"
)

// The files that a workspace may hold. The last three are for an external command only.
const (
	Spec         = "spec.md"
	Starter      = "starter.py"
	VisibleTests = "visible_tests.py"
	Prompt       = "PROMPT.md"
	Solution     = "solution.py"
	Findings     = "findings.json"
)

// Names lists every file that a workspace may hold.
func Names() []string {
	names := []string{Spec, Prompt, Findings}
	for _, name := range language.Names() {
		names = append(names, In(name, Starter), In(name, VisibleTests), In(name, Solution))
	}
	return names
}

// In gives the name of a source file the ending of a language.
func In(name, file string) string {
	if described, err := language.Named(name); err == nil {
		return strings.TrimSuffix(file, ".py") + described.Endings[0]
	}
	return file
}

// Files returns the text of each part that task has, by file name.
func Files(task *corev1.Task) map[string]string {
	files := map[string]string{}
	for name, text := range map[string]string{
		Spec:                                 task.GetSpec(),
		In(task.GetLanguage(), Starter):      task.GetStarter(),
		In(task.GetLanguage(), VisibleTests): strings.Join(task.GetVisibleTests(), "\n"),
	} {
		if text != "" {
			files[name] = strings.TrimRight(text, "\n") + "\n"
		}
	}
	return files
}
