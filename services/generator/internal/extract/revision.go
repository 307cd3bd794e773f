package extract

import (
	"slices"
	"strings"
)

// revised returns original with the reply's statements in the places of those that they replace. A
// reply often holds only the function that it changed. written is all of the reply's code, and own
// is the same without its demonstration.
func revised(original string, written, own []*statement) string {
	before := statements(logicalLines(strings.ReplaceAll(original, "\r\n", "\n"), false))
	// The reply's version of the module's own main block or variables is no demonstration.
	places := map[string]bool{}
	for _, s := range before {
		places[s.place()] = true
	}
	kept := map[*statement]bool{}
	for _, s := range own {
		kept[s] = true
	}
	pending := slices.DeleteFunc(slices.Clone(written), func(s *statement) bool {
		return !kept[s] && !places[s.place()] || s.isStub() && places[s.place()]
	})
	var module []*statement
	replaced := map[string]bool{}
	for _, s := range before {
		at := slices.IndexFunc(pending, func(next *statement) bool { return next.place() == s.place() })
		if at < 0 && !replaced[s.place()] {
			module = append(module, s)
		}
		for _, next := range pending[:at+1] {
			module, replaced[next.place()] = append(module, next), true
		}
		pending = pending[at+1:]
	}
	// What is new must be defined before a main block runs.
	end := len(module)
	if end > 0 && module[end-1].place() == mainBlock {
		end--
	}
	var text strings.Builder
	for _, s := range slices.Insert(module, end, pending...) {
		if s.defined() != "" && s.lines[0].text != "" {
			text.WriteString("\n\n")
		}
		text.WriteString(s.text())
	}
	return strings.TrimLeft(text.String(), "\n")
}

const mainBlock = "if __name__"

// place is equal for two statements if one is a version of the other.
func (s *statement) place() string {
	switch {
	case s.defined() != "":
		return s.defined()
	case s.head[0] == "if" && s.uses["__name__"]:
		return mainBlock
	case len(s.head) > 1 && isName(s.head[0]) && (s.head[1] == "=" || s.head[1] == ":"):
		return s.head[0]
	case s.head[0] == literal || s.head[0] == "assert" || s.head[0] == "print":
		return strings.TrimSpace(join(withTokens(s.lines)))
	}
	return strings.Join(s.head, " ")
}
