package python

import "regexp"

var definesTest = regexp.MustCompile(`(?m)^\s*(?:async\s+)?def\s+test`)

// AsTestFile returns a module in which pytest finds a test. One that only has statements gets an
// empty test, which then passes exactly where they do.
func AsTestFile(source string) string {
	if definesTest.MatchString(source) {
		return source
	}
	return source + "\n\n\ndef test_statements():\n    pass"
}
