// Package report writes a completed experiment as files: CSV, JSON, samples and one HTML page.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/rules"
)

// Experiment is what a report is made from.
type Experiment struct {
	Run     *orchestratorv1.Run
	Spec    *orchestratorv1.EvalSpec
	Trials  []*orchestratorv1.TrialScored
	Metrics *judgev1.SummarizeResponse
	// Rules is the version that made the experiment. Its files stay as that version wrote them, since an audit compares them.
	Rules rules.Version
}

// faults returns why each broken task is left out, by its id.
func (x Experiment) faults() map[string]string {
	faults := map[string]string{}
	for _, scored := range x.Trials {
		id := scored.GetTrial().GetTaskId()
		faults[id] = max(faults[id], scored.GetTrial().GetTaskFault())
	}
	return faults
}

func isLost(scored *orchestratorv1.TrialScored) bool {
	return scored.GetTrial().GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM
}

// Files returns every file of the report.
func Files(x Experiment) ([]*corev1.File, error) {
	var files []*corev1.File
	for _, file := range []struct {
		path  string
		write func(Experiment) ([]byte, error)
	}{
		{"aggregate_metrics.csv", aggregateCSV},
		{"per_task_metrics.csv", perTaskCSV},
		{figure.ResultsFile, resultsJSON},
		{"report.html", page},
	} {
		content, err := file.write(x)
		if err != nil {
			return nil, fmt.Errorf("write %s: %w", file.path, err)
		}
		files = append(files, &corev1.File{Path: file.path, Content: content})
	}
	samples, err := sampleFiles(x)
	return append(files, samples...), err
}

func resultsJSON(x Experiment) ([]byte, error) {
	results := &orchestratorv1.GetEvalResponse{Notices: x.Metrics.GetNotices(), Run: x.Run, Trials: x.Trials, TrialCount: int32(len(x.Trials)), Metrics: x.Metrics}
	loose, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(results)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, append(loose, '\n'), "", "  ")
	return out.Bytes(), err
}

// sampleFiles returns each model's answers in each mode, in human-eval's format. A trial with no
// usable reply has an empty completion; one that met a system failure is left out.
func sampleFiles(x Experiment) ([]*corev1.File, error) {
	type sample struct {
		TaskID     string   `json:"task_id"`
		Completion string   `json:"completion"`
		Model      string   `json:"model"`
		Mode       string   `json:"mode"`
		Trial      int32    `json:"trial"`
		Unsealed   bool     `json:"unsealed,omitempty"`
		Assurance  string   `json:"assurance,omitempty"`
		Caveats    []string `json:"caveats,omitempty"`
		TaskFault  string   `json:"task_fault,omitempty"`
	}
	unsafe := regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	models := x.Spec.GetSettings().GetModels()
	var files []*corev1.File
	byPath := map[string]*corev1.File{}
	for _, scored := range x.Trials {
		trial := scored.GetTrial()
		if isLost(scored) {
			continue
		}
		path := fmt.Sprintf("samples-%s.jsonl", trial.GetMode())
		if len(models) > 1 {
			// The number keeps apart models whose names differ only in unsafe characters or in case.
			path = fmt.Sprintf("samples-%s-%d-%.80s.jsonl", trial.GetMode(), slices.Index(models, trial.GetModel())+1, unsafe.ReplaceAllString(trial.GetModel(), "_"))
		}
		if byPath[path] == nil {
			byPath[path] = &corev1.File{Path: path}
			files = append(files, byPath[path])
		}
		// A completion follows the task's prompt, so the whole module defines the function again.
		completion := scored.GetCode()
		if completion != "" {
			completion = "\n" + completion
		}
		line, err := json.Marshal(sample{
			trial.GetTaskId(), completion, trial.GetModel(), trial.GetMode(), trial.GetIndex(), trial.GetUnsealed(),
			trial.GetAssurance(), trial.GetCaveats(), trial.GetTaskFault(),
		})
		if err != nil {
			return nil, err
		}
		byPath[path].Content = append(append(byPath[path].Content, line...), '\n')
	}
	return files, nil
}
