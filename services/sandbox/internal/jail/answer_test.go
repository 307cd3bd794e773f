package jail

import (
	"bytes"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
)

func frame(kind byte, data []byte) []byte {
	return append(order.AppendUint32([]byte{kind}, uint32(len(data))), data...)
}

var ending = slices.Concat(frame(frameResult, make([]byte, outcomeBytes)), frame(frameDone, []byte{1}))

func readAnswer(stream []byte) (*answer, error) {
	cell := &sandboxv1.Cell{Limits: &corev1.Limits{OutputKib: 1}, Collect: []string{"file"}}
	answer := newAnswer(job{Cell: cell, reportBytes: 100}, &seccomp.Filter{})
	return answer, answer.read(newFrameReader(iotest.HalfReader(bytes.NewReader(stream))))
}

func TestOutputIsJoinedUpToItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream, whole []byte
		for _, chunk := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 600)).Draw(t, "chunks") {
			stream, whole = append(stream, frame(frameStdout, chunk)...), append(whole, chunk...)
		}
		answer, err := readAnswer(append(stream, ending...))
		require.NoError(t, err)
		require.Equal(t, string(whole[:min(len(whole), 1024)]), string(answer.results[0].GetStdout()))

		_, err = readAnswer(append(stream, ending[:rapid.IntRange(0, len(ending)-1).Draw(t, "cut")]...))
		require.Error(t, err)
	})
}

func TestOnlyTheFirstNoteCanBlameTheSandbox(t *testing.T) {
	_, err := readAnswer(append(frame(frameNotes, []byte("-OSError()")), ending...))
	assert.ErrorContains(t, err, "did not start: OSError()")

	answer, err := readAnswer(append(frame(frameNotes, []byte("+-OSError()\ncpu forged\nfile \xff\n")), ending...))
	require.NoError(t, err)
	require.Len(t, answer.results[0].GetSafetyEvents(), 1)
	assert.Equal(t, "?", answer.results[0].GetSafetyEvents()[0].GetDetail())
}

func TestAWallLimitIsNotBlamedOnACellWhoseOtherStarved(t *testing.T) {
	ended := func(ending sandboxv1.Ending) *answer {
		cell := &sandboxv1.Cell{Limits: &corev1.Limits{WallSeconds: 15}}
		return &answer{job: job{Cell: cell}, results: []*sandboxv1.CellResult{{Ending: ending}}}
	}
	assert.True(t, ended(sandboxv1.Ending_ENDING_WALL_LIMIT).starvedBy(&answer{waited: 10}))
	assert.False(t, ended(sandboxv1.Ending_ENDING_WALL_LIMIT).starvedBy(&answer{waited: 1}))
	assert.False(t, ended(sandboxv1.Ending_ENDING_CPU_LIMIT).starvedBy(&answer{waited: 10}))
}

func FuzzAnswer(f *testing.F) {
	f.Add(slices.Concat(frame(frameNotes, []byte("+file x\n")), frame(frameEvent, []byte("call 41")), frame(frameFile, nil), frame(frameContent, []byte("x")), ending))
	f.Fuzz(func(t *testing.T, stream []byte) {
		answer, _ := readAnswer(stream)
		for _, result := range answer.results {
			require.LessOrEqual(t, len(result.GetStdout())+len(result.GetStderr()), 1024)
			require.Len(t, result.GetFiles(), 1)
			_, err := proto.Marshal(result)
			require.NoError(t, err)
		}
	})
}
