package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// IsTemplate reports whether a model copied the prompt's `f(...) == ...` instead of filling it in.
func IsTemplate(test string) bool {
	return strings.Contains(test, "(...)") || strings.Contains(test, "== ...")
}

// SameTest reports whether two tests differ at most in their quotes.
func SameTest(a, b string) bool {
	return strings.ReplaceAll(a, `"`, "'") == strings.ReplaceAll(b, `"`, "'")
}

// SameCode reports whether two modules differ at most in blank lines, comment lines and trailing spaces.
func SameCode(a, b string) bool { return slices.Equal(codeLines(a), codeLines(b)) }

func codeLines(code string) []string {
	var lines []string
	for line := range strings.Lines(code) {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
	}
	return lines
}

// CallWith writes the call of a function with a tuple of arguments.
func CallWith(name, tuple string) string {
	return name + "(" + strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(tuple, "("), ")"), ",") + ")"
}

// RaisesAnyTest writes a test that a call raises anything, as the first rules did.
func RaisesAnyTest(call string) string {
	return fmt.Sprintf("try:\n    %s\nexcept Exception:\n    raised = True\nelse:\n    raised = False\nassert raised", call)
}

// EqualsTest writes a test that a call gives the value with this repr, or nothing if that is not plain data.
func EqualsTest(call, repr string) string {
	if !isLiteral(repr) {
		return ""
	}
	return fmt.Sprintf("assert %s == %s", call, repr)
}

// isLiteral reports whether a repr is plain data, which Python reads back as the same value. The
// candidate had a say in it, and it is offered to the user as a test.
func isLiteral(repr string) bool {
	var bare strings.Builder
	var quote rune
	escaped := false
	for _, r := range repr {
		switch {
		case escaped:
			escaped = false
		case quote != 0:
			if escaped = r == '\\'; r == quote {
				quote = 0
			}
		case r == '"' || r == '\'':
			quote = r
		default:
			bare.WriteRune(r)
		}
	}
	rest := strings.NewReplacer("True", "", "False", "", "None", "", "frozenset", "", "set", "", "...", "?").Replace(bare.String())
	return repr != "" && quote == 0 && !strings.ContainsAny(repr, "\n…") && strings.Trim(rest, "0123456789+-.ejb ,:()[]{}") == ""
}

// RenameCalls changes the calls of one name in source, but not methods of that name or text in strings.
func RenameCalls(source, from, to string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\' && i+1 < len(source):
			out.WriteByte(c)
			i++
		case c == quote || c == '\n':
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.HasPrefix(source[i:], from+"(") && (i == 0 || !continuesName(source[i-1])):
			out.WriteString(to)
			i += len(from)
		}
		out.WriteByte(source[i])
	}
	return out.String()
}

func continuesName(c byte) bool {
	return c == '.' || c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// IsTestsMistake reports whether an exception is the test's fault: it uses a name or a module
// that the code never mentions, or its call does not fit the function's signature.
func IsTestsMistake(message, code string) bool {
	if parts := strings.Split(message, "'"); len(parts) > 2 && regexp.MustCompile(`^(Name|Import|ModuleNotFound)Error`).MatchString(message) {
		return !regexp.MustCompile(`\b` + regexp.QuoteMeta(parts[1]) + `\b`).MatchString(code)
	}
	return strings.HasPrefix(message, "TypeError") && (strings.Contains(message, "positional argument") || strings.Contains(message, "keyword argument"))
}
