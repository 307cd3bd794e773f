package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// jsonParser builds a value from encoding/json's tokens, since Unmarshal would let the last of
// two keys win and has no limit on depth that we can set.
type jsonParser struct {
	data     []byte
	tokens   *json.Decoder
	maxDepth int
}

func parseJSON(data []byte, maxDepth int) (any, *Refusal) {
	p := jsonParser{data: data, tokens: json.NewDecoder(bytes.NewReader(data)), maxDepth: maxDepth}
	p.tokens.UseNumber()
	value, refusal := p.value(0)
	if refusal != nil {
		return nil, refusal
	}
	if rest := p.ahead(" \t\n"); len(rest) > 0 {
		return nil, refuse(MalformedJSON, "malformed JSON on line %d: more follows the value", lineAt(data, len(data)-len(rest)))
	}
	if offset := loneSurrogate(data); offset >= 0 {
		return nil, refuse(InvalidUTF8, "invalid UTF-8 on line %d: %s is half of a surrogate pair", lineAt(data, offset), data[offset:offset+6])
	}
	return value, nil
}

func (p *jsonParser) value(depth int) (any, *Refusal) {
	token, refusal := p.next()
	if refusal != nil {
		return nil, refusal
	}
	switch token := token.(type) {
	case json.Number:
		value, finite := number(token.String())
		if !finite {
			return nil, refuse(NonFinite, "non-finite number on line %d: %.40s is beyond the range of a double", p.line(), token)
		}
		return value, nil
	case json.Delim:
		if depth == p.maxDepth {
			return nil, refuse(TooDeep, "nested too deep on line %d: the limit on depth is %d", p.line(), p.maxDepth)
		}
		if token == '[' {
			return p.array(depth + 1)
		}
		return p.object(depth + 1)
	}
	return token, nil
}

func (p *jsonParser) array(depth int) (any, *Refusal) {
	items := []any{}
	for p.tokens.More() {
		item, refusal := p.value(depth)
		if refusal != nil {
			return nil, refusal
		}
		items = append(items, item)
	}
	_, refusal := p.next()
	return items, refusal
}

func (p *jsonParser) object(depth int) (any, *Refusal) {
	members := map[string]any{}
	for p.tokens.More() {
		token, refusal := p.next()
		if refusal != nil {
			return nil, refusal
		}
		key, _ := token.(string)
		if _, seen := members[key]; seen {
			return nil, refuse(DuplicateKey, "duplicate key %.60q on line %d", key, p.line())
		}
		if members[key], refusal = p.value(depth); refusal != nil {
			return nil, refusal
		}
	}
	_, refusal := p.next()
	return members, refusal
}

func (p *jsonParser) next() (json.Token, *Refusal) {
	rest := p.ahead(" \t\n,:")
	token, err := p.tokens.Token()
	if err == nil {
		return token, nil
	}
	line := lineAt(p.data, len(p.data)-len(rest))
	// Python's json module writes these words, so they deserve a better reason than "malformed".
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(rest, []byte(word)) {
			return nil, refuse(NonFinite, "non-finite number on line %d: %s", line, word)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, refuse(MalformedJSON, "malformed JSON on line %d: the file ends before its value does", line)
	}
	return nil, refuse(MalformedJSON, "malformed JSON on line %d: %v", line, err)
}

// ahead returns the input that is still unread, less any leading bytes of skip.
func (p *jsonParser) ahead(skip string) []byte {
	return bytes.TrimLeft(p.data[p.tokens.InputOffset():], skip)
}

func (p *jsonParser) line() int {
	return lineAt(p.data, int(p.tokens.InputOffset()))
}

// number gives a decimal its one spelling. Integers keep every digit. JSON Schema counts 3.0 as
// an integer, so it is written as 3, or a verifier that indexes with it would crash.
func number(text string) (value json.Number, finite bool) {
	parsed, _ := strconv.ParseFloat(text, 64)
	switch {
	case math.IsInf(parsed, 0) || math.IsNaN(parsed):
		return "", false
	case parsed == math.Trunc(parsed) && math.Abs(parsed) < 1<<53:
		return json.Number(strconv.FormatInt(int64(parsed), 10)), true
	case !strings.ContainsAny(text, ".eE"):
		digits := strings.TrimLeft(text, "+-0")
		if parsed < 0 {
			digits = "-" + digits
		}
		return json.Number(digits), true
	}
	return json.Number(strconv.FormatFloat(parsed, 'g', -1, 64)), true
}

// loneSurrogate finds, in valid JSON, an escape that stands for no character. encoding/json would
// replace it silently. It returns -1 where there is none.
func loneSurrogate(data []byte) int {
	escaped := func(at int) rune {
		if !bytes.HasPrefix(data[at:], []byte(`\u`)) {
			return 0
		}
		code, _ := strconv.ParseUint(string(data[at+2:at+6]), 16, 16)
		return rune(code)
	}
	for at := 0; at < len(data); at++ {
		if data[at] != '\\' {
			continue
		}
		if first := escaped(at); utf16.IsSurrogate(first) {
			if utf16.DecodeRune(first, escaped(at+6)) == '\uFFFD' {
				return at
			}
			at += 6
		}
		at++
	}
	return -1
}
