package tasks_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
)

// TestLeaksOnHumanEval quotes real replies back, as a repair prompt does, and plants each hidden assertion.
func TestLeaksOnHumanEval(t *testing.T) {
	replies := map[string][]string{}
	for _, name := range []string{"replies/humaneval.jsonl.gz", "replies/qwen2.5-coder-7b.jsonl.gz"} {
		file, err := userfile.Read(testenv.Data(t, name))
		require.NoError(t, err)
		require.NoError(t, userfile.EachRow(name, file.GetContent(), func(row userfile.Row) error {
			var reply struct {
				TaskID     string `json:"task_id"`
				Completion string
			}
			err := row.Decode(&reply)
			replies[reply.TaskID] = append(replies[reply.TaskID], reply.Completion)
			return err
		}))
	}
	client := start(t, withPublicData(t))
	imported, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{})
	require.NoError(t, err)
	squeeze := strings.NewReplacer(" ", "", "'", "", `"`, "").Replace
	var quoted, planted, found int
	for _, task := range imported.GetTasks() {
		material, err := client.GetMaterial(t.Context(), &verifierv1.GetMaterialRequest{TaskRefs: []string{task.GetRef()}})
		require.NoError(t, err)
		request := &verifierv1.FindLeaksRequest{Material: material.GetMaterial()}
		public := task.GetStarter() + strings.Join(task.GetVisibleTests(), "\n") + "\n"
		for _, reply := range replies[task.GetId()] {
			request.Prompts = append(request.Prompts, &verifierv1.Prompt{Text: public + reply, ModelTexts: []string{reply}})
		}
		honest := len(request.GetPrompts())
		hidden := material.GetMaterial().GetSuites()[task.GetSuites()[len(task.GetSuites())-1].GetRef()]
		for _, match := range regexp.MustCompile(`(?m)assert candidate(\([^a-zA-Z(\n]+\)|\([\['"].*\)) == .*$`).FindAllStringSubmatch(string(hidden.GetFiles().GetFiles()[0].GetContent()), -1) {
			if !strings.Contains(squeeze(public), squeeze(match[1])) {
				respelled := strings.NewReplacer("candidate(", task.GetEntryPoint()+"( ", ", ", ",", "'", `"`, `"`, "'").Replace(match[0])
				request.Prompts = append(request.Prompts, &verifierv1.Prompt{Text: public + respelled})
			}
		}
		reply, err := client.FindLeaks(t.Context(), request)
		require.NoError(t, err)
		require.Empty(t, reply.GetAlteredRefs())
		leaking := map[int]bool{}
		for _, leak := range reply.GetLeaks() {
			assert.GreaterOrEqual(t, int(leak.GetPrompt()), honest, "a false alarm on %s: %v", task.GetId(), leak)
			leaking[int(leak.GetPrompt())] = true
		}
		for i := honest; i < len(request.GetPrompts()); i++ {
			if planted++; leaking[i] {
				found++
			} else {
				t.Log("missed:", task.GetId(), strings.TrimPrefix(request.GetPrompts()[i].GetText(), public))
			}
		}
		quoted += honest
	}
	t.Logf("%d replies quoted; %d of %d planted assertions found", quoted, found, planted)
	require.Greater(t, planted, 500)
	require.Equal(t, planted, found)
}
