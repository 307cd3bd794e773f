package store

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func requireStorable(t require.TestingT, s string) {
	stored := text(s).escaped()
	require.True(t, utf8.ValidString(stored))
	require.NotContains(t, stored, "\x00")
	var back text
	require.NoError(t, back.Scan(stored))
	require.Equal(t, s, string(back))
	require.NoError(t, back.Scan(s), "text that was changed by hand still reads")
}

func TestTextRoundTrips(t *testing.T) {
	awkward := rapid.SliceOf(rapid.SampledFrom([]byte("\x00\x0101af\xff\xef\xbf\xbd")))
	rapid.Check(t, func(t *rapid.T) { requireStorable(t, string(awkward.Draw(t, "text"))) })
}

func FuzzText(f *testing.F) {
	f.Add("a\x00\x0100\xff\ufffd\x01")
	f.Fuzz(func(t *testing.T, s string) { requireStorable(t, s) })
}
