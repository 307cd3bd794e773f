package userfile

import (
	"bytes"
	"compress/gzip"
	"io"
	"unicode/utf8"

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
// UTF-8, UTF-16 and UTF-32, gzipped or not. The name is used in errors only.
func Text(name string, data []byte) (string, error) {
	text, err := normalize(name, data)
	return string(text), err
}

// normalize may return data itself, and never changes it.
func normalize(name string, data []byte) ([]byte, error) {
	var err error
	for layer := 0; layer < maxGzipLayers && bytes.HasPrefix(data, []byte(gzipMagic)); layer++ {
		if data, err = gunzip(name, data); err != nil {
			return nil, err
		}
	}
	if kind := foreignKind(data); kind != "" {
		return nil, Errorf(name, 0, "is %s, not text", kind)
	}
	if wide, unit := wideEncoding(data); wide != nil {
		if len(data)%unit != 0 {
			return nil, Errorf(name, 0, "is UTF-%d but ends in the middle of a character; save it again as UTF-8", unit*8)
		}
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, Errorf(name, 0, "is not valid UTF-%d; save it again as UTF-8", unit*8)
		}
	}
	for bytes.HasPrefix(data, []byte(utf8BOM)) {
		data = data[len(utf8BOM):]
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		// Text mode on Windows turns a "\r\n" that a program wrote into "\r\r\n".
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			data = bytes.ReplaceAll(data, []byte(end), []byte("\n"))
		}
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return nil, Errorf(name, lineAt(data, at), "holds a NUL byte, so it is not a text file")
	}
	if !utf8.Valid(data) {
		at := firstInvalid(data)
		return nil, Errorf(name, lineAt(data, at), "byte 0x%02x is not UTF-8; save the file again as UTF-8", data[at])
	}
	return data, nil
}

func gunzip(name string, data []byte) ([]byte, error) {
	// Measuring first costs a second pass, but a bomb is then refused without being held in memory.
	size, err := inflate(io.Discard, data)
	if err != nil {
		return nil, Errorf(name, 0, "is a damaged or cut-off gzip file (%v)", err)
	}
	if size > MaxTextBytes {
		return nil, Errorf(name, 0, "unpacks to more than the limit of %d MiB; split it", MaxTextBytes>>20)
	}
	plain := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = inflate(plain, data)
	return plain.Bytes(), err
}

func inflate(to io.Writer, data []byte) (int64, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	return io.Copy(to, io.LimitReader(reader, MaxTextBytes+1))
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

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}
