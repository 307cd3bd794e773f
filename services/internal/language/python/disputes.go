package python

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// valueAsText is the function with which a test compares what has no literal: an object, a date, nan, or a long list.
//
//go:embed value_as_text.py
var valueAsText string

// RaisesTest writes a test that a call raises an exception of just this class. It goes by the name,
// since the class may be the code's own.
func RaisesTest(call, class string) string {
	return catching(call) + "\nassert raised == " + Quote(class)
}

func catching(call string) string {
	return fmt.Sprintf("try:\n    %s\nexcept Exception as error:\n    raised = type(error).__name__\nelse:\n    raised = None", call)
}

// IsWholeLiteral reports whether a value as a cell shows it is plain data with nothing left out.
func IsWholeLiteral(shown string) bool { return isLiteral(shown) && !strings.Contains(shown, "...") }

// TextTest writes a test that a call gives the value with this text. With an empty text the test fails, and
// its actual value is the text.
func TextTest(call, text string) string {
	return fmt.Sprintf("%s\n\nassert value_as_text(%s) == %s", valueAsText, call, Quote(text))
}

// TextIn returns the text in the actual value of a TextTest that failed, or nothing.
func TextIn(actual string) string {
	if actual == "" || StringLen(actual) != len(actual) {
		return ""
	}
	return Unquote(actual)
}

// Unbind takes away the aliases that Bind added to a module for the wanted names.
func Unbind(code string, wanted []string) string {
	at := strings.LastIndex(code, "\n\n")
	if at < 0 || at+2 == len(code) {
		return code
	}
	for line := range strings.Lines(code[at+2:]) {
		if name, own, _ := strings.Cut(strings.TrimSpace(line), " = "); !slices.Contains(wanted, name) || Name(own) != own {
			return code
		}
	}
	return code[:at]
}
