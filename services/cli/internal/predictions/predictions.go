// Package predictions reads a file of predictions for SWE-bench, and writes each with its result.
package predictions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

// Prediction is a patch for one instance.
type Prediction struct {
	userfile.Row
	InstanceID, Patch string
	// One of these is set once it has been scored.
	Result  *orchestratorv1.CheckProjectResponse
	Failure error
}

// Read takes objects with `instance_id` and `model_patch`: one a line, in a list, or as the values of one object.
func Read(name string) ([]*Prediction, error) {
	file, err := userfile.Read(name)
	if err != nil {
		return nil, err
	}
	rows, err := userfile.Rows(name, file.GetContent())
	if err != nil {
		return nil, err
	}
	var keys []string
	if len(rows) == 1 && !slices.ContainsFunc(rows[0].Fields(), func(field userfile.Field) bool { return field.Raw[0] != '{' }) {
		whole := rows[0]
		rows = nil
		for _, field := range whole.Fields() {
			members, _ := userfile.Members(field.Raw)
			rows, keys = append(rows, userfile.NewRow(whole, members)), append(keys, field.Name)
		}
	}
	if len(rows) == 0 {
		return nil, userfile.Errorf(name, 0, "holds no predictions")
	}
	var predictions []*Prediction
	seen := map[string]bool{}
	for i, row := range rows {
		var fields struct {
			InstanceID string `json:"instance_id"`
			Patch      string `json:"model_patch"`
		}
		if err := row.Decode(&fields); err != nil {
			return nil, err
		}
		id := strings.TrimSpace(fields.InstanceID)
		if keys != nil {
			id = cmp.Or(id, keys[i])
		}
		switch {
		case id == "" || !slices.ContainsFunc(row.Fields(), func(field userfile.Field) bool { return field.Name == "model_patch" }):
			return nil, row.Errorf("a prediction needs instance_id and model_patch")
		case seen[id]:
			return nil, row.Errorf("the instance %.200q has a prediction already", id)
		}
		predictions, seen[id] = append(predictions, &Prediction{Row: row, InstanceID: id, Patch: fields.Patch}), true
	}
	return predictions, nil
}

// Sentence words the result.
func (p *Prediction) Sentence() string {
	label := "unresolved"
	switch {
	case p.Failure != nil:
		return "system failure: " + rpc.Message(p.Failure)
	case p.Result.GetResult().GetTaskFault() != "":
		label = "broken task"
	case p.Result.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		label = "resolved"
	}
	return fmt.Sprintf("%s: %s (run %d)", label, p.Result.GetResult().GetJudgement().GetReason(), p.Result.GetRun().GetNumber())
}

// Scored returns the prediction's own fields, and its result.
func (p *Prediction) Scored() map[string]any {
	scored := map[string]any{}
	for _, field := range p.Fields() {
		if scored[field.Name] = string(field.Raw); json.Valid(field.Raw) {
			scored[field.Name] = json.RawMessage(field.Raw)
		}
	}
	failing := []string{}
	for _, test := range p.Result.GetResult().GetJudgement().GetUnmet() {
		failing = append(failing, test.GetId())
	}
	scored["instance_id"], scored["result"], scored["failing_tests"] = p.InstanceID, p.Sentence(), failing
	scored["resolved"], scored["run_id"] = p.Result.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED, p.Result.GetRun().GetId()
	scored["assurance"], scored["caveats"] = p.Result.GetAssurance(), append([]string{}, p.Result.GetCaveats()...)
	return scored
}
