package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTextCannotDriveTheTerminal(t *testing.T) {
	assert.Equal(t, "\\x1b[2Jé\\rA\\u009b\\u202e\tb\n\ufffd", safe("\x1b[2Jé\rA\u009b\u202e\tb\r\n\xff"))
	assert.Equal(t, "one two…", safeLine("one\n  two three", 8))
}

func TestJSONIsSafeAndLosesNothing(t *testing.T) {
	const dangerous = "\x1b\r\x7f\u009b\u202e"
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text") + dangerous
		var out strings.Builder
		require.NoError(t, (&app{stdout: &out}).printJSON(want))
		assert.False(t, strings.ContainsAny(out.String(), dangerous))
		var got string
		require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
		assert.Equal(t, want, got)
	})
}

func TestTimeLeftIgnoresWorkDoneBeforeAResume(t *testing.T) {
	p := &progress{label: "scoring"}
	p.update(80, 100, "")
	p.update(85, 100, "3 failed")
	assert.Equal(t, "scoring: 85/100 (85%), 10s, about 30s left, 3 failed", p.line(p.firstAt, p.firstAt.Add(10*time.Second)))
}
