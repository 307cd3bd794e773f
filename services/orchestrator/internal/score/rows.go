package score

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// readSample returns a row's task, as the row spells it, and its answer.
func readSample(row userfile.Row, extract bool) (taskID string, answer grade.Answer, err error) {
	var fields struct {
		TaskID     userfile.ID     `json:"task_id"`
		QuestionID json.RawMessage `json:"question_id"`
		ProblemID  json.RawMessage `json:"problem_id"`
		Solution   *string         `json:"solution"`
		Completion *string         `json:"completion"`
	}
	if err := row.Decode(&fields); err != nil {
		return "", answer, err
	}
	for _, other := range []json.RawMessage{fields.QuestionID, fields.ProblemID} {
		if fields.TaskID == "" {
			_ = json.Unmarshal(other, &fields.TaskID) // What is no id is as good as none.
		}
	}
	switch {
	case fields.TaskID == "":
		return "", answer, row.Errorf(`the sample has no "task_id"%s`, fieldList(row))
	// A table that mixes both kinds of row fills its gaps with "".
	case fields.Solution != nil && (*fields.Solution != "" || fields.Completion == nil):
		answer = grade.Answer{Form: grade.Module, Text: *fields.Solution}
	case fields.Completion != nil:
		answer = grade.Answer{Form: grade.Completion, Text: *fields.Completion}
	default:
		return "", answer, row.Errorf(`the sample has no text under "completion" or "solution"%s`, fieldList(row))
	}
	if len(answer.Text) > grade.MaxAnswerBytes {
		return "", answer, row.Errorf("the sample is over the limit of %d MiB", grade.MaxAnswerBytes>>20)
	}
	if extract {
		answer.Form = grade.Reply
	}
	return string(fields.TaskID), answer, nil
}

// oneRowEach splits a row in LiveCodeBench's layout, which lists all of a task's samples. Each new row has
// its item of every such list, under the list's name less "_list", and the answer as its "solution".
func oneRowEach(row userfile.Row, extract bool) ([]userfile.Row, error) {
	if !bytes.Contains(row.Raw, []byte(`_list"`)) {
		return []userfile.Row{row}, nil
	}
	fields, lists := row.Fields(), map[string][][]byte{}
	for _, field := range fields {
		if (field.Name == "solution" || field.Name == "completion") && field.Raw[0] == '"' {
			return []userfile.Row{row}, nil
		}
		if items, isList := userfile.Items(field.Raw); isList && strings.HasSuffix(field.Name, "_list") {
			lists[field.Name] = items
		}
	}
	answers := "code_list"
	if extract && lists["output_list"] != nil {
		answers = "output_list"
	}
	switch {
	case lists[answers] == nil && lists["output_list"] != nil:
		return nil, row.Errorf(`the sample has raw replies under "output_list", and no "code_list": give --extract`)
	case lists[answers] == nil:
		return []userfile.Row{row}, nil
	}
	rows := make([]userfile.Row, len(lists[answers]))
	for i := range rows {
		var own []userfile.Field
		for _, field := range fields {
			switch items := lists[field.Name]; {
			case field.Name == "question_id" && !slices.ContainsFunc(fields, func(f userfile.Field) bool { return f.Name == "task_id" }):
				own = append(own, userfile.Field{Name: "task_id", Raw: field.Raw})
			case field.Name == answers:
				field = userfile.Field{Name: "solution", Raw: items[i]}
				if string(field.Raw) == "null" {
					field.Raw = []byte(`""`) // Its harness found no code in the reply.
				}
			case len(items) == len(rows):
				field = userfile.Field{Name: strings.TrimSuffix(field.Name, "_list"), Raw: items[i]}
			}
			own = append(own, field)
		}
		rows[i] = userfile.NewRow(row, own)
	}
	return rows, nil
}

// readGenerated returns a row's task, as the row spells it, and the tests that a model wrote for it.
func readGenerated(row userfile.Row) (taskID string, tests []string, err error) {
	var fields struct {
		TaskID userfile.ID `json:"task_id"`
		Tests  *[]string   `json:"tests"`
	}
	switch err := row.Decode(&fields); {
	case err != nil:
		return "", nil, err
	case fields.TaskID == "":
		return "", nil, row.Errorf(`the row has no "task_id"%s`, fieldList(row))
	case fields.Tests == nil:
		return "", nil, row.Errorf(`the row has no list of asserts under "tests"%s`, fieldList(row))
	}
	return string(fields.TaskID), *fields.Tests, nil
}

// fieldList ends an error with the names that the row does have, among which the cause often shows.
func fieldList(row userfile.Row) string {
	const most = 12
	var names []string
	for _, field := range row.Fields() {
		if names = append(names, strconv.Quote(clip(field.Name, 40))); len(names) == most {
			break
		}
	}
	if len(names) == 0 {
		return "; it is an empty object"
	}
	return "; its fields are " + strings.Join(names, ", ")
}

// resultRow returns a sample's line of output: its own fields as written, and then the results,
// which replace any fields of the same names.
func resultRow(row userfile.Row, result *orchestratorv1.SampleResult, selecting bool) string {
	var added []userfile.Field
	add := func(name string, value any) { added = append(added, userfile.Field{Name: name, Raw: marshal(value)}) }
	if result.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM {
		add("passed", nil)
	} else {
		add("passed", result.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED)
	}
	add("result", result.GetResult())
	add("assurance", cmp.Or(result.GetAssurance(), outcome.Separate))
	add("caveats", append([]string{}, result.GetCaveats()...))
	if result.BasePassed != nil {
		add("base_passed", result.GetBasePassed())
	}
	if selecting {
		add("selected", result.GetSelected())
	}
	if result.Confidence != nil {
		add("confidence", result.GetConfidence())
	}
	own := slices.DeleteFunc(row.Fields(), func(field userfile.Field) bool {
		return slices.ContainsFunc(added, func(f userfile.Field) bool { return f.Name == field.Name })
	})
	line := append(make([]byte, 0, len(row.Raw)+len(result.GetResult())+128), '{')
	for i, field := range append(own, added...) {
		if i > 0 {
			line = append(line, ", "...)
		}
		line = appendOnOneLine(append(append(line, marshal(field.Name)...), ": "...), field.Raw)
	}
	return string(append(line, '}'))
}

// marshal encodes a string, a list of them, a flag, a finite number or nil, none of which can fail.
func marshal(value any) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return []byte("null")
	}
	return []byte(strings.TrimSuffix(out.String(), "\n"))
}

// appendOnOneLine appends a JSON value, spaced as Python spaces it. It works on the text, which
// keeps big integers, NaN and lone surrogates as they were written.
func appendOnOneLine(line, value []byte) []byte {
	quoted, escaped := false, false
	for _, c := range value {
		switch {
		case quoted:
			quoted, escaped = escaped || c != '"', !escaped && c == '\\'
			line = append(line, c)
		case c == ',' || c == ':':
			line = append(line, c, ' ')
		case c > ' ':
			quoted = c == '"'
			line = append(line, c)
		}
	}
	return line
}

// clip cuts text to at most limit bytes and a mark, in memory of its own.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
