package leaks

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// plain is a text without what a leak can vary and stay a leak: spacing, quotes, escapes and trailing commas.
type plain struct {
	source string
	text   string
	// offsets holds, for each byte of text, the offset in source that it came from.
	offsets []int32
}

func newPlain(source string) plain {
	text, offsets := make([]byte, 0, len(source)), make([]int32, 0, len(source))
	for at := 0; at < len(source); {
		r, size := nextRune(source[at:])
		if !isIgnored(r) {
			if last := len(text) - 1; last >= 0 && text[last] == ',' && strings.ContainsRune(")]}", r) {
				text, offsets = text[:last], offsets[:last]
			}
			for text = utf8.AppendRune(text, r); len(offsets) < len(text); {
				offsets = append(offsets, int32(at))
			}
		}
		at += size
	}
	return plain{source: source, text: string(text), offsets: offsets}
}

func flatten(source string) string { return newPlain(source).text }

// nextRune reads one character, or the escape that stands for one.
func nextRune(text string) (rune, int) {
	if text[0] == '\\' {
		// A text that was quoted twice has doubled backslashes.
		escape := text[len(text)-len(strings.TrimLeft(text, `\`))-1:]
		if r, _, rest, err := strconv.UnquoteChar(escape, 0); err == nil {
			return r, len(text) - len(rest)
		}
		return '\\', len(text) - len(escape) + 1
	}
	return utf8.DecodeRuneInString(text)
}

func isIgnored(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`\\‘’“”", r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

// find returns the first place where a flattened fragment stands as words of its own, or -1.
func (p plain) find(fragment string) int {
	for from := 0; fragment != ""; from++ {
		at := strings.Index(p.text[from:], fragment)
		if at < 0 {
			break
		}
		from += at
		// A long fragment is itself enough, even where the spaces around it were squeezed out.
		if len(fragment) >= minValue || !p.joined(from) && !p.joined(from+len(fragment)) {
			return from
		}
	}
	return -1
}

// joined reports whether the bytes on either side of a place in text belong to one word of the source.
func (p plain) joined(at int) bool {
	isWord := func(c byte) bool { return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	return at > 0 && at < len(p.text) && isWord(p.text[at-1]) && isWord(p.text[at]) && p.offsets[at]-p.offsets[at-1] == 1
}

// place returns the source's line at a place in text, and the source's words for n bytes from there.
func (p plain) place(at, n int) (line int, excerpt string) {
	start, last := int(p.offsets[at]), int(p.offsets[at+n-1])
	_, size := nextRune(p.source[last:])
	return 1 + strings.Count(p.source[:start], "\n"), strings.ToValidUTF8(p.source[start:min(last+size, start+maxExcerpt)], "")
}
