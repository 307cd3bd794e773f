// Package swebench reads SWE-bench's rows, and holds what is peculiar to its repositories.
package swebench

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/userfile"
)

// requirements are the versions that a repository's old commits need, and that their own files don't ask for.
var requirements = map[string][]string{
	"sympy/sympy":   {"mpmath==1.3.0"},
	"pallets/flask": {"werkzeug<3", "click<8.2", "pytest<8"},
}

const (
	// django has a runner of its own, which takes modules.
	django        = "django/django"
	djangoCommand = "python tests/runtests.py --settings=test_sqlite --parallel=1"

	// An image has the built project in /testbed. The files that the patches change are in the working folder already.
	imageSetup = `cp -Rn /testbed/. . ; export PATH="/opt/miniconda3/envs/testbed/bin:$PATH" PYTHONPATH="$PYTHONPATH:$PWD:$PWD/src:$PWD/lib"; `
)

var (
	repoPattern   = regexp.MustCompile(`^[\w-][\w.-]*/[\w-][\w.-]*$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	// unittestName matches how unittest prints a test: "test_a (module.Class)", and from Python 3.11 with the method's name again.
	unittestName = regexp.MustCompile(`^(\w+) \(([\w.]+)\)$`)
	plainPath    = regexp.MustCompile(`^\w[\w./-]*\.py$`)
)

// testList is a list of tests, which the published rows hold as JSON in a string.
type testList []string

func (l *testList) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	return json.Unmarshal(raw, (*[]string)(l))
}

// Read returns a row's instance, with the settings for its published image or for a clone.
func Read(row userfile.Row, forImage bool) (*verifierv1.SweBenchInstance, error) {
	var fields struct {
		InstanceID string   `json:"instance_id"`
		Repo       string   `json:"repo"`
		BaseCommit string   `json:"base_commit"`
		Patch      string   `json:"patch"`
		TestPatch  string   `json:"test_patch"`
		FailToPass testList `json:"FAIL_TO_PASS"`
		PassToPass testList `json:"PASS_TO_PASS"`
	}
	switch err := row.Decode(&fields); {
	case err != nil:
		return nil, err
	case fields.InstanceID == "" || fields.Patch == "" || len(fields.FailToPass) == 0:
		return nil, row.Errorf("a row of SWE-bench needs instance_id, patch and FAIL_TO_PASS")
	case !repoPattern.MatchString(fields.Repo) || !commitPattern.MatchString(fields.BaseCommit):
		return nil, row.Errorf("repo must be OWNER/NAME, and base_commit a commit's hash")
	}
	instance := &verifierv1.SweBenchInstance{
		InstanceId: fields.InstanceID, Repo: fields.Repo, BaseCommit: fields.BaseCommit, Patch: fields.Patch, TestPatch: fields.TestPatch,
		FailToPass: renamed(fields.FailToPass), PassToPass: renamed(fields.PassToPass), Settings: &corev1.ProjectSettings{},
	}
	if forImage || fields.Repo == django {
		instance.Settings.Command = command(instance)
	}
	if forImage {
		instance.Settings.Command = imageSetup + instance.GetSettings().GetCommand()
		instance.Settings.Image = "swebench/sweb.eval.x86_64." + strings.ToLower(strings.ReplaceAll(fields.InstanceID, "__", "_1776_")) + ":latest"
	} else {
		instance.Settings.Requirements = requirements[fields.Repo]
	}
	return instance, nil
}

func renamed(tests []string) []string {
	for i, test := range tests {
		if match := unittestName.FindStringSubmatch(test); match != nil {
			tests[i] = strings.TrimSuffix(match[2], "."+match[1]) + "::" + match[1]
		}
	}
	return tests
}

// command runs the files that an instance's test patch touches.
func command(instance *verifierv1.SweBenchInstance) string {
	words := []string{"python -m pytest"}
	if instance.GetRepo() == django {
		words = []string{djangoCommand}
	}
	for _, name := range patch.Paths([]byte(instance.GetTestPatch())) {
		switch {
		case !plainPath.MatchString(name):
		case instance.GetRepo() == django:
			words = append(words, strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "tests/"), ".py"), "/", "."))
		case strings.Contains(path.Base(name), "test"):
			words = append(words, name)
		}
	}
	return strings.Join(words, " ")
}
