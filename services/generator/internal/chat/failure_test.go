package chat

import (
	"net/http"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"0": 0, "2": 2 * time.Second, "1.5": 1500 * time.Millisecond, "1e300": 365 * 24 * time.Hour,
		"Fri, 02 Jan 2026 03:04:35 GMT": 30 * time.Second, "Thu, 01 Jan 2026 00:00:00 GMT": 0,
	} {
		wait, given := retryAfter(http.Header{"Retry-After": {value}}, now)
		assert.True(t, given, value)
		assert.Equal(t, want, wait, value)
	}
	for _, value := range []string{"", "soon", "-1", "NaN"} {
		_, given := retryAfter(http.Header{"Retry-After": {value}}, now)
		assert.False(t, given, value)
	}
}

func FuzzParseError(f *testing.F) {
	f.Add([]byte(`[{"error":{"message":"a\u001b[2J\nb","code":429}}]`))
	f.Add([]byte("\xff<html>"))
	f.Fuzz(func(t *testing.T, body []byte) {
		message := oneLine(parseError(body).message)
		assert.True(t, utf8.ValidString(message))
		assert.NotContains(t, message, "\x1b")
		assert.Less(t, len(message), 500)
	})
}
