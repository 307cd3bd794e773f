package formats

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// unpackString reads base64 of zlib of a pickled string, in which LiveCodeBench keeps its private tests.
func unpackString(packed []byte) ([]byte, error) {
	var pickle []byte
	reader, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(packed)))
	if err == nil {
		pickle, err = io.ReadAll(io.LimitReader(reader, maxSuiteBytes+1))
	}
	switch {
	case err != nil:
		return nil, errors.New("is neither JSON nor base64 of zlib")
	case len(pickle) > maxSuiteBytes:
		return nil, fmt.Errorf("unpacks to more than the limit of %d MiB", maxSuiteBytes>>20)
	}
	text, ok := pickledString(pickle)
	if !ok {
		return nil, errors.New("is a pickle of more than one string, and Assay never unpickles")
	}
	return text, nil
}

// The opcodes of a pickle that holds one string.
const (
	pickleProtocol = 0x80
	pickleFrame    = 0x95
)

var (
	// pickleLengthBytes has the size of the length that follows each opcode of a string.
	pickleLengthBytes = map[byte]int{0x8c: 1, 'X': 4, 0x8d: 8}
	// pickleEndings note the string for later, in one way or another, and stop.
	pickleEndings = []string{".", "\x94.", "q\x00.", "\x95\x02\x00\x00\x00\x00\x00\x00\x00\x94."}
)

// pickledString takes the text out of a pickle that holds one string and nothing else. It runs no opcode.
func pickledString(pickle []byte) ([]byte, bool) {
	if len(pickle) < 3 || pickle[0] != pickleProtocol {
		return nil, false
	}
	if pickle = pickle[2:]; pickle[0] == pickleFrame && len(pickle) > 9 {
		pickle = pickle[9:]
	}
	width := pickleLengthBytes[pickle[0]]
	if width == 0 || len(pickle) <= width {
		return nil, false
	}
	var length [8]byte
	copy(length[:], pickle[1:1+width])
	size, rest := binary.LittleEndian.Uint64(length[:]), pickle[1+width:]
	if size > uint64(len(rest)) {
		return nil, false
	}
	return rest[:size], slices.Contains(pickleEndings, string(rest[size:])) && utf8.Valid(rest[:size])
}
