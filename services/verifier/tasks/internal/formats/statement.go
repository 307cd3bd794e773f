package formats

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// smallNumber matches 10^{-6}, 1e-6 and 0.000001. Its groups are the exponent and the zeros.
const smallNumber = `(?:(?:10\s*(?:\^|\*\*|<sup>)\s*[{(]?|1e|\b10)\s*[-−]\s*(\d{1,2})\b|\b0\.(0+)1\b)`

var (
	errorBounds = sync.OnceValue(func() []*regexp.Regexp {
		const kind = `(?:(?:absolute|relative)\s+(?:error|precision|difference|accuracy|tolerance)|(?:error|precision|accuracy) (?:of|not|less|up to|at most|no more))`
		return []*regexp.Regexp{
			regexp.MustCompile(`(?is)` + kind + `.{0,80}?` + smallNumber),
			regexp.MustCompile(`(?is)` + smallNumber + `[^.]{0,40}?(?:absolute|relative|precision|accuracy|of the (?:actual|true|correct))`),
		}
	})
	anyCase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:print|output|letter|answer)[^.]{0,100}\bin (?:any|arbitrary|either|any of the) (?:case|register)|` +
			`(?:output|answer|checker|judge)s? (?:is|are) (?:case.insensitive|not case.sensitive)`)
	})
	fraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)-?\d+\.\d+(?:[eE][-+]?\d+)?(?:\s|$)`) })
)

// mentions spares most statements the search by a regular expression, which is slow.
func mentions(statement string, words ...string) bool {
	lower := strings.ToLower(statement)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
}

// statedTolerance finds "an absolute or relative error of 10^{-6}" in a statement. Zero means that it gives none.
func statedTolerance(statement string) float64 {
	if !mentions(statement, "absolute", "relative", "error", "precision", "accuracy", "within") {
		return 0
	}
	for _, bound := range errorBounds() {
		if match := bound.FindStringSubmatch(statement); match != nil {
			digits, _ := strconv.Atoi(match[1]) // It is empty where the zeros are written out.
			return math.Pow10(-cmp.Or(digits, len(match[2])+1))
		}
	}
	return 0
}

// allowsAnyCase finds "you may print each letter in any case" in a statement.
func allowsAnyCase(statement string) bool {
	return mentions(statement, "in any", "in arbitrary", "in either", "sensitive") && anyCase().MatchString(statement)
}
