package userfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	gzipMagic = "\x1f\x8b"
	utf8BOM   = "\xef\xbb\xbf"
	// Some browsers compress a download that is compressed already.
	maxGzipLayers = 2
)

// Text returns a file's content as UTF-8 with "\n" line ends and no byte-order mark. It takes
// UTF-8, UTF-16 and UTF-32, gzipped or not. The name is used in errors only. The text may share data's
// memory, so data must not change afterwards.
func Text(name string, data []byte) (string, error) {
	reader, err := open(name, data)
	if err != nil {
		return "", err
	}
	text := data
	// What is valid UTF-8 and has no NUL is neither packed nor wide, and need not be copied.
	if checkText(name, 1, data) != nil {
		if text, err = io.ReadAll(reader); err != nil {
			return "", Errorf(name, 0, "can't be read: %v", err)
		}
	}
	for bytes.HasPrefix(text, []byte(utf8BOM)) {
		text = text[len(utf8BOM):]
	}
	text = mendLineEnds(text)
	if err := checkText(name, 1, text); err != nil {
		return "", err
	}
	return unsafe.String(unsafe.SliceData(text), len(text)), nil
}

// open returns a file's content, unpacked and in UTF-8.
func open(name string, data []byte) (io.Reader, error) {
	// A first pass finds damage before any row is used, and refuses a bomb without holding it in memory.
	reader, err := unpack(bytes.NewReader(data))
	var size int64
	if err == nil {
		size, err = io.Copy(io.Discard, io.LimitReader(reader, MaxTextBytes+1))
	}
	if err == nil {
		reader, err = unpack(bytes.NewReader(data))
	}
	if err != nil {
		return nil, damaged(name, err)
	}
	if size > MaxTextBytes {
		return nil, Errorf(name, 0, "unpacks to more than the limit of %d MiB; split it", MaxTextBytes>>20)
	}
	start, _ := reader.Peek(8) // a shorter file is no fault
	if _, unit := wideEncoding(start); unit > 0 && size%int64(unit) != 0 && foreignKind(start) == "" {
		return nil, Errorf(name, 0, "is UTF-%d but ends in the middle of a character; save it again as UTF-8", unit*8)
	}
	return decode(name, reader)
}

func damaged(name string, err error) error {
	return Errorf(name, 0, "is a damaged or cut-off gzip file (%v)", err)
}

// decode turns unpacked bytes into UTF-8.
func decode(name string, reader *bufio.Reader) (io.Reader, error) {
	start, _ := reader.Peek(8) // a shorter file is no fault
	if kind := foreignKind(start); kind != "" {
		return nil, Errorf(name, 0, "is %s, not text", kind)
	}
	if wide, _ := wideEncoding(start); wide != nil {
		return wide.NewDecoder().Reader(reader), nil
	}
	return reader, nil
}

func unpack(data io.Reader) (*bufio.Reader, error) {
	reader := bufio.NewReader(data)
	for range maxGzipLayers {
		if start, _ := reader.Peek(len(gzipMagic)); string(start) != gzipMagic {
			break
		}
		inner, err := gzip.NewReader(reader)
		if err != nil {
			return nil, err
		}
		reader = bufio.NewReader(inner)
	}
	return reader, nil
}

func mendLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		// Text mode on Windows turns a "\r\n" that a program wrote into "\r\r\n".
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	return text
}

// checkText refuses a part of a file, from line first on, that is not text.
func checkText(name string, first int, text []byte) error {
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return Errorf(name, first+linesIn(text[:at]), "holds a NUL byte, so it is not a text file")
	}
	if !utf8.Valid(text) {
		at := firstInvalid(text)
		return Errorf(name, first+linesIn(text[:at]), "byte 0x%02x is not UTF-8; save the file again as UTF-8", text[at])
	}
	return nil
}

// foreignKind names the formats that people hand over by mistake.
func foreignKind(data []byte) string {
	for _, format := range []struct{ magic, kind string }{
		{"PK\x03\x04", "a zip archive or a spreadsheet"},
		{"PAR1\x15", "a Parquet file"},
		{"\xfd7zXZ\x00", "an xz archive"},
		{"BZh91AY", "a bzip2 archive"},
		{"\x28\xb5\x2f\xfd", "a zstd archive"},
		{"%PDF-", "a PDF file"},
		{"ARROW1", "an Arrow file"},
		{"\xff\xff\xff\xff", "an Arrow stream"},
		{"\x80\x04\x95", "a pickle"},
		{"\x80\x05\x95", "a pickle"},
	} {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.kind
		}
	}
	return ""
}

// wideEncoding recognises UTF-16 and UTF-32 and gives the size of their unit. Without a
// byte-order mark, UTF-16 shows by the zero bytes of its first two characters.
func wideEncoding(data []byte) (encoding.Encoding, int) {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	long := len(data) >= 4
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case starts("\xff\xfe"), long && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	case starts("\xfe\xff"), long && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	}
	return nil, 0
}

func firstInvalid(data []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func linesIn(text []byte) int { return bytes.Count(text, []byte("\n")) }
