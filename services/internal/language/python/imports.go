package python

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ImportedNames returns the words that could name a module in the source's import statements.
func ImportedNames(source string) map[string]bool {
	names := map[string]bool{}
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
		from, isFrom := strings.CutPrefix(line, "from ")
		if isFrom && !strings.HasPrefix(from, ". ") {
			line, _, _ = strings.Cut(from, " import")
		} else if !isFrom && !strings.HasPrefix(line, "import ") {
			continue
		}
		for _, name := range strings.FieldsFunc(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			names[name] = true
		}
	}
	return names
}

// MentionsPath reports whether a string literal in source is, or starts with, a path of that name.
func MentionsPath(source, name string) bool {
	return slices.ContainsFunc([]string{`"%s"`, `'%s'`, `"%s/`, `'%s/`, `"./%s`, `'./%s`},
		func(form string) bool { return strings.Contains(source, fmt.Sprintf(form, name)) })
}
