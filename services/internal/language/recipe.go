package language

// Limits allow for a runtime that is slower to start or to run than a native program.
type Limits struct {
	// TimeFactor multiplies a task's time, and StartSeconds is added to it.
	TimeFactor   float64 `yaml:"time_factor"`
	StartSeconds float64 `yaml:"start_seconds"`
	// ExtraMemoryMiB is what the runtime takes beside the code's own data.
	ExtraMemoryMiB int32 `yaml:"extra_memory_mib"`
}

// A Layer is a folder in /layers. It sees the layers before it, and no code of a candidate's.
type Layer struct {
	Name string
	// Script is a template of shell commands that fill the folder. If it comes out blank, there is no layer.
	Script string
	// UsesPackages gives it the suite's packages, and their manifests in /work.
	UsesPackages bool `yaml:"uses_packages"`
	// Packages are fetched into it instead.
	Packages []string
}

// A Recipe says how code is built and run. Each string is a template, with <% and %> around its actions.
type Recipe struct {
	// Source rewrites each of the code's source files, which is `.Text`.
	Source string
	// Files are further files for the build, by name.
	Files map[string]string
	// Build is commands that leave the program in `out`, which alone is kept. With none, the files themselves are run.
	Build []string
	// Input is piped to the first of them.
	Input     string
	Run       string
	Variables []string
}

// Tests says how tests in the language's own habits are run under the guards.
type Tests struct {
	Recipe `yaml:",inline"`
	// Frameworks are tried on each file of tests, in order.
	Frameworks []Framework
	// Together builds each file of tests with the others, which may hold its helpers.
	Together bool
	// Rewrites change the tests' text, outside its comments and literals.
	Rewrites []Rewrite
	// Forbidden is what code may not do beside tests.
	Forbidden []Rule
	// Example is an assertion as a prompt asks for one, with NAME for the function.
	Example string
	// Statement makes a file of tests of one assertion, which is `.Text`.
	Statement string
}

// A Framework is one way of writing tests.
type Framework struct {
	Name string
	// Detect tells a file of its tests.
	Detect Pattern
	// Packages are fetched for it.
	Packages []string
	// Named matches the start of each test, up to its body's brace if it is wrapped. Its first group is the test's name.
	Named Pattern
	// Rename and Body are templates that replace that name and that body.
	Rename, Body string
	// Apart runs each named test in a process of its own.
	Apart bool
	// Excuses matches tests that ask for some of their number not to report.
	Excuses Pattern
	// Assertion matches a statement that is a test by itself, and Check is the template that makes it report.
	// Such statements stand in what Named matches or, without that, at the top of the file or of its functions.
	Assertion Pattern
	Check     string
	// Inside puts the tests in the class of the code's entry point.
	Inside bool
}

// A Rewrite replaces each match, as regexp.Expand does.
type Rewrite struct {
	Match Pattern
	With  string
}

// A Rule rejects code that matches, outside comments and literals. If the match has a group, that is a
// name, and the rule holds only if the tests use it and it is not the entry point.
type Rule struct {
	Match   Pattern
	Because string
	// NeedsEntryPoint drops the rule where the tests do not say which function is under test.
	NeedsEntryPoint bool `yaml:"needs_entry_point"`
}
