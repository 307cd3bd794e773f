package onecell

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/compare"
)

// The cell reports one frame for loading the code, and then one for each question. A frame is one of
// these letters, the size of the rest, and the rest. The other half is assay_cell/runners/frames.py.
// The code can write any frame that it likes, and gains nothing by that: they are all its own answers.
const (
	frameLoaded    = 'L' // the names that were asked about and that the code defines
	frameUndefined = 'U' // the code lacks the entry point
	frameValue     = 'V' // in the closed encoding
	frameOutput    = 'O' // of a program that exited with 0
	frameRaised    = 'R' // an exception's class, built-in class, text and place
	frameStatus    = 'S' // of a program that exited otherwise. It is negative for a signal
	frameTooLong   = 'T' // a program printed more than its limit
	frameOdd       = '?' // only two cells can tell what it means

	headerBytes    = 5
	mostValueBytes = 64 << 20
)

var malformed = Finding{Outcome: outcome.Errored, Cause: "DIED", Message: "the code wrote a malformed message to the channel"}

// frames cuts a stream into frames.
type frames struct {
	unread    []byte
	mostBytes int
}

func (f *frames) add(data []byte) {
	if len(f.unread) == 0 {
		f.unread = data
	} else {
		f.unread = append(f.unread, data...)
	}
}

// next returns the next whole frame. One that is too long has no kind.
func (f *frames) next() (kind byte, payload []byte, ok bool) {
	if len(f.unread) < headerBytes {
		return 0, nil, false
	}
	end := headerBytes + int(binary.LittleEndian.Uint32(f.unread[1:]))
	if end > headerBytes+f.mostBytes {
		return 0, nil, true
	}
	if end > len(f.unread) {
		f.unread = slices.Grow(f.unread, end-len(f.unread))
		return 0, nil, false
	}
	kind, payload, f.unread = f.unread[0], f.unread[headerBytes:end], f.unread[end:]
	return kind, payload, true
}

// texts reads a tuple of strings.
func texts(payload []byte) (all []string) {
	value, _ := compare.Decode(payload)
	items, _ := value.(compare.Tuple)
	for _, item := range items {
		text, _ := item.(string)
		all = append(all, text)
	}
	return all
}

func raised(payload []byte) Finding {
	facts := texts(payload)
	if len(facts) != 4 {
		return malformed
	}
	found := Finding{Outcome: outcome.Errored, Cause: "EXCEPTION", Message: facts[0], Builtin: strings.ToValidUTF8(facts[1], "")}
	if facts[2] != "" {
		found.Message += ": " + facts[2]
	}
	if facts[3] != "" {
		found.Message += " (" + facts[3] + ")"
	}
	if found.Builtin == "MemoryError" {
		found.Cause = "MEMORY"
	}
	return found
}
