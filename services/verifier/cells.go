package verifier

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// started opens the report of a program that has begun on the suite. If the rest is missing,
// the suite is to blame. Without it, Assay is.
var started = []byte("started\n")

// pack writes a program's input: a line of JSON, then any bytes.
func pack(header proto.Message, body ...[]byte) ([]byte, error) {
	line, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(header)
	if err != nil {
		return nil, err
	}
	return bytes.Join(append([][]byte{line, {'\n'}}, body...), nil), nil
}

// unpack reads a report, which has the shape of an input. Unlike protojson, encoding/json takes the
// lone surrogates that Python's text may hold.
func unpack(report []byte, header proto.Message) (body []byte, ok bool) {
	line, body, found := bytes.Cut(bytes.TrimPrefix(report, started), []byte{'\n'})
	return body, found && json.Unmarshal(line, header) == nil
}

// howItEnded completes a sentence about a cell that gave no report.
func howItEnded(cell *sandboxv1.CellResult) string {
	switch cell.GetEnding() {
	case sandboxv1.Ending_ENDING_CPU_LIMIT:
		return "ran out of CPU time"
	case sandboxv1.Ending_ENDING_WALL_LIMIT:
		return "ran out of wall time"
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		return "ran out of memory"
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		return "printed more than the limit"
	case sandboxv1.Ending_ENDING_SIGNALLED:
		return fmt.Sprintf("died of signal %d", cell.GetSignal())
	}
	return strings.TrimSpace(fmt.Sprintf("exited with status %d %s", cell.GetExitCode(), lastLine(cell.GetStderr())))
}

func lastLine(output []byte) string {
	output = bytes.TrimSpace(output)
	line, _ := text(output[bytes.LastIndexByte(output, '\n')+1:], 300)
	return line
}

// text makes a program's output fit for a protobuf string, and says whether it was cut.
func text(output []byte, limit int) (string, bool) {
	return strings.ToValidUTF8(string(output[:min(len(output), limit)]), "\uFFFD"), len(output) > limit
}
