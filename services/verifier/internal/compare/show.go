package compare

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The bounds of assay_cell/runners/results.py, so that a value reads the same wherever it was compared.
const (
	shownLevels = 4
	shownItems  = 40
	shownValues = 2000
	shownText   = 600
	shownDigits = 200
	shownBits   = 10_000
)

// Show is Python's repr(), with the middle of what is long left out.
func Show(value Value) string {
	left := shower(shownValues)
	return left.show(value, shownLevels)
}

// A shower counts the values that it may still show.
type shower int

func (left *shower) show(value Value, levels int) string {
	if *left--; *left < 0 {
		return "..."
	}
	switch v := value.(type) {
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case int64:
		return strconv.FormatInt(v, 10)
	case *big.Int:
		if v.BitLen() > shownBits {
			return fmt.Sprintf("<an integer of %d bits>", v.BitLen())
		}
		return elide(v.String(), shownDigits)
	case float64:
		return showFloat(v)
	case string:
		return elide(quote(v), shownText)
	case List:
		return "[" + left.items(v, 1, false, levels) + "]"
	case Tuple:
		if len(v) == 1 && levels > 0 {
			return "(" + left.items(v, 1, false, levels) + ",)"
		}
		return "(" + left.items(v, 1, false, levels) + ")"
	case Dict:
		return "{" + left.items(v, 2, true, levels) + "}"
	case Set:
		if len(v) == 0 {
			return "set()"
		}
		return "{" + left.items(v, 1, true, levels) + "}"
	case FrozenSet:
		if len(v) == 0 {
			return "frozenset()"
		}
		return "frozenset({" + left.items(v, 1, true, levels) + "})"
	}
	return "None"
}

// items shows the entries of a collection, each of which is width values.
func (left *shower) items(values []Value, width int, sorts bool, levels int) string {
	if len(values) > 0 && levels == 0 {
		return "..."
	}
	entries := slices.Collect(slices.Chunk(values, width))
	if sorts {
		slices.SortStableFunc(entries, func(a, b []Value) int { return order(a[0], b[0]) })
	}
	var texts []string
	for _, entry := range entries[:min(len(entries), shownItems)] {
		text := left.show(entry[0], levels-1)
		if width == 2 {
			text += ": " + left.show(entry[1], levels-1)
		}
		texts = append(texts, text)
	}
	if len(entries) > shownItems {
		texts = append(texts, "...")
	}
	return strings.Join(texts, ", ")
}

// order sorts numbers, strings and tuples among their own kind.
func order(a, b Value) int {
	switch a := a.(type) {
	case string:
		b, _ := b.(string)
		return cmp.Compare(a, b)
	case Tuple:
		b, _ := b.(Tuple)
		return slices.CompareFunc(a, b, order)
	}
	x, _ := Float(a)
	y, _ := Float(b)
	return cmp.Compare(x, y)
}

func elide(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	runes, head := []rune(text), (most-3)/2
	return string(runes[:head]) + "..." + string(runes[len(runes)-(most-3-head):])
}

func showFloat(number float64) string {
	size := math.Abs(number)
	if math.IsNaN(number) || size >= 1e16 || (size < 1e-4 && size > 0) {
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(number, 'e', -1, 64)), "+")
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// quote is Python's repr() of a string.
func quote(text string) string {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	quoted := append(make([]byte, 0, len(text)+2), byte(mark))
	for text != "" {
		r, size := nextRune(text)
		switch at := strings.IndexRune("\t\n\r", r); {
		case r == mark || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case at >= 0:
			quoted = append(quoted, '\\', "tnr"[at])
		case unicode.IsPrint(r):
			quoted = utf8.AppendRune(quoted, r)
		case r <= 0xff:
			quoted = fmt.Appendf(quoted, `\x%02x`, r)
		case r <= 0xffff:
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = fmt.Appendf(quoted, `\U%08x`, r)
		}
		text = text[size:]
	}
	return string(append(quoted, byte(mark)))
}

// nextRune also reads a lone surrogate, which Go's UTF-8 has no room for.
func nextRune(text string) (rune, int) {
	if len(text) >= 3 && text[0] == 0xed && text[1] >= 0xa0 {
		return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(text)
}
