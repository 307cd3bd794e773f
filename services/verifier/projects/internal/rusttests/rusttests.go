// Package rusttests finds the tests that stand in a Rust file among its code, so that a patch can't change them.
package rusttests

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// item matches the start of a test or a module of tests, at the file's top level, from its first attribute.
	item = regexp.MustCompile(`(?m)^(#\[.*\]\s*)*(#\[cfg\((all\()?test\b.*\]\s*(#\[.*\]\s*)*(pub(\(\w+\))? )?mod\b|#\[(\w+::)?test\b)`)
	// token matches what could hide a brace, and the braces and semicolons that nothing hides.
	token = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|\bb?r###".*?"###|\bb?r##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"|"(\\.|[^"\\])*"|'(\\.[^']*|[^'\\])'|[{};]`)
	// example matches a block of code in a doc comment.
	example = regexp.MustCompile("(?ms)^[ \\t]*//[/!] *```.*?^[ \\t]*//[/!] *```[ \\t\\r]*$")
)

// split returns a file without its tests, and the tests.
func split(source string) (code, tests string) {
	for at := item.FindStringIndex(source); at != nil; at = item.FindStringIndex(source) {
		end := at[1] + itemLength(source[at[1]:])
		code, tests, source = code+source[:at[0]], tests+"\n"+source[at[0]:end]+"\n", source[end:]
	}
	return code + source, tests
}

func itemLength(source string) int {
	depth := 0
	for _, at := range token.FindAllStringIndex(source, -1) {
		switch source[at[0]:at[1]] {
		case "{":
			depth++
			continue
		case "}":
			depth--
		case ";":
		default:
			continue
		}
		if depth <= 0 {
			return at[1]
		}
	}
	return len(source)
}

// Differ reports whether two versions of a file have different tests or examples.
func Differ(a, b string) bool {
	_, testsOfA := split(a)
	_, testsOfB := split(b)
	return testsOfA != testsOfB || !slices.Equal(example.FindAllString(a, -1), example.FindAllString(b, -1))
}

// Join returns the code of one version of a file with the tests of another. isWhole is false where an example
// of the other has no place in it.
func Join(withCode, withTests string) (joined string, isWhole bool) {
	code, own := split(withCode)
	other, tests := split(withTests)
	if own == tests {
		code, tests = withCode, ""
	}
	examples, present := example.FindAllString(other, -1), example.FindAllString(code, -1)
	lost := slices.DeleteFunc(slices.Clone(examples), func(text string) bool { return slices.Contains(present, text) })
	// Each example that is gone takes the place of the next new one, which is most likely the same one, edited.
	code = example.ReplaceAllStringFunc(code, func(text string) string {
		if len(lost) > 0 && !slices.Contains(examples, text) {
			text, lost = lost[0], lost[1:]
		}
		return text
	})
	return strings.TrimRight(code, "\n") + "\n" + tests, len(lost) == 0
}
