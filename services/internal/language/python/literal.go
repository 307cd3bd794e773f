// Package python reads and writes the little of Python's syntax that is needed where no cell can be
// asked: in an audit, in a client, and on every row of a data set. It never fails on prose, and it runs nothing.
package python

import (
	"strings"
)

// Kind tells literals apart.
type Kind uint8

// The kinds of [Value].
const (
	Int Kind = iota
	Float
	String
	// Constant is True, False, None, or any other value that is kept only as text.
	Constant
	List
	Tuple
	Set
	Dict
)

const maxDepth = 100

// Value is a literal.
type Value struct {
	Kind Kind
	// Text is the source of a scalar.
	Text string
	// Items holds a container's items; a dict's keys and values alternate.
	Items []Value
}

// IsContainer reports whether the value has items rather than text.
func (v Value) IsContainer() bool { return v.Kind >= List }

// String returns the value as a Python expression.
func (v Value) String() string {
	var b strings.Builder
	v.write(&b)
	return b.String()
}

func (v Value) write(b *strings.Builder) {
	switch {
	case !v.IsContainer():
		b.WriteString(v.Text)
		return
	case v.Kind == Set && len(v.Items) == 0:
		b.WriteString("set()")
		return
	}
	brackets := [...]string{List: "[]", Tuple: "()", Set: "{}", Dict: "{}"}[v.Kind]
	b.WriteByte(brackets[0])
	for i, item := range v.Items {
		if v.Kind == Dict && i%2 == 1 {
			b.WriteString(": ")
		} else if i > 0 {
			b.WriteString(", ")
		}
		item.write(b)
	}
	if v.Kind == Tuple && len(v.Items) == 1 {
		b.WriteByte(',')
	}
	b.WriteByte(brackets[1])
}

// Literal reads the literal that text starts with, and returns what follows it. It also takes
// JSON's spelling of the constants, which task statements often use.
func Literal(text string) (value Value, rest string, ok bool) {
	return literal(text, 0)
}

func literal(text string, depth int) (Value, string, bool) {
	text = TrimSpace(text)
	if text == "" || depth > maxDepth {
		return Value{}, text, false
	}
	switch c := text[0]; {
	case c == '[' || c == '(' || c == '{':
		return container(text, depth)
	case c == '-' || c == '+' || c == '.' || isDigit(c):
		return number(text)
	}
	if n := StringLen(text); n > 0 {
		return Value{Kind: String, Text: text[:n]}, text[n:], true
	}
	if rest, ok := strings.CutPrefix(text, "set()"); ok {
		return Value{Kind: Set}, rest, true
	}
	word := Name(text)
	constant := constantFor(word)
	return Value{Kind: Constant, Text: constant}, text[len(word):], constant != ""
}

func constantFor(word string) string {
	switch word {
	case "True", "true":
		return "True"
	case "False", "false":
		return "False"
	case "None", "null":
		return "None"
	case "NaN":
		return `float("nan")`
	case "Infinity":
		return `float("inf")`
	}
	return ""
}

func container(text string, depth int) (Value, string, bool) {
	value, closer := Value{Kind: List}, byte(']')
	switch text[0] {
	case '(':
		value.Kind, closer = Tuple, ')'
	case '{':
		value.Kind, closer = Dict, '}'
	}
	rest, comma := TrimSpace(text[1:]), false
	for rest != "" && rest[0] != closer {
		item, after, ok := literal(rest, depth+1)
		if after = TrimSpace(after); !ok || after == "" {
			return Value{}, text, false
		}
		value.Items = append(value.Items, item)
		if value.Kind == Dict && len(value.Items) == 1 && after[0] != ':' {
			value.Kind = Set
		}
		isKey := value.Kind == Dict && len(value.Items)%2 == 1
		switch {
		case isKey && after[0] == ':', !isKey && after[0] == ',':
			rest, comma = TrimSpace(after[1:]), true
		case !isKey && after[0] == closer:
			rest = after
		default:
			return Value{}, text, false
		}
	}
	if rest == "" || value.Kind == Dict && len(value.Items)%2 == 1 {
		return Value{}, text, false
	}
	if value.Kind == Tuple && len(value.Items) == 1 && !comma {
		value = value.Items[0]
	}
	return value, rest[1:], true
}

func number(text string) (Value, string, bool) {
	if rest, ok := strings.CutPrefix(text, "-Infinity"); ok {
		return Value{Kind: Constant, Text: `float("-inf")`}, rest, true
	}
	at := 0
	digits := func() bool {
		start := at
		for at < len(text) && (isDigit(text[at]) || at > start && text[at] == '_' && at+1 < len(text) && isDigit(text[at+1])) {
			at++
		}
		return at > start
	}
	take := func(set string) bool {
		if at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
			at++
			return true
		}
		return false
	}
	take("+-")
	start := at
	kind, ok := Int, digits()
	// A point with no digit after it ends a sentence, unless a bracket or a comma follows.
	if at+1 < len(text) && (isDigit(text[at+1]) || ok && strings.IndexByte(",)]", text[at+1]) >= 0) && take(".") {
		digits()
		kind, ok = Float, true
	}
	if mark := at; ok && take("eE") {
		if take("+-"); digits() {
			kind = Float
		} else {
			at = mark
		}
	}
	if ok && take("j") {
		kind = Constant
	}
	leadingZero := ok && kind == Int && text[start] == '0' && strings.Trim(text[start:at], "0") != ""
	return Value{Kind: kind, Text: text[:at]}, text[at:], ok && !leadingZero && Name(text[at:]) == ""
}

// TrimSpace drops leading blanks and line ends.
func TrimSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\n' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
