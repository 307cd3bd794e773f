package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	maxIDLength = 200
	// maxSuiteBytes leaves room in a message between services.
	maxSuiteBytes = 224 << 20
)

// Options say how rows are read.
type Options struct {
	// Format is that of every row. Empty means that each row's fields tell.
	Format string
	// Language is that of the tasks that name none. Empty means their own, or else Python.
	Language string
	// Instruct poses BigCodeBench's tasks by their instructions, and not by their docstrings.
	Instruct bool
	// Skipping says that the caller goes on without the rows that have no tests.
	Skipping bool

	// testsOnly is for a row whose id and statement may be missing.
	testsOnly bool
}

// BadRow is a row that can't be used.
type BadRow struct {
	Err        *userfile.Error
	TaskID     string
	HasNoTests bool
}

// Reader reads the files of one data set, and holds one row at a time.
type Reader struct {
	Options
	// Task gets each task and Bad each row that can't be used. An error from either ends the reading.
	Task func(*Draft) error
	Bad  func(BadRow) error

	position int32
	// firstAt holds where each id was first seen, and repeats how often those that may repeat did.
	firstAt map[string]place
	repeats map[string]int
	files   []string
}

// place is small, since there is one for each task.
type place struct{ file, line int32 }

// Files reads one file of rows, a folder of such files, or task folders. The label names the folder.
func (r *Reader) Files(label string, files []*corev1.File) error {
	drafts, err := readFolders(label, files, r.Language)
	if err != nil {
		return err
	}
	for _, d := range drafts {
		if err := r.claimID(d); err != nil {
			return err
		}
		if err := r.Task(d); err != nil {
			return err
		}
	}
	for _, file := range files {
		if drafts == nil && (len(files) == 1 || userfile.HoldsRows(file.GetPath())) {
			if err := r.Rows(userfile.InMemory(file.GetPath(), file.GetContent())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Rows reads a file of rows.
func (r *Reader) Rows(source userfile.Source) error {
	return source.EachRow(func(row userfile.Row) error {
		from := newRecord(row, r.Options, r.position)
		r.position++
		d, err := from.read()
		if err == nil {
			err = r.claimID(d)
		}
		if err != nil {
			return r.refuse(err, from.anyID())
		}
		return r.Task(d)
	}, func(err error) error { return r.refuse(err, "") })
}

func (r *Reader) refuse(err error, taskID string) error {
	fault, ok := errors.AsType[*userfile.Error](err)
	if !ok {
		return err
	}
	return r.Bad(BadRow{Err: fault, TaskID: taskID, HasNoTests: errors.As(err, &missingTests{})})
}

func (r *Reader) claimID(d *Draft) error {
	if r.firstAt == nil {
		r.firstAt, r.repeats = map[string]place{}, map[string]int{}
	}
	if _, taken := r.firstAt[d.Task.GetId()]; taken && d.idMayRepeat {
		r.repeats[d.Task.GetId()]++
		d.Task.Id += fmt.Sprintf("#%d", r.repeats[d.Task.GetId()]+1)
	}
	id := d.Task.GetId()
	switch first, taken := r.firstAt[id]; {
	case id == "":
		return userfile.Errorf(d.file, d.line, `the task has no "task_id"`)
	case len(id) > maxIDLength || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' }):
		return userfile.Errorf(d.file, d.line, "a task's id must be one line of at most %d bytes", maxIDLength)
	case taken:
		return userfile.Errorf(d.file, d.line, "the id %s is taken, at %s", id, strings.TrimSuffix(fmt.Sprintf("%s:%d", r.files[first.file], first.line), ":0"))
	}
	if len(r.files) == 0 || r.files[len(r.files)-1] != d.file {
		r.files = append(r.files, d.file)
	}
	r.firstAt[id] = place{int32(len(r.files) - 1), int32(d.line)}
	return nil
}

// ReadRow reads a row that a trainer hands over, of which only the tests are sure to be as they were published.
func ReadRow(text string, options Options) (*Draft, error) {
	fields, ok := userfile.Members([]byte(text))
	if !ok {
		return nil, userfile.Errorf("row", 0, "is not a JSON object")
	}
	at := userfile.Row{File: "row"}
	options.Skipping, options.testsOnly = true, true
	given := newRecord(userfile.NewRow(at, fields), options, 0)
	// A trainer's prompt is often a conversation, or the data set's own with words around it.
	prompt := given.has["prompt"]
	isPython := given.has["declaration"] == nil && given.has["stop_tokens"] == nil
	if text := string(unwrap(prompt)); !isText(prompt) || isPython && isCode(text) && !startsAsCode(text) || strings.TrimSpace(text) == "" {
		prompt = []byte(`"The statement is not given."`)
	}
	fields = slices.DeleteFunc(fields, func(f userfile.Field) bool { return f.Name == "prompt" })
	fields = append(fields, userfile.Field{Name: "prompt", Raw: prompt})
	if given.has["task_id"] == nil {
		fields = append(fields, userfile.Field{Name: "task_id", Raw: []byte(`"row"`)})
	}
	return newRecord(userfile.NewRow(at, fields), options, 0).read()
}

func startsAsCode(prompt string) bool {
	first := python.Statements(prompt)[0]
	return !strings.Contains(prompt, "\n```") && (isCode(first.Source) || len(first.Lines) > 0 && first.Lines[0].Tokens[0].IsString())
}

func (r *record) read() (*Draft, error) {
	format, err := r.format()
	if err != nil {
		return nil, err
	}
	d, err := format.read(r)
	switch {
	case r.err != nil:
		return nil, r.err
	case err != nil:
		return nil, err
	}
	if err := d.answerIn(r.language); err != nil {
		return nil, r.Errorf("%v", err)
	}
	for _, suite := range d.Suites {
		if proto.Size(suite) > maxSuiteBytes {
			return nil, r.Errorf("the task's tests are over the limit of %d MiB", maxSuiteBytes>>20)
		}
	}
	d.file, d.line, d.Position = r.File, r.Line, r.position
	return d, d.addCellSettings(r)
}
