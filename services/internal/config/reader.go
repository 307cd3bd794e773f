package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Reader parses settings and collects every mistake, so that one message names them all.
type Reader struct {
	settings *Settings
	mistakes []string
}

// Read starts reading a group of settings. Check Err at the end.
func (s *Settings) Read() *Reader { return &Reader{settings: s} }

// Err reports the mistakes so far as FailedPrecondition.
func (r *Reader) Err() error {
	if len(r.mistakes) == 0 {
		return nil
	}
	return status.Error(codes.FailedPrecondition, strings.Join(r.mistakes, "; "))
}

// Failf records a mistake that the typed methods can't see, such as one between two settings.
func (r *Reader) Failf(format string, args ...any) {
	if mistake := fmt.Sprintf(format, args...); !slices.Contains(r.mistakes, mistake) {
		r.mistakes = append(r.mistakes, mistake)
	}
}

// Reject records that a setting is not what it must be. It quotes the value: don't use it for a secret.
func (r *Reader) Reject(name, want string) {
	value, origin := r.find(name)
	r.Failf("%s must be %s, but %s sets it to %.80q", name, want, origin, value)
}

// find returns a setting's text and its source. An empty value counts as unset, and hides those below it.
func (r *Reader) find(name string) (value, origin string) {
	for _, src := range r.settings.sources {
		if line, ok := src.brokenLines[name]; ok {
			r.Failf("%s:%d: write %s=value, and close any quotes on the same line", src.name, line, name)
			break
		}
		if value, ok := src.lookup(name); ok {
			return strings.TrimSpace(value), src.name
		}
	}
	return "", ""
}

func (r *Reader) text(name string) string {
	value, _ := r.find(name)
	return value
}

// String returns a setting's text.
func (r *Reader) String(name, fallback string) string {
	if value := r.text(name); value != "" {
		return value
	}
	return fallback
}

// List returns the non-empty items of a comma-separated setting.
func (r *Reader) List(name string) []string {
	var items []string
	for item := range strings.SplitSeq(r.text(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// OneOf returns one of choices, matched in any case.
func (r *Reader) OneOf(name, fallback string, choices ...string) string {
	return parse(r, name, fallback, "one of "+strings.Join(choices, ", "), func(text string) (string, bool) {
		for _, choice := range choices {
			if strings.EqualFold(choice, text) {
				return choice, true
			}
		}
		return "", false
	})
}

// Int returns a whole number from least to most.
func (r *Reader) Int(name string, fallback, least, most int) int {
	return parse(r, name, fallback, fmt.Sprintf("a whole number from %d to %d", least, most), func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= least && n <= most
	})
}

// Float returns a number from least to most.
func (r *Reader) Float(name string, fallback, least, most float64) float64 {
	return parse(r, name, fallback, fmt.Sprintf("a number from %g to %g", least, most), func(text string) (float64, bool) {
		x, err := strconv.ParseFloat(text, 64)
		return x, err == nil && x >= least && x <= most
	})
}

// Bool takes true, yes, on and 1, and their opposites.
func (r *Reader) Bool(name string, fallback bool) bool {
	return parse(r, name, fallback, "true or false", func(text string) (bool, bool) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, true
		case "false", "no", "off", "0":
			return false, true
		}
		return false, false
	})
}

// Duration takes what ParseDuration does.
func (r *Reader) Duration(name string, fallback time.Duration) time.Duration {
	return parse(r, name, fallback, "a time such as 30s or 5m", func(text string) (time.Duration, bool) {
		d, err := ParseDuration(text)
		return d, err == nil
	})
}

// ParseDuration reads a time that is not negative: `1m30s`, or a bare number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 && seconds < math.MaxInt32 {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%q is not a time such as 3, 500ms or 5m", text)
}

// Path returns an absolute path. It expands a leading `~`, which no shell has done in an env file.
func (r *Reader) Path(name, fallback string) string {
	return parse(r, name, fallback, "a path", func(text string) (string, bool) {
		if text == "~" || strings.HasPrefix(filepath.ToSlash(text), "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", false
			}
			text = filepath.Join(home, text[1:])
		}
		path, err := filepath.Abs(text)
		return path, err == nil
	})
}

func parse[T any](r *Reader, name string, fallback T, want string, convert func(string) (T, bool)) T {
	text := r.text(name)
	if text == "" {
		return fallback
	}
	value, ok := convert(text)
	if !ok {
		r.Reject(name, want)
		return fallback
	}
	return value
}
