package cli

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// resultsFile is the file that --out names. It is written under another name and then renamed, so
// that a run which stops short neither destroys earlier results nor passes for complete. A nil one
// takes no rows.
type resultsFile struct {
	// name is empty for a device or a pipe, which is written as it stands.
	name    string
	file    *os.File
	created os.FileInfo
	zipped  *gzip.Writer
	buffer  *bufio.Writer
	rows    int
}

func createResultsFile(name string) (out *resultsFile, err error) {
	if name == "" {
		return nil, nil
	}
	out = &resultsFile{}
	info, statErr := os.Lstat(name)
	target, _ := os.Stat(name)
	switch {
	case target != nil && target.IsDir():
		return nil, usageErrorf("--out: %s is a folder, where a file is needed", name)
	case statErr == nil && !info.Mode().IsRegular() && (target == nil || !target.Mode().IsRegular() || strings.HasPrefix(name, "/dev/")):
		out.file, err = os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	default:
		resolved, _ := filepath.EvalSymlinks(name)
		out.name = cmp.Or(resolved, name)
		if err = os.MkdirAll(filepath.Dir(out.name), 0o777); err == nil {
			// The record has the rows of an earlier attempt, and they are sent again.
			_ = os.Remove(out.name + ".partial")
			out.file, err = os.OpenFile(out.name+".partial", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		}
	}
	if err != nil {
		return nil, usageErrorf("--out: %s can't be written: %v", name, errors.Unwrap(err))
	}
	out.created, _ = out.file.Stat() // Without it, finish refuses.
	out.buffer = bufio.NewWriterSize(out.file, 64<<10)
	if strings.HasSuffix(name, ".gz") {
		out.zipped = gzip.NewWriter(out.file)
		out.buffer.Reset(out.zipped)
	}
	return out, nil
}

// Write implements io.Writer.
func (f *resultsFile) Write(p []byte) (int, error) { return f.buffer.Write(p) }

// writeResults hands whole rows to the system at once, so that a kill loses none.
func (f *resultsFile) writeResults(results []*orchestratorv1.SampleResult) error {
	if len(results) == 0 {
		return nil
	}
	var rows []byte
	for _, result := range results {
		rows = append(append(rows, result.GetRow()...), '\n')
	}
	f.rows += len(results)
	_, err := f.Write(rows)
	if err = cmp.Or(err, f.buffer.Flush()); err == nil && f.zipped != nil {
		err = f.zipped.Flush()
	}
	return err
}

// isOwn reports whether the partial file is still this command's.
func (f *resultsFile) isOwn() bool {
	now, err := os.Stat(f.file.Name())
	return err == nil && os.SameFile(now, f.created)
}

func (f *resultsFile) close() error {
	err := f.buffer.Flush()
	if f.zipped != nil {
		err = errors.Join(err, f.zipped.Close())
	}
	return errors.Join(err, f.file.Close())
}

// finish puts the complete file in its place.
func (f *resultsFile) finish() error {
	if f == nil {
		return nil
	}
	if err := f.close(); err != nil || f.name == "" {
		return err
	}
	if !f.isOwn() {
		return usageErrorf("--out: another command has begun to write %s: give each its own file", f.name)
	}
	return os.Rename(f.file.Name(), f.name)
}

// abandon returns the name of the partial file, if there is one worth keeping.
func (f *resultsFile) abandon() string {
	if f == nil {
		return ""
	}
	if err := f.close(); f.name != "" && err == nil && f.rows > 0 {
		return f.file.Name()
	}
	if f.name != "" && f.isOwn() {
		_ = os.Remove(f.file.Name()) // The error that ended the run is the one to report.
	}
	return ""
}

// printScore prints the summary. Its JSON also has each metric's value under the metric's name, as
// openai/human-eval prints them.
func (a *app) printScore(last *orchestratorv1.ScoreResponse) error {
	summary := last.GetSummary()
	encoded, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(summary)
	if err != nil {
		return err
	}
	result := map[string]any{"run_id": last.GetRun().GetId()}
	if err := json.Unmarshal(encoded, &result); err != nil {
		return err
	}
	for _, metric := range summary.GetMetrics() {
		if metric.Value != nil {
			result[metric.GetName()] = metric.GetValue()
		}
	}
	return a.emit(result, func(w io.Writer) { printScoreSummary(w, summary, last.GetRun()) })
}

func printScoreSummary(w io.Writer, summary *orchestratorv1.ScoreSummary, run *orchestratorv1.Run) {
	fmt.Fprintf(w, "%s: samples %d (%d distinct), tasks %d (run %d)\n\n",
		summary.GetDataset(), summary.GetSamples(), summary.GetDistinctSamples(), summary.GetTasks(), run.GetNumber())
	for _, line := range []struct {
		label string
		count int32
	}{
		{"passed", summary.GetPassed()},
		{"  guarded", summary.GetPassedGuarded()},
		{"failed", summary.GetFailed()},
		{"  no package", summary.GetFailedOnMissingPackage()},
		{"timed out", summary.GetTimedOut()},
		{"unverified", summary.GetUnverified()},
		{"no usable code", summary.GetProtocolFailures()},
		{"system failures", summary.GetSystemFailures()},
		{"broken task", summary.GetTaskFaults()},
	} {
		if line.count > 0 || line.label == "passed" || line.label == "failed" {
			fmt.Fprintf(w, "%-16s %7d\n", line.label, line.count)
		}
	}
	fmt.Fprintln(w)
	for _, metric := range summary.GetMetrics() {
		figure := metric.GetNote()
		if metric.Value != nil {
			figure = fmt.Sprintf("%6.2f%%", 100*metric.GetValue())
		}
		if interval := metric.GetInterval(); interval != nil {
			figure += fmt.Sprintf("  (95%% interval %.1f to %.1f)", 100*interval.GetLow(), 100*interval.GetHigh())
		}
		fmt.Fprintf(w, "%-16s %s\n", metric.GetName(), figure)
	}
	for _, task := range summary.GetBrokenTasks() {
		fmt.Fprintf(w, "not counted: %s: %s\n", safeLine(task.GetTaskId(), 200), task.GetCause())
	}
	for _, note := range summary.GetNotes() {
		fmt.Fprintln(w, "note:", safeLine(note, 400))
	}
}
