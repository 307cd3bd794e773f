package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// rowScanner finds where each row starts and ends, and leaves the grammar to encoding/json.
type rowScanner struct {
	name         string
	text, strict []byte
	at, line     int
}

func (s *rowScanner) rows() ([]Row, error) {
	var rows []Row
	arrayLine := 0
	for s.skip(); s.at < len(s.text); s.skip() {
		switch next := s.text[s.at]; {
		case next == '{':
			row, err := s.row()
			if err != nil {
				return nil, err
			}
			if rows = append(rows, row); len(rows) > MaxRows {
				return nil, row.Errorf("the file has more than the limit of %d rows; split it", MaxRows)
			}
			if s.skip(); s.at < len(s.text) && s.text[s.at] == ',' {
				s.at++
			}
		case next == '[' && arrayLine == 0:
			arrayLine = s.line
			s.at++
		case next == ']' && arrayLine != 0:
			arrayLine = 0
			s.at++
		default:
			found, _, _ := bytes.Cut(s.text[s.at:], []byte("\n"))
			return nil, Errorf(s.name, s.line, "expected a JSON object, found %.40q", found)
		}
	}
	if arrayLine != 0 {
		return nil, Errorf(s.name, arrayLine, "the JSON array that starts here never ends; is the file cut off?")
	}
	return rows, nil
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
	s.line += bytes.Count(s.text[s.at:to], []byte("\n"))
	s.at = to
}

func (s *rowScanner) row() (Row, error) {
	end := valueEnd(s.strict, s.at)
	row := Row{File: s.name, Line: s.line, Raw: s.text[s.at:end:end], strict: s.strict[s.at:end]}
	if !json.Valid(row.strict) {
		return Row{}, syntaxError(row)
	}
	s.advance(end)
	return row, nil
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
		return Errorf(row.File, row.Line+lineAt(row.strict, at)-1, "not valid JSON: %v", err)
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
