package compare

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestValuesCompareAsInPython(t *testing.T) {
	python := exec.CommandContext(t.Context(), testenv.Python(t), "-B", "testdata/pairs.py", "1", "10000")
	python.Env, python.Stderr = append(os.Environ(), "PYTHONHASHSEED=0", "PYTHONPATH="+filepath.Join(testenv.Root(t), "sandbox-image")), os.Stderr
	output, err := python.Output()
	require.NoError(t, err)
	seen := map[string]int{}
	for line := range bytes.Lines(output) {
		var pair struct {
			A, B, Digest, Shown string
			Closed, Equal, True bool
		}
		require.NoError(t, json.Unmarshal(line, &pair))
		first, second := unhex(t, pair.A), unhex(t, pair.B)
		a, isA := Decode(first)
		b, isB := Decode(second)
		require.Equal(t, []bool{pair.Closed, pair.Closed}, []bool{isA && isB, IsValue(first) && IsValue(second)}, "%s", line)
		switch {
		case !pair.Closed:
			seen["not in the encoding"]++
			continue
		case pair.Equal && pair.A != pair.B:
			seen["equal, with other bytes"]++
		case !pair.Equal && pair.A == pair.B:
			seen["unequal, with the same bytes"]++
		case !pair.Equal:
			seen["unequal"]++
		}
		require.Equal(t, pair.Equal, Equal(a, b), "%s == %s", Show(a), Show(b))
		require.Equal(t, pair.True, IsTrue(a), Show(a))
		require.Equal(t, pair.Digest, hex.EncodeToString(Digest(a)), Show(a))
		if pair.Shown != "" {
			require.Equal(t, pair.Shown, Show(a))
		}
	}
	require.Len(t, seen, 4)
	for kind, count := range seen {
		require.Greater(t, count, 50, kind)
	}
}

func unhex(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "N", "NN", "[\xff\xff\xff\x7fN", "[\xff\xff\xff\xff", "{N0", "{NN0", "l\x00\x00\x00\x80", "u\x02\x00\x00\x00\xed\xa0", strings.Repeat("(\x01\x00\x00\x00", 5000) + "N"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, ok := Decode(data)
		require.Equal(t, ok, IsValue(data))
		if ok {
			require.NotEmpty(t, Show(value))
			require.Len(t, Digest(value), DigestBytes)
		}
	})
}
