package compare

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

var (
	integer = regexp.MustCompile(`^[+-]*\d+$`)
	// decimal has a sign, the digits on each side of the point, and an exponent.
	decimal = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,18}))?$`)
)

// Output reports whether a program printed what was expected, by the suite's rule. It leaves the suite's checker out.
func Output(suite *verifierv1.Stdio, expected, actual string) bool {
	if expected == actual {
		return true
	}
	if suite.GetIgnoreCase() {
		expected, actual = strings.ToLower(expected), strings.ToLower(actual)
	}
	tolerance := suite.GetTolerance()
	isClose := func(wanted, given string) bool { return tolerance > 0 && near(wanted, given, tolerance) }
	switch suite.GetComparison() {
	case verifierv1.Comparison_COMPARISON_LINES:
		return allPairs(lines(expected), lines(actual), func(wanted, given string) bool {
			return tolerance > 0 && allPairs(tokens(wanted), tokens(given), isClose)
		})
	case verifierv1.Comparison_COMPARISON_DECIMAL_LINES:
		return allPairs(bareLines(expected), bareLines(actual), sameDecimals)
	}
	return allPairs(tokens(expected), tokens(actual), isClose)
}

// OutputDigest is the same for outputs that have the same tokens, or lines where the suite compares those.
func OutputDigest(suite *verifierv1.Stdio, actual string) []byte {
	split := tokens
	if suite.GetComparison() == verifierv1.Comparison_COMPARISON_LINES {
		split = lines
	}
	var parts List
	for part := range split(actual) {
		parts = append(parts, part)
	}
	return Digest(parts)
}

// isSpace is Python's, which has four separators that Go's lacks.
func isSpace(r rune) bool { return unicode.IsSpace(r) || (r >= 0x1c && r <= 0x1f) }

func tokens(text string) iter.Seq[string] { return strings.FieldsFuncSeq(text, isSpace) }

func lines(text string) iter.Seq[string] { return trimmedLines(text, strings.TrimRightFunc) }

func bareLines(text string) iter.Seq[string] { return trimmedLines(text, strings.TrimFunc) }

func trimmedLines(text string, trim func(string, func(rune) bool) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.SplitSeq(trim(text, isSpace), "\n") {
			if !yield(trim(line, isSpace)) {
				return
			}
		}
	}
}

// allPairs reports whether the two are as long, and each pair is the same text or else alike.
func allPairs(wanted, given iter.Seq[string], alike func(wanted, given string) bool) bool {
	next, stop := iter.Pull(given)
	defer stop()
	for a := range wanted {
		if b, ok := next(); !ok || (a != b && !alike(a, b)) {
			return false
		}
	}
	_, hasMore := next()
	return !hasMore
}

func near(expected, actual string, tolerance float64) bool {
	// An integer is an exact answer, even beside others that are not.
	if !decimal.MatchString(expected) || !decimal.MatchString(actual) || (integer.MatchString(expected) && integer.MatchString(actual)) {
		return false
	}
	wanted, badWanted := strconv.ParseFloat(expected, 64)
	given, badGiven := strconv.ParseFloat(actual, 64)
	return badWanted == nil && badGiven == nil && math.Abs(wanted-given) <= tolerance*max(1, math.Abs(wanted))
}

// sameDecimals reports whether two lines hold only numbers, and the same ones.
func sameDecimals(expected, actual string) bool {
	for token := range tokens(expected) {
		if exactly(token) == "" {
			return false
		}
	}
	return allPairs(tokens(expected), tokens(actual), func(wanted, given string) bool { return exactly(wanted) == exactly(given) })
}

// exactly spells a number in the one way of its value, and anything else as nothing.
func exactly(token string) string {
	parts := decimal.FindStringSubmatch(token)
	if parts == nil || parts[2]+parts[3] == "" {
		return ""
	}
	digits := strings.TrimLeft(parts[2]+parts[3], "0")
	if digits == "" {
		return "0"
	}
	exponent, _ := strconv.Atoi(parts[4])
	return fmt.Sprint(parts[1] == "-", " 0.", strings.TrimRight(digits, "0"), "e", exponent+len(digits)-len(parts[3]))
}
