package store

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

const escape = '\x01'

// text is a caller's string in a text column. PostgreSQL refuses NUL and invalid UTF-8, and replacing
// them would merge keys that differ, so each such byte is stored as the escape byte and two hex digits.
type text string

func (t text) Value() (driver.Value, error) { return t.escaped(), nil }

func (t text) escaped() string {
	s := string(t)
	if utf8.ValidString(s) && !strings.ContainsAny(s, "\x00\x01") {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == escape || (r == utf8.RuneError && size == 1) {
			fmt.Fprintf(&out, "%c%02x", escape, s[0])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func (t *text) Scan(src any) error {
	s, ok := src.(string)
	if !ok {
		return fmt.Errorf("a text column holds a %T", src)
	}
	parts := strings.Split(s, string(escape))
	for i := 1; i < len(parts); i++ {
		part := parts[i]
		if raw, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(raw) == 1 {
			parts[i] = string(raw) + part[2:]
		} else {
			parts[i] = string(escape) + part
		}
	}
	*t = text(strings.Join(parts, ""))
	return nil
}

func texts(values []string) []any {
	out := make([]any, len(values))
	for i, value := range values {
		out[i] = text(value)
	}
	return out
}

// notNull keeps empty bytes from being stored as NULL.
func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}
