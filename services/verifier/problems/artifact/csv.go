package artifact

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// The types that a CSV column can have.
const (
	StringColumn  = "string"
	IntegerColumn = "integer"
	NumberColumn  = "number"
)

const maxTitleRows = 10

// parseCSV returns one object for each row, with the contract's columns and no others.
func parseCSV(data []byte, columns []*verifierv1.Column) (any, *Refusal) {
	// Spreadsheets save with semicolons or tabs too. The header tells which: only one of them
	// splits it into the contract's columns.
	var first *Refusal
	for _, comma := range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, -1, comma != '\t'
		width, places, refusal := readHeader(reader, columns)
		if refusal == nil {
			return readRows(reader, width, places, columns)
		}
		if first == nil || refusal.Reason == DuplicateKey {
			first = refusal
		}
	}
	return nil, first
}

// nextRow skips blank rows, and returns nil at the end.
func nextRow(reader *csv.Reader) ([]string, *Refusal) {
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, refuse(MalformedCSV, "malformed CSV: %v", err)
		}
		if !blank(row...) {
			return row, nil
		}
	}
}

func blank(cells ...string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// readHeader skips any title above the header, and returns the header's width and the place of each column in it.
func readHeader(reader *csv.Reader, columns []*verifierv1.Column) (width int, places []int, first *Refusal) {
	for range 1 + maxTitleRows {
		row, refusal := nextRow(reader)
		if refusal == nil {
			places, refusal = findColumns(row, columns)
		}
		if refusal == nil || refusal.Reason == DuplicateKey {
			return len(row), places, refusal
		}
		first = cmp.Or(first, refusal)
	}
	return 0, nil, first
}

// findColumns returns the place of each column in a header, whatever the case of its name.
func findColumns(header []string, columns []*verifierv1.Column) ([]int, *Refusal) {
	var twice *Refusal
	placeOf := map[string]int{}
	for place, cell := range header {
		name := strings.ToLower(strings.TrimSpace(cell))
		if _, seen := placeOf[name]; seen && name != "" {
			twice = refuse(DuplicateKey, "duplicate key: the header has the column %.60q twice", cell)
		}
		placeOf[name] = place
	}
	places := make([]int, len(columns))
	for i, column := range columns {
		place, found := placeOf[strings.ToLower(column.GetName())]
		if !found {
			return nil, refuse(Schema, "it needs a header with the column %q, and its first row is %.100q", column.GetName(), strings.Join(header, ","))
		}
		places[i] = place
	}
	return places, twice
}

func readRows(reader *csv.Reader, width int, places []int, columns []*verifierv1.Column) (any, *Refusal) {
	rows, needed := []any{}, slices.Max(places)+1
	for {
		cells, refusal := nextRow(reader)
		if cells == nil {
			return rows, refusal
		}
		line, _ := reader.FieldPos(0)
		if len(cells) < needed || len(cells) > width && !blank(cells[width:]...) {
			return nil, refuse(MalformedCSV, "malformed CSV on line %d: it has %d fields, and the header has %d", line, len(cells), width)
		}
		row := make(map[string]any, len(columns))
		for i, column := range columns {
			if row[column.GetName()], refusal = parseCell(cells[places[i]], column, line); refusal != nil {
				return nil, refusal
			}
		}
		rows = append(rows, row)
	}
}

func parseCell(cell string, column *verifierv1.Column, line int) (any, *Refusal) {
	if column.GetType() == StringColumn {
		return cell, nil
	}
	text := strings.TrimSpace(cell)
	// ParseFloat also takes hexadecimal, which no CSV means.
	_, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) || strings.ContainsAny(text, "xX_") {
		return nil, refuse(Schema, "line %d: %s must be a plain decimal such as 12 or 0.5, and is %.40q", line, column.GetName(), cell)
	}
	value, finite := number(text)
	if !finite {
		return nil, refuse(NonFinite, "non-finite number on line %d: %s is %.40s", line, column.GetName(), text)
	}
	if column.GetType() == IntegerColumn && strings.ContainsAny(value.String(), ".e") {
		return nil, refuse(Schema, "line %d: %s must be an integer, and is %.40q", line, column.GetName(), cell)
	}
	return value, nil
}
