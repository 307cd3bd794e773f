package userfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

const chunkBytes = 256 << 10

// rowScanner finds where each row starts and ends, and leaves the grammar to encoding/json.
type rowScanner struct {
	name   string
	source *bufio.Reader
	each   func(Row) error
	// broken is told of text that is no row. If it returns nil, the scan goes on at the next row.
	broken func(error) error
	ended  bool

	// text holds a part of the file, and strict the same as standard JSON.
	text, strict []byte
	at, line     int
	rows         int
	// arrayLine is where the open array started, or zero.
	arrayLine int
	afterRow  bool
	// rowStart is how the line of a row begins: a line end, the rows' indent and a brace.
	rowStart []byte
	// lost is set from a broken row until the next rowStart.
	lost bool
}

func scanRows(name string, text io.Reader, each func(Row) error, broken func(error) error) (err error) {
	s := rowScanner{name: name, source: bufio.NewReader(text), line: 1, each: each, broken: broken, rowStart: []byte("\n{")}
	for !s.ended && err == nil {
		if err = s.refill(); err == nil {
			err = s.scan()
		}
	}
	if err == nil && s.arrayLine != 0 && !s.lost {
		return broken(Errorf(name, s.arrayLine, "the JSON array that starts here never ends; is the file cut off?"))
	}
	return err
}

// refill adds to what is left of text. It at least doubles that, so a long row is scanned only a few times.
func (s *rowScanner) refill() error {
	left := s.text[s.at:]
	if len(left) > MaxRowBytes {
		return Errorf(s.name, s.line, "the row is over the limit of %d MiB", MaxRowBytes>>20)
	}
	wanted := max(chunkBytes, min(len(left), MaxRowBytes+1-len(left)))
	text := bytes.NewBuffer(append(make([]byte, 0, len(left)+wanted+2*bytes.MinRead), left...))
	_, err := io.CopyN(text, s.source, int64(wanted))
	// A part must not end inside a line end or a byte-order mark.
	for more := 0; err == nil && more < bytes.MinRead && strings.IndexByte("\r\xef\xbb", text.Bytes()[text.Len()-1]) >= 0; more++ {
		_, err = io.CopyN(text, s.source, 1)
	}
	if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
		return Errorf(s.name, 0, "can't be read: %v", err)
	}
	s.text, s.at = mendLineEnds(text.Bytes()), 0
	s.strict = maskNonFinite(s.text)
	return nil
}

// scan passes on the whole rows in text.
func (s *rowScanner) scan() (err error) {
	for err == nil && s.findRow() {
		if s.skip(); s.at == len(s.text) {
			break
		}
		next := s.text[s.at]
		switch {
		case next == '{':
			s.learnIndent()
			end := valueEnd(s.strict, s.at)
			if end == len(s.text) && !s.ended && !isBrokenAlready(s.strict[s.at:]) {
				return nil
			}
			err = s.row(end)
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
			err = s.lose(cmp.Or(checkText(s.name, s.line, found), Errorf(s.name, s.line, "expected a JSON object, found %.40q", found)))
		}
		s.afterRow = next == '{'
	}
	return err
}

// isBrokenAlready tells a row that lacks a bracket, and would swallow the rest of the file, from one that is only long.
func isBrokenAlready(start []byte) bool {
	if bytes.IndexByte(start, '\n') < 0 {
		return false
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(start, &struct{}{}))
	return ok && int(syntax.Offset) < len(start)-len("-Infinity")
}

func (s *rowScanner) learnIndent() {
	if before := bytes.TrimRight(s.text[:s.at], " \t"); bytes.HasSuffix(before, []byte("\n")) {
		s.rowStart = append(s.rowStart[:0], s.text[len(before)-1:s.at+1]...)
	}
}

func (s *rowScanner) lose(fault error) error {
	s.lost = true
	return s.broken(fault)
}

// findRow passes over the rest of a broken row, and reports whether text holds its end.
func (s *rowScanner) findRow() bool {
	if !s.lost {
		return true
	}
	at := bytes.Index(s.text[s.at:], s.rowStart)
	if s.lost = at < 0; s.lost {
		at = max(0, len(s.text)-s.at-len(s.rowStart))
	}
	s.advance(s.at + at)
	return !s.lost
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
		first, _, _ := bytes.Cut(row.Raw, []byte("\n"))
		return s.lose(cmp.Or(checkText(s.name, s.line, first), syntaxError(row)))
	}
	if s.rows++; s.rows > MaxRows {
		return row.Errorf("the file has more than the limit of %d rows; split it", MaxRows)
	}
	s.advance(end)
	if err := checkText(s.name, row.Line, row.Raw); err != nil {
		return s.broken(err)
	}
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
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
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
		case ',', ' ', '\n', '\t', '\r':
			if depth == 0 {
				return at
			}
		}
		at++
	}
	return len(text)
}

// stringEnd returns the offset after the string that starts at text[at], or after the line on which it is left open.
func stringEnd(text []byte, at int) int {
	end := at
	for escaped := true; escaped; {
		quote := bytes.IndexByte(text[end+1:], '"')
		if quote < 0 {
			quote = len(text) - end - 1
		}
		before := text[end+1 : end+1+quote]
		if lineEnd := bytes.IndexByte(before, '\n'); lineEnd >= 0 {
			return end + lineEnd + 2
		}
		if end += 1 + quote; end == len(text) {
			return end
		}
		escaped = (len(before)-len(bytes.TrimRight(before, `\`)))%2 == 1
	}
	return end + 1
}

// maskNonFinite overwrites each bare NaN and Infinity with a zero of the same length. It copies
// the text only if there is one.
func maskNonFinite(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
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
		startsValue := at == 0 || strings.IndexByte("[:,- \t\n", text[at-1]) >= 0
		if startsValue && string(text[at:valueEnd(text[:min(len(text), at+len(word)+1)], at)]) == word {
			if !copied {
				masked, copied = bytes.Clone(text), true
			}
			copy(masked[at:at+len(word)], "0e000000")
		}
	}
	return masked
}
