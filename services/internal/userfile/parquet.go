package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func (s Source) isParquet() bool {
	start := make([]byte, 4)
	n, _ := s.Content.ReadAt(start, 0) // a shorter file is no Parquet
	return string(start[:n]) == "PAR1"
}

// eachParquetRow passes on each row as the JSON object that has its columns, until they add up to room bytes.
func (s Source) eachParquetRow(room int64, each func(Row) error) error {
	number := 0
	return s.eachRecord(func(file *parquet.File, record parquet.Row) error {
		number++
		columns := map[string]any{}
		if err := file.Schema().Reconstruct(&columns, record); err != nil {
			return Errorf(s.Name, number, "the row can't be read: %v", err)
		}
		raw := appendValue(nil, file.Schema(), columns)
		if len(raw) > MaxRowBytes {
			return Errorf(s.Name, number, "the row is over the limit of %d MiB", MaxRowBytes>>20)
		}
		if room -= int64(len(raw)); room < 0 {
			return Errorf(s.Name, number, "the file unpacks to more than its limit; split it")
		}
		return each(Row{File: s.Name, Line: number, Raw: raw, strict: maskNonFinite(raw)})
	})
}

// eachRecord passes on the rows of a Parquet file as they are stored. Each is valid until each returns.
func (s Source) eachRecord(each func(*parquet.File, parquet.Row) error) (err error) {
	unreadable := func(cause any) error {
		return Errorf(s.Name, 0, "is a damaged or cut-off Parquet file (%.200v)", cause)
	}
	// The library panics on some damaged files.
	defer func() {
		if cause := recover(); cause != nil {
			err = unreadable(cause)
		}
	}()
	file, err := parquet.OpenFile(s.Content, s.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return unreadable(err)
	}
	if file.NumRows() > MaxRows {
		return Errorf(s.Name, 0, "has more than the limit of %d rows; split it", MaxRows)
	}
	records := make([]parquet.Row, 1)
	readGroup := func(rows parquet.Rows) error {
		defer rows.Close()
		for {
			n, readErr := rows.ReadRows(records)
			if readErr != nil && !errors.Is(readErr, io.EOF) {
				return unreadable(readErr)
			}
			if n > 0 {
				if err := each(file, records[0]); err != nil {
					return err
				}
			}
			if readErr != nil {
				return nil
			}
		}
	}
	for _, group := range file.RowGroups() {
		if err := readGroup(group.Rows()); err != nil {
			return err
		}
	}
	return nil
}

// appendValue writes a column's value as Python's json module would, with a group's fields in their order.
func appendValue(out []byte, node parquet.Node, value any) []byte {
	switch value := value.(type) {
	case string:
		return appendString(out, value)
	case []byte:
		return appendString(out, string(value))
	case float32:
		return appendValue(out, node, float64(value))
	case float64:
		if math.IsNaN(value) {
			return append(out, "NaN"...)
		} else if math.IsInf(value, 1) {
			return append(out, "Infinity"...)
		} else if math.IsInf(value, -1) {
			return append(out, "-Infinity"...)
		}
	case int32:
		return appendValue(out, node, int64(value))
	case int64:
		if moment, ok := timeOf(node, value); ok {
			return appendString(out, moment.UTC().Format("2006-01-02T15:04:05"))
		}
	case []any:
		return appendList(out, node, value)
	case map[string]any:
		return appendGroup(out, node, value)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return appendString(out, fmt.Sprint(value))
	}
	return append(out, encoded...)
}

func appendList(out []byte, node parquet.Node, items []any) []byte {
	// A list is a group around a repeated group around the item.
	if _, isList := logicalType(node).(*format.ListType); isList {
		if node = node.Fields()[0]; len(node.Fields()) == 1 {
			node = node.Fields()[0]
		}
	}
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendValue(out, node, item)
	}
	return append(out, ']')
}

func appendGroup(out []byte, node parquet.Node, members map[string]any) []byte {
	out = append(out, '{')
	start := len(out)
	appendMember := func(name string, node parquet.Node) {
		if len(out) > start {
			out = append(out, ',')
		}
		out = appendValue(append(appendString(out, name), ':'), node, members[name])
	}
	if _, isMap := logicalType(node).(*format.MapType); isMap {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			appendMember(key, node.Fields()[0].Fields()[1])
		}
	} else {
		for _, field := range node.Fields() {
			appendMember(field.Name(), field)
		}
	}
	return append(out, '}')
}

func logicalType(node parquet.Node) format.LogicalTypeValue {
	if logical := node.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func timeOf(node parquet.Node, count int64) (time.Time, bool) {
	switch logical := logicalType(node).(type) {
	case *format.DateType:
		return time.Unix(count*24*60*60, 0), true
	case *format.TimestampType:
		switch logical.Unit.Value.(type) {
		case *format.MilliSeconds:
			return time.UnixMilli(count), true
		case *format.MicroSeconds:
			return time.UnixMicro(count), true
		}
		return time.Unix(0, count), true
	}
	return time.Time{}, false
}

func appendString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Every string can be encoded.
	return buffer.Bytes()[:buffer.Len()-1]
}
