package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/version"
)

// The names in an export.
const (
	ManifestFile = "export.json"
	EntryFile    = "run.json"
	EventsFile   = "events.jsonl"
	childrenDir  = "children/"
	tasksDir     = "tasks/"
	suitesDir    = "suites/"
	callsDir     = "calls/"
	codeDir      = "code/"
)

// format is raised whenever an older Assay could no longer audit an export.
const format = 1

// Manifest says what a folder is.
type Manifest struct {
	Format int `json:"assay_export"`
	// Version is that of the Assay that wrote the folder, and so worded its reports.
	Version string `json:"version"`
	RunID   string `json:"run_id"`
	Head    string `json:"head"`
	// Withheld says that private suites, their detail and reference solutions are left out.
	Withheld bool `json:"private_content_withheld"`
}

// line is one line of events.jsonl.
type line struct {
	Seq      int32           `json:"seq"`
	Key      string          `json:"key"`
	Type     string          `json:"type"`
	Time     time.Time       `json:"time"`
	Status   json.RawMessage `json:"status,omitempty"`
	Redacted bool            `json:"redacted,omitempty"`
	Hash     string          `json:"hash"`
	Payload  json.RawMessage `json:"payload"`
}

// Writer writes the files of one export. Each path comes once.
type Writer struct {
	put     func(path string, content []byte) error
	written map[string]bool
}

// NewWriter returns a Writer that hands each file to put.
func NewWriter(put func(path string, content []byte) error) *Writer {
	return &Writer{put: put, written: map[string]bool{}}
}

// Manifest writes the file that marks the folder as the export of a run. Written last, it also marks it as whole.
func (w *Writer) Manifest(root *Record, withheld bool) error {
	content, err := json.MarshalIndent(Manifest{
		Format: format, Version: version.String(), RunID: root.Entry.GetId(), Head: root.Entry.GetHead(), Withheld: withheld,
	}, "", "  ")
	if err != nil {
		return err
	}
	return w.put(ManifestFile, append(content, '\n'))
}

// Record writes one run's record, and the copies that make it readable.
func (w *Writer) Record(r *Record) error {
	var events bytes.Buffer
	encoder := json.NewEncoder(&events)
	encoder.SetEscapeHTML(false) // the payload must stay as it was hashed
	for _, event := range r.Events {
		l := line{
			Seq: event.GetSeq(), Key: event.GetKey(), Type: event.GetType(), Time: event.GetTime().AsTime(),
			Redacted: event.Redacted, Hash: event.GetHash(), Payload: event.GetPayload(),
		}
		var err error
		if event.GetStatus() != nil {
			l.Status, err = compactJSON(event.GetStatus())
		}
		if err := cmp.Or(err, encoder.Encode(l)); err != nil {
			return fmt.Errorf("writing event %d of run %s: %w", event.GetSeq(), r.Entry.GetId(), err)
		}
	}
	if err := cmp.Or(w.message(r.Dir+EntryFile, r.Entry), w.put(r.Dir+EventsFile, events.Bytes())); err != nil {
		return err
	}
	copies, err := r.Copies()
	if err != nil {
		return err
	}
	return w.copies(copies)
}

// Lacks reports whether a task or suite is yet to be written.
func (w *Writer) Lacks(ref string) bool { return !w.written[ref] }

// Material writes tasks and suites, but for those that it has written before.
func (w *Writer) Material(material *verifierv1.Material) error {
	for _, ref := range slices.Sorted(maps.Keys(material.GetTasks())) {
		if w.Lacks(ref) {
			w.written[ref] = true
			if err := w.message(TaskFile(ref), material.GetTasks()[ref]); err != nil {
				return err
			}
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(material.GetSuites())) {
		if suite := material.GetSuites()[ref]; w.Lacks(ref) {
			w.written[ref] = true
			if err := cmp.Or(w.message(SuiteFile(ref), suite), w.copies(SuiteCopies(ref, suite))); err != nil {
				return err
			}
		}
	}
	return nil
}

// TaskFile returns the path of a task in an export.
func TaskFile(ref string) string { return tasksDir + ref + ".json" }

// SuiteFile returns the path of a suite in an export.
func SuiteFile(ref string) string { return suitesDir + ref + ".json" }

func (w *Writer) message(path string, message proto.Message) error {
	content, err := indentedJSON(message)
	if err != nil {
		return err
	}
	return w.put(path, content)
}

func (w *Writer) copies(copies []Copy) error {
	for _, c := range copies {
		if err := w.put(c.Path, c.Content); err != nil {
			return err
		}
	}
	return nil
}
