package orchestrator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// A task with two examples, and three hidden tests of which one has a negative input.
const (
	doubleTask = `{"task_id": "T/0", "entry_point": "double",` +
		` "prompt": "def double(n):\n    \"\"\"Twice n.\n    >>> double(1)\n    2\n    >>> double(2)\n    4\n    \"\"\"\n",` +
		` "test": "def check(f):\n    assert f(70707) == 141414\n    assert f(0) == 0\n    assert f(-31337) == -62674\n"}`

	doubleRight       = "def double(n):\n    return 2 * n"
	doubleLooksRight  = "def double(n):\n    return abs(2 * n)"  // Passes both examples and two hidden tests.
	doubleHalfRight   = "def double(n):\n    return n * n"       // Passes one example and one hidden test.
	doubleAlwaysWrong = "def double(n):\n    return 'no number'" // Passes nothing.
)

// scriptedModel starts an endpoint, and returns the settings that point at it.
func scriptedModel(t *testing.T, script scripted.Script) (*scripted.Server, config.Values) {
	t.Helper()
	model := scripted.Start(script)
	t.Cleanup(model.Close)
	return model, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model, "LLM_MAX_ATTEMPTS": "1"}
}

func codeReplies(sources ...string) scripted.Script {
	replies := make([]scripted.Reply, len(sources))
	for i, source := range sources {
		replies[i] = scripted.Code(source)
	}
	return scripted.Sequence(replies...)
}

func taskFile(rows ...string) *verifierv1.DatasetSource {
	return &verifierv1.DatasetSource{Files: []*corev1.File{{Path: "tasks.jsonl", Content: []byte(strings.Join(rows, "\n"))}}}
}

func solveRequest(settings *orchestratorv1.SolveSettings) *orchestratorv1.StartSolveRequest {
	return &orchestratorv1.StartSolveRequest{Dataset: taskFile(doubleTask), TaskId: "T/0", Settings: settings}
}

func startSolve(t *testing.T, conn grpc.ClientConnInterface, request *orchestratorv1.StartSolveRequest) string {
	t.Helper()
	started, err := orchestratorv1.NewSolveServiceClient(conn).StartSolve(t.Context(), request)
	require.NoError(t, err)
	return started.GetRun().GetId()
}

// watchRun returns a run once it has stopped, and its events.
func watchRun(t *testing.T, conn grpc.ClientConnInterface, id string) (*orchestratorv1.Run, []*orchestratorv1.RunEvent) {
	t.Helper()
	stream, err := orchestratorv1.NewRunServiceClient(conn).WatchRun(t.Context(), &orchestratorv1.WatchRunRequest{RunId: id})
	require.NoError(t, err)
	var events []*orchestratorv1.RunEvent
	for {
		update, err := stream.Recv()
		require.NoError(t, err)
		if update.GetRun() != nil {
			return update.GetRun(), events
		}
		events = append(events, update.GetEvent())
	}
}

func completedAs[T proto.Message](t *testing.T, run *orchestratorv1.Run) T {
	t.Helper()
	require.Equal(t, corev1.RunState_RUN_STATE_COMPLETED, run.GetState(), run.GetMessage())
	result, err := run.GetResult().UnmarshalNew()
	require.NoError(t, err)
	return result.(T)
}

func eventKeys(events []*orchestratorv1.RunEvent) []string {
	keys := make([]string, len(events))
	for i, event := range events {
		keys[i] = event.GetKey()
	}
	return keys
}
