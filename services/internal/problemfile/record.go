package problemfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// Record reads a record's file.
func Record(name string) (*orchestratorv1.VerificationRecord, error) {
	text, err := userfile.ReadText(name)
	if err != nil {
		return nil, err
	}
	var head struct{ Format string }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &head)); ok {
		return nil, userfile.Errorf(name, 1+strings.Count(text[:syntax.Offset], "\n"), "not a record, which is JSON: %v", syntax)
	}
	if !strings.HasPrefix(head.Format, "assay.record/") {
		return nil, userfile.Errorf(name, 0, "not a record; `assay verify` and `assay search` write them")
	}
	record := &orchestratorv1.VerificationRecord{}
	if err := protojson.Unmarshal([]byte(text), record); err != nil {
		return nil, userfile.Errorf(name, 0, "not a record that this version can read: %v", err)
	}
	return record, nil
}

// WriteJSON writes a message as indented JSON, as [Write] does.
func WriteJSON(name string, message proto.Message) error {
	compact, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil {
		return err
	}
	// protojson varies its white space on purpose, which would show in a diff of two records.
	var indented bytes.Buffer
	if err := json.Indent(&indented, compact, "", "  "); err != nil {
		return err
	}
	return Write(name, append(indented.Bytes(), '\n'))
}

// Write makes the file's folder, and replaces the file whole or not at all.
func Write(name string, content []byte) error {
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		// Renaming would replace a link or a device, such as /dev/stdout.
		return unwritable(name, os.WriteFile(name, content, 0o666))
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return unwritable(name, err)
	}
	partial := name + ".partial"
	err := os.WriteFile(partial, content, 0o666)
	if err == nil {
		err = os.Rename(partial, name)
	}
	if err != nil {
		_ = os.Remove(partial)
	}
	return unwritable(name, err)
}

func unwritable(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return userfile.Errorf(name, 0, "can't be written: %v", err)
}

// Locations returns the ways from a record's file to target: the relative path, which holds when
// the two are moved together, and the absolute one, which holds when the record moves alone.
func Locations(record, target string) []string {
	absolute, err := filepath.Abs(target)
	if err != nil {
		return nil
	}
	locations := []string{filepath.ToSlash(absolute)}
	if from, err := filepath.Abs(filepath.Dir(record)); err == nil {
		if relative, err := filepath.Rel(from, absolute); err == nil {
			locations = slices.Insert(locations, 0, filepath.ToSlash(relative))
		}
	}
	return locations
}

// Locate returns the first of a record's locations that is found, or "".
func Locate(record string, locations []string, found func(name string) bool) string {
	for _, location := range locations {
		name := filepath.FromSlash(location)
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(record), name)
		}
		if found(name) {
			return name
		}
	}
	return ""
}

// Content returns the bytes of a record's artifact.
func Content(artifact *orchestratorv1.RecordedArtifact) []byte {
	if binary := artifact.GetBinary(); binary != nil {
		return binary
	}
	return []byte(artifact.GetText())
}
