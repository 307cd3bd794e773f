package polyglot

import (
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
)

// Outline says what a source defines and calls, from its text alone. Only a build can tell whether it is valid.
func Outline(described *language.Language, source string) *verifierv1.Outline {
	syntax, outline := described.Syntax, &verifierv1.Outline{}
	whole := syntax.Whole(source)
	if whole.OpenBraces() != 0 {
		outline.SyntaxError, outline.ErrorLine = "its braces do not match", int32(strings.Count(source, "\n")+1)
	}
	var definitions []language.Span
	for _, statement := range syntax.Statements(whole) {
		if members := syntax.Members(statement); members != nil {
			definitions = append(definitions, members...)
		} else {
			definitions = append(definitions, statement)
		}
	}
	definitions = slices.DeleteFunc(definitions, func(s language.Span) bool { return syntax.Name(s) == "" || syntax.Demonstration.In(s.Masked) })
	defined := map[string]bool{}
	for _, definition := range definitions[:min(len(definitions), mostDefinitions)] {
		name := syntax.Name(definition)
		usesIt := func(other language.Span) bool {
			return other.From != definition.From && strings.Contains(other.Masked, name) && other.Uses(name)
		}
		defined[name] = true
		outline.Definitions = append(outline.Definitions, &verifierv1.Definition{Name: name, IsUsed: slices.ContainsFunc(definitions, usesIt)})
	}
	for _, name := range syntax.Calls(source) {
		if !defined[name] && !slices.Contains(neverTheCodes, name) {
			outline.Calls = append(outline.Calls, &verifierv1.FreeCall{Name: name})
		}
	}
	return outline
}

const mostDefinitions = 500

// neverTheCodes are the names before a bracket that tests use, and no code under test defines.
var neverTheCodes = strings.Fields(`assert if for while switch return catch sizeof func function fn require test it describe main
	len abs fabs strcmp strlen memcmp make append string int int64 float64 float double long rune byte Some Ok Err isNaN`)
