package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// Fault is a file of an export that can't be read.
type Fault struct {
	File    string
	Message string
}

// Folder is an export in memory.
type Folder struct {
	Manifest Manifest
	// Faults grows as files are read.
	Faults []Fault

	files map[string][]byte
	read  map[string]bool
	// children holds the folders of each run's children, by the run's folder.
	children map[string][]string
}

// Open takes files as an export, or refuses them as none.
func Open(files map[string][]byte) (*Folder, error) {
	f := &Folder{files: files, read: map[string]bool{}, children: map[string][]string{}}
	manifest, _ := f.File(ManifestFile)
	if json.Unmarshal(withoutBOM(manifest), &f.Manifest) != nil || f.Manifest.Format == 0 {
		return nil, status.Errorf(codes.InvalidArgument, "this is not a whole export: it has no readable %s; make one with `assay export RUN`", ManifestFile)
	}
	if f.Manifest.Format != format {
		return nil, status.Errorf(codes.InvalidArgument, "the export has the format %d, and this version of Assay reads format %d", f.Manifest.Format, format)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if dir, ok := strings.CutSuffix(name, "/"+EntryFile); ok {
			if parent, ok := strings.CutSuffix(path.Dir(dir)+"/", childrenDir); ok {
				f.children[parent] = append(f.children[parent], dir+"/")
			}
		}
	}
	return f, nil
}

func withoutBOM(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")) }

// File returns a file's content, and counts it as read.
func (f *Folder) File(name string) ([]byte, bool) {
	content, ok := f.files[name]
	f.read[name] = true
	return content, ok
}

// Unread lists the files that nothing has asked for.
func (f *Folder) Unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.files)), func(name string) bool { return f.read[name] })
}

// ChildDirs lists the folders of a run's children.
func (f *Folder) ChildDirs(r *Record) []string { return f.children[r.Dir] }

func (f *Folder) fault(file, format string, args ...any) {
	if fault := (Fault{File: file, Message: fmt.Sprintf(format, args...)}); !slices.Contains(f.Faults, fault) {
		f.Faults = append(f.Faults, fault)
	}
}

// Record reads the run in a folder. A line that can't be read is a fault, and leaves a gap in the chain.
func (f *Folder) Record(dir string) *Record {
	r := &Record{Entry: &evidencev1.Run{}, Dir: dir}
	if !f.message(dir+EntryFile, r.Entry) {
		f.fault(dir+EntryFile, "the file is missing")
	}
	content, ok := f.File(dir + EventsFile)
	if !ok {
		f.fault(dir+EventsFile, "the file is missing")
	}
	number := 0
	for text := range bytes.Lines(withoutBOM(content)) {
		if number++; len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		event, err := readLine(text)
		if err != nil {
			f.fault(dir+EventsFile, "line %d is not an event: %v", number, err)
			continue
		}
		r.Events = append(r.Events, event)
	}
	return r
}

func readLine(text []byte) (*Event, error) {
	var l line
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&l); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return nil, errors.New("text follows it")
	}
	var payload bytes.Buffer
	if err := json.Compact(&payload, l.Payload); err != nil {
		return nil, errors.New("it has no payload")
	}
	raw := &evidencev1.Event{Seq: l.Seq, Key: l.Key, Type: l.Type, Time: timestamppb.New(l.Time), Hash: l.Hash, Payload: payload.Bytes()}
	if l.Status != nil {
		raw.Status = &corev1.RunStatus{}
		if err := protojson.Unmarshal(l.Status, raw.Status); err != nil {
			return nil, err
		}
	}
	event := NewEvent(raw)
	event.Redacted = l.Redacted
	return event, nil
}

// Material returns those of the tasks and suites that the folder has, the tasks' own suites included.
func (f *Folder) Material(tasks, suites []string) *verifierv1.Material {
	material := &verifierv1.Material{Tasks: map[string]*verifierv1.StoredTask{}, Suites: map[string]*verifierv1.Suite{}}
	for _, ref := range tasks {
		if stored := (&verifierv1.StoredTask{}); f.message(TaskFile(ref), stored) {
			material.Tasks[ref] = stored
			for _, suite := range stored.GetTask().GetSuites() {
				suites = append(suites, suite.GetRef())
			}
		}
	}
	for _, ref := range suites {
		if suite := (&verifierv1.Suite{}); material.Suites[ref] == nil && f.message(SuiteFile(ref), suite) {
			material.Suites[ref] = suite
		}
	}
	return material
}

// message reports whether a file is there. One that can't be read is a fault.
func (f *Folder) message(name string, into proto.Message) bool {
	content, ok := f.File(name)
	if err := protojson.Unmarshal(withoutBOM(content), into); ok && err != nil {
		f.fault(name, "the file can't be read: %v", err)
	}
	return ok
}
