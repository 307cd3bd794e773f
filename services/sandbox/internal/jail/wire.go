package jail

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// The other half of this protocol is assay_cell/warm/wire.py.
const (
	frameHello    = 'H'
	frameStdout   = 'O'
	frameStderr   = 'E'
	frameReport   = 'R'
	frameNotes    = 'N'
	frameEvent    = 'S'
	frameFile     = 'F'
	frameContent  = 'C'
	frameProgress = 'P'
	frameResult   = 'X'
	frameDone     = 'Z'

	flagHasPeer  = 1
	flagCollects = 2
	flagWatched  = 4

	// These open what the service says to a parent.
	sayStop    = 0
	sayRequest = 1

	frameHeaderBytes = 5
	mostFrameBytes   = 1 << 16
	outcomeBytes     = 40
	progressBytes    = 16
)

var order = binary.LittleEndian

// A job is a cell with every limit filled in.
type job struct {
	*sandboxv1.Cell
	moreInput   [][]byte
	reportBytes int
	hasPeer     bool
	lane        lane
	// watcher is nil where the report is kept for the result.
	watcher *Watcher
}

func (j job) outputBytes() int { return int(j.GetLimits().GetOutputKib()) << 10 }

// send writes the request. Only small parts of its input are copied.
func (j job) send(parent io.Writer) error {
	input := append([][]byte{j.GetInput()}, j.moreInput...)
	size := 0
	for _, part := range input {
		size += len(part)
	}
	header := j.encode(size)
	buffer := bufio.NewWriterSize(parent, min(len(header)+size, mostFrameBytes))
	for _, part := range append([][]byte{header}, input...) {
		if _, err := buffer.Write(part); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// encode returns all of the request but its input.
func (j job) encode(inputBytes int) []byte {
	fields := [][]byte{[]byte(j.GetProgram())}
	for _, path := range j.GetCollect() {
		fields = append(fields, []byte(path))
	}
	for _, file := range j.GetFiles() {
		fields = append(fields, []byte(file.GetPath()), file.GetContent())
	}
	manifestBytes := 1
	for _, field := range fields {
		manifestBytes += 4 + len(field)
	}
	flags := 0
	if j.hasPeer {
		flags |= flagHasPeer
	}
	if len(j.GetCollect()) > 0 {
		flags |= flagCollects
	}
	if j.watcher != nil {
		flags |= flagWatched
	}

	data := append(make([]byte, 0, 45+manifestBytes), sayRequest)
	data = order.AppendUint64(data, math.Float64bits(j.GetLimits().GetCpuSeconds()))
	data = order.AppendUint64(data, math.Float64bits(j.GetLimits().GetWallSeconds()))
	for _, number := range []int{j.outputBytes(), j.reportBytes, int(j.GetSeed()), flags, manifestBytes, inputBytes} {
		data = order.AppendUint32(data, uint32(number))
	}
	data = order.AppendUint16(order.AppendUint16(data, uint16(j.lane.number)), uint16(j.lane.of))
	data = append(data, byte(len(j.GetCollect())))
	for _, field := range fields {
		data = append(order.AppendUint32(data, uint32(len(field))), field...)
	}
	return data
}

func newFrameReader(source io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(source, frameHeaderBytes+mostFrameBytes)
}

// readFrame returns data that is valid until the next read.
func readFrame(source *bufio.Reader) (kind byte, data []byte, err error) {
	header, err := source.Peek(frameHeaderBytes)
	if err != nil {
		return 0, nil, err
	}
	size := order.Uint32(header[1:])
	if size > mostFrameBytes {
		return 0, nil, fmt.Errorf("a frame of %d bytes", size)
	}
	frame, err := source.Peek(frameHeaderBytes + int(size))
	if err != nil {
		return 0, nil, err
	}
	_, err = source.Discard(len(frame))
	return frame[0], frame[frameHeaderBytes:], err
}

func decodeOutcome(data []byte, result *sandboxv1.CellResult) (waited float64, err error) {
	if len(data) != outcomeBytes {
		return 0, fmt.Errorf("an outcome of %d bytes", len(data))
	}
	result.Ending = sandboxv1.Ending(order.Uint32(data))
	result.ExitCode = int32(order.Uint32(data[4:]))
	result.Signal = int32(order.Uint32(data[8:]))
	result.PeakMemoryKib = int32(order.Uint32(data[12:]))
	result.CpuSeconds = math.Float64frombits(order.Uint64(data[16:]))
	result.WallSeconds = math.Float64frombits(order.Uint64(data[24:]))
	return math.Float64frombits(order.Uint64(data[32:])), nil
}
