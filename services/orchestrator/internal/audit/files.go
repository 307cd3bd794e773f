package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"reflect"
	"strings"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/version"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkCopies derives an export's readable files from its record again.
func (r *runAudit) checkCopies(context.Context) error {
	if r.folder == nil {
		return nil
	}
	copies, err := r.Copies()
	if err != nil {
		r.find(checkFiles, nil, "the record's reports can't be made again: %v", err)
	}
	r.compareCopies(copies)
	return nil
}

func (r *runAudit) compareCopies(copies []export.Copy) {
	for _, c := range copies {
		r.count(checkFiles, 1)
		content, ok := r.folder.File(c.Path)
		line, got, want := firstDifference(c.Path, content, c.Content)
		switch {
		case ok && line == 0, c.Path == figure.ResultsFile && figure.SameResults(bytes.TrimPrefix(content, []byte("\ufeff")), c.Content):
		case c.Worded && r.folder.Manifest.Version != version.String():
			r.skip("%s is not as this version of Assay would write it; version %.40s wrote the export", c.Path, r.folder.Manifest.Version)
		case !ok:
			r.findIn(checkFiles, c.Path, c.Event, "the file is missing")
		default:
			got, want = excerpts(got, want)
			r.findIn(checkFiles, c.Path, c.Event, "line %d has %s, but the record gives %s", line, got, want)
		}
	}
}

// firstDifference returns the first line in which two files differ, or 0. It allows for what
// version control and editors do to a file: other line ends, a byte-order mark, and JSON laid out anew.
func firstDifference(name string, content, derived []byte) (line int, got, want string) {
	if bytes.Equal(content, derived) {
		return 0, "", ""
	}
	lines := func(data []byte) []string {
		text := strings.TrimPrefix(string(data), "\ufeff")
		return strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	}
	var x, y any
	if path.Ext(name) == ".json" && json.Unmarshal(content, &x) == nil && json.Unmarshal(derived, &y) == nil && reflect.DeepEqual(x, y) {
		return 0, "", ""
	}
	a, b := lines(content), lines(derived)
	for i := range max(len(a), len(b)) {
		got, want = strings.Join(a[min(i, len(a)):min(i+1, len(a))], ""), strings.Join(b[min(i, len(b)):min(i+1, len(b))], "")
		if got != want {
			return i + 1, got, want
		}
	}
	return 0, "", ""
}

// checkFolder reports what is wrong with an export as a whole, once its runs have been read.
func (a *auditor) checkFolder(root *export.Record) {
	find := func(file, message string) {
		a.add(&orchestratorv1.AuditFinding{Check: checkFiles, RunId: root.Entry.GetId(), File: file, Message: message})
	}
	for _, fault := range a.folder.Faults {
		find(fault.File, fault.Message)
	}
	manifest := a.folder.Manifest
	if manifest.RunID != root.Entry.GetId() || manifest.Head != root.Entry.GetHead() {
		find(export.ManifestFile, "the run's id or last hash is not the one that was exported")
	}
	if redacted := a.result.GetRedactedEvents(); redacted > 0 {
		a.note("%d events lack their private detail, so they were held to the steps around them and not to their own hashes", redacted)
	}
	for _, name := range a.folder.Unread() {
		// People keep notes beside an export. Within its folders, a stray file would pass for part of the record.
		if strings.Contains(name, "/") || name == "result.json" {
			find(name, "the record does not account for this file")
		} else {
			a.note("%.100s is no part of the export, and was not checked", name)
		}
	}
}
