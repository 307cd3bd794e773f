package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// Row is one JSON object of a file.
type Row struct {
	File string
	// Line is where the object starts, from 1. In Parquet it is the row's number.
	Line int
	// Raw is the object as written. Like Python's JSON, it may hold a bare NaN or Infinity.
	Raw []byte
	// strict is Raw as standard JSON, with every offset unchanged.
	strict []byte
}

// Field is a member of a [Row].
type Field struct {
	Name string
	// Raw is the value as written, which may hold a bare NaN or Infinity.
	Raw []byte
}

// Rows reads a file of JSON objects: one a line, one after another over several lines, or in
// arrays, in every encoding that [Text] takes. It reads Parquet too. The first broken row is the error.
func Rows(name string, data []byte) ([]Row, error) {
	var rows []Row
	err := EachRow(name, data, func(row Row) error {
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// EachRow is [Rows] for a large file: it holds only a part of the text at a time, unless each keeps
// the rows. The rows before a broken one have been passed on by the time that it is found.
func EachRow(name string, data []byte, each func(Row) error) error {
	if source := InMemory(name, data); source.isParquet() {
		return source.eachParquetRow(MaxTextBytes, each)
	}
	reader, err := open(name, data)
	if err != nil {
		return err
	}
	return scanRows(name, reader, each, func(err error) error { return err })
}

// NewRow returns the row that has these fields, at the place of another.
func NewRow(at Row, fields []Field) Row {
	raw := []byte{'{'}
	for i, field := range fields {
		if i > 0 {
			raw = append(raw, ',')
		}
		raw = append(append(appendString(raw, field.Name), ':'), field.Raw...)
	}
	raw = append(raw, '}')
	return Row{File: at.File, Line: at.Line, Raw: raw, strict: maskNonFinite(raw)}
}

// Items splits a JSON list, in which a bare NaN or Infinity may stand. It reports false for any other value.
func Items(raw []byte) (items [][]byte, isList bool) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || raw[0] != '[' || !IsJSON(raw) {
		return nil, false
	}
	for at := skipSpace(raw, 1); raw[at] != ']'; {
		end := valueEnd(raw, at)
		items = append(items, raw[at:end:end])
		if at = skipSpace(raw, end); raw[at] == ',' {
			at = skipSpace(raw, at+1)
		}
	}
	return items, true
}

// Members splits a JSON object as [Items] does a list.
func Members(raw []byte) (fields []Field, isObject bool) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || raw[0] != '{' || !IsJSON(raw) {
		return nil, false
	}
	return Row{Raw: raw, strict: raw}.Fields(), true
}

// IsJSON reports whether Python's json module would read a text.
func IsJSON(raw []byte) bool { return json.Valid(maskNonFinite(raw)) }

// Errorf returns an error that names the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return Errorf(r.File, r.Line, format, args...)
}

// Decode is json.Unmarshal with errors for users. A NaN or Infinity decodes as zero: where they
// matter, use [Row.Fields].
func (r Row) Decode(into any) error {
	err := json.Unmarshal(r.strict, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return r.Errorf("%q must be %s, not a JSON %s", mismatch.Field, describeType(mismatch.Type), mismatch.Value)
	}
	if err != nil {
		return r.Errorf("%v", err)
	}
	return nil
}

// Fields returns the row's members in the order written.
func (r Row) Fields() []Field {
	var fields []Field
	// The row is valid JSON, so its punctuation needs no checking.
	for at := skipSpace(r.strict, 1); r.strict[at] == '"'; {
		nameEnd := valueEnd(r.strict, at)
		var field Field
		_ = json.Unmarshal(r.strict[at:nameEnd], &field.Name)
		start := skipSpace(r.strict, skipSpace(r.strict, nameEnd)+1)
		end := valueEnd(r.strict, start)
		field.Raw = r.Raw[start:end:end]
		fields = append(fields, field)
		if at = skipSpace(r.strict, end); r.strict[at] == ',' {
			at = skipSpace(r.strict, at+1)
		}
	}
	return fields
}

// ID is an identifier that a file may write as a string or as a number.
type ID string

// UnmarshalJSON takes 7, "7" and the 7.0 that a data frame makes of them as the same.
func (id *ID) UnmarshalJSON(raw []byte) error {
	switch {
	case string(raw) == "null":
		return nil
	case raw[0] == '"':
		var text string
		err := json.Unmarshal(raw, &text)
		*id = ID(strings.TrimSpace(text))
		return err
	case raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9':
		*id = ID(bytes.TrimSuffix(raw, []byte(".0")))
		return nil
	}
	return fmt.Errorf("an id must be a string or a number, not %.40s", raw)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
