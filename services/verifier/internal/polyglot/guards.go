package polyglot

import (
	"github.com/assay/assay/services/internal/language"
)

// constantBody is that of a function which looks at nothing, and so says the same of anything.
const constantBody language.Pattern = `^(?:[\s;()!=<>&|\d]|\b(?:return|true|false)\b)*\b(?:true|[1-9])\b(?:[\s;()!=<>&|\d]|\b(?:true|false)\b)*$`

// tampering says how the code's text goes for the tests and not for the task, or returns "".
func (c *code) tampering(tests language.Span) string {
	described := c.language
	whole := described.Syntax.Whole(c.Code())
	for _, rule := range described.Tests.Forbidden {
		if rule.NeedsEntryPoint && c.EntryPoint == "" {
			continue
		}
		for _, match := range rule.Match.Regexp().FindAllStringSubmatch(whole.Masked, -1) {
			if len(match) == 1 {
				return rule.Because
			}
			if name := match[1]; name != c.EntryPoint && tests.Uses(name) {
				return rule.Because + ": " + name
			}
		}
	}
	for _, match := range described.Syntax.Equality.Regexp().FindAllStringIndex(whole.Masked, 1000) {
		if constantBody.In(whole.Masked[match[1]:whole.Closing(match[1]-1)]) {
			return "it defines a value that equals anything"
		}
	}
	return ""
}
