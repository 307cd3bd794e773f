package pyproject

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// settingsPattern matches the files that set up a test run, or that Python loads unasked.
var settingsPattern = regexp.MustCompile(`(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|tests?\.py|runtests\.py` +
	`|(site|user)customize(\.py|/.*)|[^/]*\.(pyc|ambr)|(tests|__snapshots__|[^/]*\.(egg|dist)-info)/.*)$|^(src/)?[^/]*\.pth$`)

// HoldsTests reports whether pytest collects tests from a file of this name.
func (p *Project) HoldsTests(name string) bool {
	patterns := strings.Fields(cmp.Or(p.pytest["python_files"], "test_*.py *_test.py"))
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		parts := strings.Split(name, "/")
		end := strings.Join(parts[max(0, len(parts)-1-strings.Count(pattern, "/")):], "/")
		matches, _ := path.Match(pattern, end)
		// Some projects have pytest look into every module.
		return matches && (pattern != "*.py" || strings.Contains(name, "test"))
	})
}

// SupportsTests returns a function that tells the tests' helpers, data and settings from the code.
func (p *Project) SupportsTests() func(name string) bool {
	// A folder named `test` or `testing` may be part of a library, as in Django and NumPy. It is not if tests lie in it.
	folders := map[string]bool{"test": true, "testing": true}
	for _, name := range p.paths {
		if folder := path.Dir(name); slices.Contains(testNames, path.Base(folder)) && p.HoldsTests(name) {
			folders[folder] = true
		}
	}
	for _, folder := range strings.Fields(p.pytest["testpaths"]) {
		if folder = path.Clean(folder); !p.has(folder+"/__init__.py") && (strings.Contains(folder, "test") || strings.Contains(folder, "spec")) {
			folders[folder] = true
		}
	}
	return func(name string) bool {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if folders[folder] {
				return true
			}
		}
		return settingsPattern.MatchString(name)
	}
}
