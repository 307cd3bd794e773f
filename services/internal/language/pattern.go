package language

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression, compiled on first use. An empty one matches nothing.
type Pattern string

var compiled sync.Map

// Regexp panics on a mistake, since patterns come from embedded files and a test compiles them all.
func (p Pattern) Regexp() *regexp.Regexp {
	if p == "" {
		p = `[^\s\S]`
	}
	known, found := compiled.Load(p)
	if !found {
		known, _ = compiled.LoadOrStore(p, regexp.MustCompile(string(p)))
	}
	return known.(*regexp.Regexp)
}

// In reports whether the pattern matches anywhere in a text.
func (p Pattern) In(text string) bool { return p.Regexp().MatchString(text) }

// Group returns the first group that took part in the first match, or "".
func (p Pattern) Group(text string) string {
	for i, group := range p.Regexp().FindStringSubmatch(text) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}
