package userfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
)

// Source is a file of rows that may be far larger than memory.
type Source struct {
	// Name is used in errors.
	Name    string
	Content io.ReaderAt
	Size    int64
}

// InMemory returns the source that holds data.
func InMemory(name string, data []byte) Source {
	return Source{Name: name, Content: bytes.NewReader(data), Size: int64(len(data))}
}

// Use calls use with the entry's file, which is open only for that long.
func (e Entry) Use(use func(Source) error) error {
	file, err := os.Open(e.Path)
	if err != nil {
		return pathError(e.Path, err)
	}
	defer file.Close()
	return use(Source{Name: e.Name, Content: file, Size: e.Size})
}

// Hash returns the SHA-256 of the entry's file, in hex.
func (e Entry) Hash() (hash string, err error) {
	err = e.Use(func(source Source) (err error) {
		hash, err = source.Hash()
		return err
	})
	return hash, err
}

// Reader reads the source from its start.
func (s Source) Reader() io.Reader { return io.NewSectionReader(s.Content, 0, s.Size) }

// EachRow reads all that [Rows] does, a row at a time. It tells broken of each piece of text that is
// no row, and goes on with the next row if that returns nil. A fault of the whole file is the error.
func (s Source) EachRow(each func(Row) error, broken func(error) error) error {
	if s.isParquet() {
		return s.eachParquetRow(MaxStreamBytes, each)
	}
	text, err := s.text()
	if err != nil {
		return err
	}
	return scanRows(s.Name, text, each, broken)
}

func (s Source) text() (io.Reader, error) {
	unpacked, err := unpack(s.Reader())
	if err != nil {
		return nil, damaged(s.Name, err)
	}
	text, err := decode(s.Name, unpacked)
	return &boundedText{text: text, room: MaxStreamBytes}, err
}

// boundedText fails where an io.LimitedReader would end quietly.
type boundedText struct {
	text io.Reader
	room int64
}

func (b *boundedText) Read(p []byte) (int, error) {
	n, err := b.text.Read(p)
	if b.room -= int64(n); b.room < 0 {
		return n, errors.New("it unpacks to more than the limit of 64 GiB")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return n, errors.New("it is a damaged or cut-off gzip file")
	}
	return n, err
}

// Hash returns the SHA-256 of the source's bytes, in hex.
func (s Source) Hash() (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, s.Reader()); err != nil {
		return "", pathError(s.Name, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
