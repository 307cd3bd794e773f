package artifact

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// shownViolation is how many characters are kept at each end of a violation, which may quote a whole artifact.
const shownViolation = 100

func compileSchema(source string) (*jsonschema.Resolved, error) {
	var document any
	if err := json.Unmarshal([]byte(source), &document); err != nil {
		return nil, err
	}
	if err := checkSchema(document); err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(source), &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

func validate(schema *jsonschema.Resolved, compact []byte) *Refusal {
	// Decoded afresh, since the validator takes a json.Number for a string.
	var value any
	err := json.Unmarshal(compact, &value)
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return refuse(Schema, "it does not match the schema%s", violation(err.Error()))
	}
	return nil
}

var (
	// enclosing matches the schemas that the validator names on its way in, and captures the last.
	enclosing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:validating (.*?): )+`) })
	// fraction matches a number as the validator writes it, such as 3/2.
	fraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+: )(-?\d+/\d+)( is .*)`) })
)

// violation rewords the validator's error as " at PLACE: what is wrong".
func violation(text string) string {
	place := ""
	if match := enclosing().FindStringSubmatch(text); match != nil {
		if text = text[len(match[0]):]; strings.HasPrefix(match[1], "/") {
			place = " at " + match[1]
		}
	}
	if match := fraction().FindStringSubmatch(text); match != nil {
		if exact, ok := new(big.Rat).SetString(match[2]); ok {
			value, _ := exact.Float64()
			text = match[1] + strconv.FormatFloat(value, 'g', -1, 64) + match[3]
		}
	}
	text = strings.ReplaceAll(text, "<invalid reflect.Value>", "null")
	if runes := []rune(text); len(runes) > 2*shownViolation {
		text = string(runes[:shownViolation]) + "…" + string(runes[len(runes)-shownViolation:])
	}
	return fmt.Sprintf("%s: %s", place, text)
}
