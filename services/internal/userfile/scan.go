package userfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

const chunkBytes = 256 << 10

// rowScanner finds where each row starts and ends, and leaves the grammar to encoding/json.
type rowScanner struct {
	name   string
	source *bufio.Reader
	each   func(Row) error
	ended  bool

	// text holds whole lines, and strict the same as standard JSON.
	text, strict []byte
	at, line     int
	rows         int
	// arrayLine is where the open array started, or zero.
	arrayLine int
	afterRow  bool
}

// refill adds lines to what is left of text. It at least doubles that, so a long row is scanned only a few times.
func (s *rowScanner) refill() error {
	left := s.text[s.at:]
	var more bytes.Buffer
	_, err := io.CopyN(&more, s.source, int64(max(chunkBytes, len(left))))
	if err == nil {
		var rest []byte
		rest, err = s.source.ReadBytes('\n')
		more.Write(rest)
	}
	if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
		return Errorf(s.name, 0, "can't be read: %v", err)
	}
	lines, err := clean(s.name, s.line+linesIn(left), more.Bytes())
	s.text, s.at = slices.Concat(left, lines), 0
	s.strict = maskNonFinite(s.text)
	return err
}

// scan passes on the whole rows in text.
func (s *rowScanner) scan() error {
	for s.skip(); s.at < len(s.text); s.skip() {
		next := s.text[s.at]
		switch {
		case next == '{':
			end := valueEnd(s.strict, s.at)
			if end == len(s.text) && !s.ended {
				return nil
			}
			if err := s.row(end); err != nil {
				return err
			}
		case next == ',' && s.afterRow:
			s.at++
		case next == '[' && s.arrayLine == 0:
			s.arrayLine = s.line
			s.at++
		case next == ']' && s.arrayLine != 0:
			s.arrayLine = 0
			s.at++
		default:
			found, _, _ := bytes.Cut(s.text[s.at:], []byte("\n"))
			return Errorf(s.name, s.line, "expected a JSON object, found %.40q", found)
		}
		s.afterRow = next == '{'
	}
	return nil
}

// skip passes white space, and the marks that joining files leaves between rows.
func (s *rowScanner) skip() {
	for {
		s.advance(skipSpace(s.text, s.at))
		switch rest := s.text[s.at:]; {
		case bytes.HasPrefix(rest, []byte(utf8BOM)):
			s.at += len(utf8BOM)
		case bytes.HasPrefix(rest, []byte("\x1a")):
			s.at++
		default:
			return
		}
	}
}

func (s *rowScanner) advance(to int) {
	s.line += linesIn(s.text[s.at:to])
	s.at = to
}

func (s *rowScanner) row(end int) error {
	row := Row{File: s.name, Line: s.line, Raw: s.text[s.at:end:end], strict: s.strict[s.at:end]}
	if !json.Valid(row.strict) {
		return syntaxError(row)
	}
	if s.rows++; s.rows > MaxRows {
		return row.Errorf("the file has more than the limit of %d rows; split it", MaxRows)
	}
	s.advance(end)
	return s.each(row)
}

// syntaxError names the line of the fault in a row laid out over several lines. A row that was
// meant to be one line and runs on into the next is at fault where it starts.
func syntaxError(row Row) error {
	err := json.Unmarshal(row.strict, &struct{}{})
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return row.Errorf("not valid JSON: %v", err)
	}
	first, _, _ := bytes.Cut(row.strict, []byte("\n"))
	at := max(int(syntax.Offset)-1, 0)
	if len(bytes.TrimSpace(first)) == 1 {
		return Errorf(row.File, row.Line+linesIn(row.strict[:at]), "not valid JSON: %v", err)
	}
	if at >= len(first) || strings.Contains(err.Error(), "unexpected end") {
		return row.Errorf("not valid JSON: the row is cut off, or a quote or bracket is not closed")
	}
	return row.Errorf("not valid JSON at byte %d of the row: %v", at+1, err)
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t') {
		at++
	}
	return at
}

// valueEnd returns the offset after the JSON value that starts at text[at], or len(text) if it never ends.
func valueEnd(text []byte, at int) int {
	for depth := 0; at < len(text); {
		switch text[at] {
		case '"':
			if at = stringEnd(text, at); depth == 0 {
				return at
			}
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return at
			}
			if depth--; depth == 0 {
				return at + 1
			}
		case ',', ' ', '\n', '\t':
			if depth == 0 {
				return at
			}
		}
		at++
	}
	return len(text)
}

func stringEnd(text []byte, at int) int {
	for at++; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"', '\n':
			return at + 1
		}
	}
	return len(text)
}

// maskNonFinite overwrites each bare NaN and Infinity with a zero of the same length. It copies
// the text only if there is one.
func maskNonFinite(text []byte) []byte {
	masked, copied := text, false
	for at := 0; at < len(text); at++ {
		var word string
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
			continue
		case 'N':
			word = "NaN"
		case 'I':
			word = "Infinity"
		default:
			continue
		}
		startsValue := at > 0 && strings.IndexByte("[:,- \t\n", text[at-1]) >= 0
		if startsValue && string(text[at:valueEnd(text[:min(len(text), at+len(word)+1)], at)]) == word {
			if !copied {
				masked, copied = bytes.Clone(text), true
			}
			copy(masked[at:at+len(word)], "0e000000")
		}
	}
	return masked
}
