package workshop

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// The other half of this protocol is assay_cell/workshop/channel.py.
const (
	requestPut     = 'f'
	requestMark    = 'm'
	requestRun     = 'r'
	requestCollect = 'c'
	requestPack    = 'p'
	requestWipe    = 'w'

	frameHello   = 'H'
	frameStdout  = 'O'
	frameStderr  = 'E'
	frameReport  = 'R'
	frameEvent   = 'S'
	frameFile    = 'F'
	frameContent = 'C'
	frameResult  = 'X'
	frameEntry   = 'T'
	frameRefusal = 'U'
	frameDone    = 'Z'

	mostFrameBytes = 1 << 16
)

// ErrFiles marks files that could not be put in a workshop, or taken from it.
var ErrFiles = errors.New("a file can't be copied")

type wire struct {
	in    *bufio.Reader
	out   *bufio.Writer
	frame [mostFrameBytes]byte
}

func newWire(process io.ReadWriter) *wire {
	return &wire{in: bufio.NewReaderSize(process, 2*mostFrameBytes), out: bufio.NewWriterSize(process, mostFrameBytes)}
}

// send queues a request. body may be nil where size is zero.
func (w *wire) send(kind byte, fields []string, size int64, body io.Reader) error {
	joined := strings.Join(fields, "\x00")
	header := binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(joined)))
	header = binary.LittleEndian.AppendUint64(header, uint64(size))
	if _, err := w.out.Write(append(header, joined...)); err != nil || size == 0 {
		return err
	}
	_, err := io.CopyN(w.out, body, size)
	return err
}

// read returns data that is valid until the next read.
func (w *wire) read() (kind byte, data []byte, err error) {
	header := w.frame[:5]
	if _, err := io.ReadFull(w.in, header); err != nil {
		return 0, nil, err
	}
	kind, size := header[0], binary.LittleEndian.Uint32(header[1:])
	if size > mostFrameBytes {
		return 0, nil, fmt.Errorf("a frame of %d bytes", size)
	}
	_, err = io.ReadFull(w.in, w.frame[:size])
	return kind, w.frame[:size], err
}

// answer hands take each frame of the answer to the last request, and returns the state that ends it.
func (w *wire) answer(take func(kind byte, data []byte) error) (state string, err error) {
	if err := w.out.Flush(); err != nil {
		return "", err
	}
	for {
		kind, data, err := w.read()
		switch {
		case err != nil:
			return "", err
		case kind == frameDone:
			return string(data), nil
		case kind == frameRefusal:
			return "", fmt.Errorf("%w: %s", ErrFiles, strings.ToValidUTF8(string(data), "?"))
		}
		if err := take(kind, data); err != nil {
			return "", err
		}
	}
}
