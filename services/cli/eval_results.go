package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/specdiff"
)

// experimentFile ties a folder of results to its run.
const experimentFile = "experiment.json"

// results is an experiment's folder, and the content of its experimentFile.
type results struct {
	// Key starts the run idempotently.
	Key   string          `json:"key"`
	RunID string          `json:"run_id"`
	Spec  json.RawMessage `json:"spec"`

	path    string
	spec    *orchestratorv1.EvalSpec
	existed bool
}

// openResults claims a folder for an experiment, or checks that it holds the same one.
func openResults(path string, spec *orchestratorv1.EvalSpec) (*results, error) {
	folder := &results{path: path, spec: spec}
	saved, err := os.ReadFile(filepath.Join(path, experimentFile))
	if errors.Is(err, fs.ErrNotExist) {
		return folder, folder.create()
	}
	if err != nil {
		return nil, err
	}
	folder.spec, folder.existed = &orchestratorv1.EvalSpec{}, true
	if err = json.Unmarshal(saved, folder); err == nil {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(folder.Spec, folder.spec)
	}
	if err != nil {
		return nil, usageErrorf("%s is not Assay's, or is damaged (%v): choose another --out", filepath.Join(path, experimentFile), err)
	}
	if changes := specChanges(folder.spec, spec); len(changes) > 0 {
		return nil, usageErrorf("%s holds an experiment with other settings: %s. Repeat its settings to resume it, or choose another --out", path, strings.Join(changes, "; "))
	}
	return folder, nil
}

func (r *results) create() (err error) {
	for _, name := range []string{"aggregate_metrics.csv", "per_task_metrics.csv", "results.json", "report.html"} {
		if _, err := os.Stat(filepath.Join(r.path, name)); err == nil {
			return usageErrorf("%s has a %s that this experiment would overwrite: choose another --out", r.path, name)
		}
	}
	if err := os.MkdirAll(r.path, 0o755); err != nil {
		return err
	}
	r.Key = uuid.NewString()
	if r.Spec, err = (protojson.MarshalOptions{UseProtoNames: true}).Marshal(r.spec); err != nil {
		return err
	}
	return r.save()
}

func (r *results) save() error {
	content, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return r.write(&corev1.File{Path: experimentFile, Content: append(content, '\n')})
}

// write replaces each file whole, so that a kill leaves none half written.
func (r *results) write(files ...*corev1.File) error {
	for _, file := range files {
		path := filepath.Join(r.path, filepath.Base(file.GetPath()))
		if err := os.WriteFile(path+".part", file.GetContent(), 0o644); err != nil {
			return err
		}
		if err := os.Rename(path+".part", path); err != nil {
			return err
		}
	}
	return nil
}

// specChanges names the differences that could change an experiment's outcomes.
func specChanges(was, now *orchestratorv1.EvalSpec) []string {
	if before, after := was.GetDataset(), now.GetDataset(); before.GetHash() != after.GetHash() {
		return []string{fmt.Sprintf("the dataset was %s (%.12s), and is now %s (%.12s)", before.GetName(), before.GetHash(), after.GetName(), after.GetHash())}
	}
	// `sealed` follows from `unsealed`, and would name that change twice.
	ignored := []protoreflect.Name{"concurrency", "pacing", "sealed"}
	// The same command resumes an experiment that began under the earlier default, and keeps its cap.
	const earlierMaxTokens = 4096
	if was.GetSettings().GetSolve().GetModel().GetMaxTokens() == earlierMaxTokens && now.GetSettings().GetSolve().GetModel().GetMaxTokens() == config.DefaultMaxTokens {
		ignored = append(ignored, "max_tokens")
	}
	return specdiff.Changes(was.GetSettings(), now.GetSettings(), ignored...)
}
