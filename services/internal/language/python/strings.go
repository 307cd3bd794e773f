package python

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Name returns the identifier that text starts with, or "".
func Name(text string) string {
	for at, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (at == 0 || !unicode.IsDigit(r)) {
			return text[:at]
		}
	}
	return text
}

// splitQuote parts a string literal's prefix and opening quote from what follows.
func splitQuote(text string) (prefix, quote, rest string) {
	at := 0
	for at < min(2, len(text)) && strings.IndexByte("rRbBuUfF", text[at]) >= 0 {
		at++
	}
	for _, quote := range [...]string{`"""`, `'''`, `"`, `'`} {
		if rest, ok := strings.CutPrefix(text[at:], quote); ok {
			return text[:at], quote, rest
		}
	}
	return "", "", text
}

// StringLen returns the length of the string literal that text starts with, or 0.
func StringLen(text string) int {
	_, quote, rest := splitQuote(text)
	for at := 0; quote != "" && at < len(rest); at++ {
		switch {
		case rest[at] == '\\':
			at++
		case rest[at] == '\n' && len(quote) == 1:
			return 0
		case rest[at] == quote[0] && strings.HasPrefix(rest[at:], quote):
			return len(text) - len(rest) + at + len(quote)
		}
	}
	return 0
}

// Body returns what stands between the quotes of a string literal, and whether it is raw.
func Body(literal string) (body string, raw bool) {
	prefix, quote, rest := splitQuote(literal)
	return strings.TrimSuffix(rest, quote), strings.ContainsAny(prefix, "rR")
}

// Unquote returns the text that a string literal stands for. An escape that it doesn't know stays as written.
func Unquote(literal string) string {
	body, raw := Body(literal)
	if raw || !strings.Contains(body, `\`) {
		return body
	}
	var b strings.Builder
	for body != "" {
		quote := byte(0)
		if strings.HasPrefix(body, `\"`) || strings.HasPrefix(body, `\'`) {
			quote = body[1]
		}
		r, _, rest, err := strconv.UnquoteChar(body, quote)
		if err != nil {
			r, rest = rune(body[0]), body[1:]
		}
		b.WriteRune(r)
		body = rest
	}
	return b.String()
}

// Quote writes text as a literal that Python and JSON read alike.
func Quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < ' ' || r == utf8.RuneError:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
