package compare

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/blake2b"
)

// DigestBytes is the size of a digest.
const DigestBytes = 8

// Equal is Python's == between two values that share no object, so NaN equals nothing.
func Equal(a, b Value) bool {
	var c canon
	return c.text(a) == c.text(b) && !c.metNaN
}

// Digest is the same for equal values, and the same as assay_cell/runners/digest.py gives.
func Digest(value Value) []byte {
	// The only errors are for a size or a key that is too long.
	hash, _ := blake2b.New(DigestBytes, nil)
	hash.Write([]byte(new(canon).text(value)))
	return hash.Sum(nil)
}

// IsTrue is Python's bool().
func IsTrue(value Value) bool {
	if items, ok := itemsOf(value); ok {
		return len(items) > 0
	}
	return value != nil && value != false && value != int64(0) && value != 0.0 && value != ""
}

func itemsOf(value Value) ([]Value, bool) {
	switch v := value.(type) {
	case List:
		return v, true
	case Tuple:
		return v, true
	case Dict:
		return v, true
	case Set:
		return v, true
	case FrozenSet:
		return v, true
	}
	return nil, false
}

// Float is Python's float() of a number. It is false for any other value, and for a large integer.
func Float(value Value) (float64, bool) {
	switch v := value.(type) {
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	case int64:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

// A canon spells values so that equal ones, and only those, read the same.
type canon struct{ metNaN bool }

func (c *canon) text(value Value) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 16)
	case *big.Int:
		return v.Text(16)
	case bool, float64:
		number, _ := Float(v)
		return c.number(number)
	case string:
		return quote(v)
	case List:
		return "list[" + strings.Join(c.each(v), ",") + "]"
	case Tuple:
		return "tuple[" + strings.Join(c.each(v), ",") + "]"
	case Dict:
		var entries []string
		for pair := range slices.Chunk(c.each(v), 2) {
			entries = append(entries, strings.Join(pair, ":"))
		}
		return "{" + inOrder(entries) + "}"
	case Set:
		return "set{" + inOrder(c.each(v)) + "}"
	case FrozenSet:
		return c.text(Set(v))
	}
	return "None"
}

func (c *canon) each(values []Value) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = c.text(value)
	}
	return texts
}

func inOrder(texts []string) string {
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

// number spells a float as the exact ratio that it is, and so a whole one as an integer.
func (c *canon) number(number float64) string {
	ratio := new(big.Rat).SetFloat64(number)
	switch {
	case ratio == nil:
		c.metNaN = c.metNaN || math.IsNaN(number)
		return showFloat(number)
	case ratio.IsInt():
		return ratio.Num().Text(16)
	}
	return ratio.Num().Text(16) + "/" + ratio.Denom().Text(16)
}
