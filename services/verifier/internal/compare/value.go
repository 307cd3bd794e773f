// Package compare holds answers against expected ones outside any cell, as Python would.
package compare

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// A Value is nil, a bool, an int64, a *big.Int, a float64, a string, or one of the collections below.
// A string is UTF-8 in which lone surrogates may stand.
type Value = any

// The collections. A Dict holds each key and its value in turn.
type (
	List      []Value
	Tuple     []Value
	Dict      []Value
	Set       []Value
	FrozenSet []Value
)

const (
	// MostDecodedBytes bounds what Decode reads, since a value can take 40 times its encoded size.
	MostDecodedBytes = 1 << 20
	mostDepth        = 100
	digitBits        = 15
)

// Decode reads the closed encoding: version 2 of Python's marshal format, with only the exact
// classes that a Value stands for. It has no references, and nothing that could run.
func Decode(data []byte) (Value, bool) {
	if len(data) > MostDecodedBytes {
		return nil, false
	}
	r := reader{rest: data, builds: true}
	value := r.value(0)
	return value, r.isDone()
}

// IsValue reports whether data of any size is in the closed encoding.
func IsValue(data []byte) bool {
	r := reader{rest: data}
	r.value(0)
	return r.isDone()
}

type reader struct {
	rest []byte
	// builds is false where the data is only checked.
	builds, failed bool
}

func (r *reader) isDone() bool { return !r.failed && len(r.rest) == 0 }

// take returns zeros once the data has run out, enough for any number.
func (r *reader) take(size int) []byte {
	if r.failed || size < 0 || size > len(r.rest) {
		r.failed = true
		return make([]byte, 8)
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *reader) int() int { return int(int32(binary.LittleEndian.Uint32(r.take(4)))) }

func (r *reader) value(depth int) Value {
	switch tag := r.take(1)[0]; tag {
	case 'N':
	case 'T', 'F':
		return tag == 'T'
	case 'i':
		if number := r.int(); r.builds {
			return int64(number)
		}
	case 'l':
		count := r.int()
		if digits := r.take(2 * max(count, -count)); r.builds {
			return long(digits, count < 0)
		}
	case 'g':
		if bits := r.take(8); r.builds {
			return math.Float64frombits(binary.LittleEndian.Uint64(bits))
		}
	case 'u':
		if text := r.take(r.int()); r.builds {
			return string(text)
		}
	case '[', '(', '<', '>', '{':
		if items := r.items(tag, depth+1); r.builds {
			return collection(tag, items)
		}
	default:
		r.failed = true
	}
	return nil
}

func (r *reader) items(tag byte, depth int) (items []Value) {
	count := math.MaxInt
	if tag != '{' {
		count = r.int()
	}
	r.failed = r.failed || count < 0 || depth > mostDepth
	for i := 0; i < count && !r.failed; i++ {
		if tag == '{' && i%2 == 0 && len(r.rest) > 0 && r.rest[0] == '0' {
			r.take(1)
			break
		}
		if item := r.value(depth); r.builds {
			items = append(items, item)
		}
	}
	return items
}

func collection(tag byte, items []Value) Value {
	switch tag {
	case '[':
		return List(items)
	case '(':
		return Tuple(items)
	case '<':
		return Set(items)
	case '>':
		return FrozenSet(items)
	}
	return Dict(items)
}

// long reads an integer's digits, the least first, in linear time.
func long(digits []byte, isNegative bool) Value {
	var packed []byte
	held, bits := 0, 0
	for pair := range slices.Chunk(digits, 2) {
		held, bits = held|int(binary.LittleEndian.Uint16(pair)&(1<<digitBits-1))<<bits, bits+digitBits
		for ; bits >= 8; held, bits = held>>8, bits-8 {
			packed = append(packed, byte(held))
		}
	}
	packed = append(packed, byte(held))
	slices.Reverse(packed)
	number := new(big.Int).SetBytes(packed)
	if isNegative {
		number.Neg(number)
	}
	if number.IsInt64() {
		return number.Int64()
	}
	return number
}
