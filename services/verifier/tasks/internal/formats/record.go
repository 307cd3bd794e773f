package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

// rawFields holds the JSON of an object's fields, without those that are null.
type rawFields map[string][]byte

func fieldsOf(members []userfile.Field) rawFields {
	has := rawFields{}
	for _, field := range members {
		if !bytes.Equal(field.Raw, []byte("null")) {
			has[field.Name] = field.Raw
		}
	}
	return has
}

// object returns the fields of a JSON object, or of one that a string holds. For any other value it is empty.
func object(raw []byte) rawFields {
	members, _ := userfile.Members(unwrap(raw))
	return fieldsOf(members)
}

// list is [object] for a list.
func list(raw []byte) [][]byte {
	items, _ := userfile.Items(unwrap(raw))
	return items
}

func isText(raw []byte) bool { return bytes.HasPrefix(raw, []byte(`"`)) }

// unwrap returns what a JSON string holds, which in many data sets is more JSON, or else raw itself.
func unwrap(raw []byte) []byte {
	var inner string
	if isText(raw) && json.Unmarshal(raw, &inner) == nil {
		return []byte(inner)
	}
	return raw
}

// text returns the first of the named fields that is not blank, as text.
func (f rawFields) text(names ...string) string {
	for _, name := range names {
		if text := string(unwrap(f[name])); strings.TrimSpace(text) != "" {
			return unixLines(text)
		}
	}
	return ""
}

// id returns the first of the named fields that holds an id.
func (f rawFields) id(names ...string) string {
	for _, name := range names {
		var id userfile.ID
		if json.Unmarshal(f[name], &id) == nil && id != "" {
			return string(id)
		}
	}
	return ""
}

// record is a row with its fields found. It decodes only those that are asked for, since others may be huge.
type record struct {
	userfile.Row
	has      rawFields
	options  Options
	position int32
	// err is the first field that had a value of the wrong type.
	err error
	// language is the one that the task is to be answered in, once its format is known.
	language *language.Language
}

func newRecord(row userfile.Row, options Options, position int32) *record {
	return &record{Row: row, has: fieldsOf(row.Fields()), options: options, position: position}
}

// decode reads a field, if the row has it. kind says what its value must be.
func (r *record) decode(name string, into any, kind string) {
	if raw := r.has[name]; raw != nil && json.Unmarshal(raw, into) != nil {
		r.err = cmp.Or(r.err, r.Errorf("%q must be %s", name, kind))
	}
}

// text returns the first of the named strings that is not blank. A data frame's NaN counts as none.
func (r *record) text(names ...string) string {
	for _, name := range names {
		var text string
		if string(r.has[name]) != "NaN" {
			r.decode(name, &text, "a string")
		}
		if strings.TrimSpace(text) != "" {
			return unixLines(text)
		}
	}
	return ""
}

// statement returns a field that every task must have, or else the row's prompt.
func (r *record) statement(name string) string {
	text := r.text(name)
	if text == "" {
		text = promptText(r.has["prompt"])
	}
	if text == "" {
		r.err = cmp.Or(r.err, r.Errorf("the task has no %q", name))
	}
	return text
}

// promptText returns a prompt, or what the user says last in one that is a conversation.
func promptText(raw []byte) (text string) {
	if isText(raw) {
		return unixLines(string(unwrap(raw)))
	}
	for _, item := range list(raw) {
		if turn := object(item); turn.text("role") == "user" {
			text = turn.text("content")
		}
	}
	return text
}

// number is the id of a row that has none: its position.
func (r *record) number() string { return strconv.Itoa(int(r.position)) }

// anyID returns what a row that can't be used seems to be called.
func (r *record) anyID() string {
	id := cmp.Or(r.has.id("task_id", "problem_id", "question_id", "id"), object(r.has["extra_info"]).id("index", "id"), r.has.id("name"))
	return strings.ToValidUTF8(id[:min(len(id), maxIDLength)], "")
}

// date returns a field as the number YYYYMMDD, or zero. A data frame writes a date as milliseconds.
func (r *record) date(name string) int32 {
	text := r.has.text(name)
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	if err != nil {
		milliseconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0
		}
		day = time.UnixMilli(milliseconds).UTC()
	}
	return DayNumber(day)
}

// DayNumber returns a date as the number YYYYMMDD.
func DayNumber(day time.Time) int32 {
	return int32(day.Year()*10000 + int(day.Month())*100 + day.Day())
}

// missingTests marks the error of a row that has no tests.
type missingTests struct{ error }

func (m missingTests) Unwrap() error { return m.error }

func noTests(row userfile.Row, format string, args ...any) error {
	return missingTests{row.Errorf("%s", fmt.Sprintf(format, args...))}
}
