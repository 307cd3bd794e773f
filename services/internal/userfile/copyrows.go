package userfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what the writer of a Parquet file holds in memory.
const rowGroupBytes = 64 << 20

// CopyRows writes some of the files' rows to out as they came: as Parquet with the same columns, as
// a JSON array, or as JSON lines. keep is given each row's position among those of all the files, from 0.
func CopyRows(out io.Writer, files []Entry, keep func(position int) bool) error {
	position := -1
	keepNext := func() bool {
		position++
		return keep(position)
	}
	return files[0].Use(func(first Source) error {
		if first.isParquet() {
			return copyParquet(out, files, keepNext)
		}
		return copyJSON(out, files, first.isArray(), keepNext)
	})
}

func (s Source) isArray() bool {
	text, err := s.text()
	if err != nil {
		return false
	}
	start, _ := bufio.NewReader(text).Peek(1024) // a shorter file is no fault
	return bytes.HasPrefix(bytes.TrimLeft(start, utf8BOM+" \t\r\n"), []byte("["))
}

func copyJSON(out io.Writer, files []Entry, asArray bool, keepNext func() bool) error {
	writer, written := bufio.NewWriter(out), 0
	opening, between, closing := "", "\n", "\n"
	if asArray {
		opening, between, closing = "[\n", ",\n", "\n]\n"
	}
	// A bufio.Writer keeps its first error for Flush.
	_, _ = writer.WriteString(opening)
	for _, file := range files {
		err := file.Use(func(source Source) error {
			return source.EachRow(func(row Row) (err error) {
				if keepNext() {
					if written++; written > 1 {
						_, _ = writer.WriteString(between)
					}
					_, err = writer.Write(row.Raw)
				}
				return err
			}, func(error) error { return nil })
		})
		if err != nil {
			return err
		}
	}
	if written > 0 || asArray {
		_, _ = writer.WriteString(closing)
	}
	return writer.Flush()
}

func copyParquet(out io.Writer, files []Entry, keepNext func() bool) error {
	var (
		writer  *parquet.GenericWriter[any]
		checked *parquet.File
		held    int
	)
	for _, file := range files {
		err := file.Use(func(source Source) error {
			return source.eachRecord(func(from *parquet.File, record parquet.Row) error {
				if writer == nil {
					writer = newWriterLike(out, from)
				}
				if from != checked && !parquet.EqualNodes(from.Schema(), writer.Schema()) {
					return Errorf(source.Name, 0, "has other columns than the files before it, so one file can't hold their rows")
				}
				if checked = from; !keepNext() {
					return nil
				}
				for _, value := range record {
					held += len(value.Bytes())
				}
				if _, err := writer.WriteRows([]parquet.Row{record}); err != nil || held < rowGroupBytes {
					return err
				}
				held = 0
				return writer.Flush()
			})
		})
		if err != nil {
			return err
		}
	}
	if writer == nil {
		return Errorf(files[0].Name, 0, "holds no rows")
	}
	return writer.Close()
}

// newWriterLike keeps a file's metadata, in which Arrow and the hub's library describe the columns.
func newWriterLike(out io.Writer, file *parquet.File) *parquet.GenericWriter[any] {
	options := []parquet.WriterOption{file.Schema(), parquet.Compression(&parquet.Snappy)}
	for _, pair := range file.Metadata().KeyValueMetadata {
		options = append(options, parquet.KeyValueMetadata(pair.Key, pair.Value))
	}
	return parquet.NewGenericWriter[any](out, options...)
}
