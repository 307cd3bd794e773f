package onecell

import (
	"bytes"
	"crypto/sha256"
	"math"
	"slices"
	"strconv"
	"strings"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/compare"
)

// calls are the tests of a table.
type calls struct {
	*cellv1.Table
	path string
}

// Calls returns a table's tests. path is the file that they came from, if any.
func Calls(table *cellv1.Table, path string) Tests { return calls{table, path} }

func (c calls) count() int { return len(c.Rows) }

func (c calls) question(index int) ([]byte, bool) {
	return c.Rows[index].Call, len(c.Rows[index].Call) > 0
}

func (c calls) seconds(index int) float64 { return c.Rows[index].Seconds }

func (c calls) appeal(_ int, answer []byte) [][]byte { return [][]byte{answer} }

func (c calls) judge(index int, answer []byte, defined []string) Finding {
	row := c.Rows[index]
	switch row.Relation {
	case "":
		return Finding{Outcome: open}
	case "anything":
		return passed
	case "skipped":
		return Finding{Outcome: outcome.Skipped, Message: row.Message}
	case "broken":
		return Finding{Outcome: outcome.Unverified, Cause: "BROKEN_TESTS", Message: row.Message}
	case "name":
		if slices.Contains(defined, row.Name) {
			return Finding{Outcome: open}
		}
		return Finding{Outcome: outcome.Unverified, Cause: "BROKEN_TESTS", Message: "NameError: name '" + row.Name + "' is not defined"}
	case "reference":
		if isReferences(row.Expected, answer) {
			return passed
		}
		return Finding{Outcome: appealed}
	}
	switch isRight, isKnown := holds(row, answer); {
	case !isKnown, isRight && row.GoesOn:
		return Finding{Outcome: open}
	case !isRight:
		return wrong(row.Message)
	}
	return passed
}

func isReferences(expected, answer []byte) bool {
	if hash, isLong := bytes.CutPrefix(expected, []byte("#")); isLong {
		sum := sha256.Sum256(answer)
		return bytes.Equal(hash, sum[:])
	}
	return bytes.Equal(expected, answer)
}

// holds works out an assert.
func holds(row *cellv1.Row, answer []byte) (isRight, isKnown bool) {
	actual, expected, ok := operands(row, answer)
	switch row.Relation {
	case "==", "!=":
		return compare.Equal(actual, expected) == (row.Relation == "=="), ok
	case "is", "is not":
		// Only None, True and False are tested so, and each has one encoding.
		return bytes.Equal(answer, row.Expected) == (row.Relation == "is"), ok
	case "near":
		distance, _ := actual.(float64)
		return distance < row.Tolerance, ok
	}
	return compare.IsTrue(actual) == (row.Relation == "a true value"), ok
}

// operands returns the two sides of an assert's comparison.
func operands(row *cellv1.Row, answer []byte) (actual, expected compare.Value, ok bool) {
	if len(row.Call) == 0 {
		answer = row.Expected
	}
	actual, ok = compare.Decode(answer)
	expected, isRead := compare.Decode(row.Expected)
	if row.Relation == "near" {
		given, isNumber := compare.Float(actual)
		wanted, _ := compare.Float(expected)
		return math.Abs(given - wanted), row.Tolerance, ok && isNumber
	}
	return actual, expected, ok && (isRead || strings.HasPrefix(row.Relation, "a "))
}

func (c calls) digest(answer []byte) []byte {
	if value, ok := compare.Decode(answer); ok {
		return compare.Digest(value)
	}
	return nil
}

func (c calls) describe(index int, answer []byte) *corev1.TestDetail {
	row := c.Rows[index]
	detail := &corev1.TestDetail{Id: row.Id, File: c.path, Line: row.Line, Input: row.Source}
	if !c.IsScript {
		detail.Id = c.Noun + " " + strconv.Itoa(index+1)
	}
	hasValues := answer != nil || len(row.Call) == 0
	switch row.Relation {
	case "skipped", "broken", "name":
	case "anything", "reference":
		call, _ := compare.Decode(row.Call)
		actual, isRead := compare.Decode(answer)
		if hasValues && !isRead {
			return nil
		}
		arguments := "[...]"
		if both, _ := call.(compare.List); len(both) > 0 {
			arguments = compare.Show(both[0])
		}
		detail.Input = c.Function + "(" + arguments[1:len(arguments)-1] + ")"
		if expected, isKept := compare.Decode(row.Expected); isKept {
			detail.Expected = compare.Show(expected)
		}
		if hasValues {
			detail.Actual = compare.Show(actual)
		}
	default:
		detail.Expected = strings.NewReplacer("==", "", "near", "<").Replace(row.Relation)
		if actual, expected, _ := operands(row, answer); hasValues {
			if detail.Actual = compare.Show(actual); !strings.HasPrefix(row.Relation, "a ") {
				detail.Expected = strings.TrimSpace(detail.GetExpected() + " " + compare.Show(expected))
			}
		}
	}
	return detail
}
