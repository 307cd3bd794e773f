package tasks_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

func start(t *testing.T, values config.Values) verifierv1.TaskServiceClient {
	return verifierv1.NewTaskServiceClient(meshtest.Start(t, values).Conn(mesh.Verifier))
}

func withPublicData(t *testing.T) config.Values {
	return config.Values{"ASSAY_DATASETS_DIR": testenv.Data(t, "tasks")}
}

func upload(name, content string) *verifierv1.DatasetSource {
	return &verifierv1.DatasetSource{Files: []*corev1.File{{Path: name, Content: []byte(content)}}}
}

// tally is how a data set's references did.
type tally struct {
	passed, withExamples, examples, examplesPassed int
	failed                                         []string
}

func check(t *testing.T, client verifierv1.TaskServiceClient, source *verifierv1.DatasetSource, ids ...string) (sum tally) {
	stream, err := client.CheckDataset(t.Context(), &verifierv1.CheckDatasetRequest{Source: source, TaskIds: ids})
	require.NoError(t, err)
	for {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			slices.Sort(sum.failed)
			return sum
		}
		require.NoError(t, err)
		c := reply.GetCheck()
		if c.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
			sum.passed++
		} else {
			t.Log(c.GetTaskId(), c.GetMessage())
			sum.failed = append(sum.failed, c.GetTaskId())
		}
		sum.withExamples += min(int(c.GetExamplesTotal()), 1)
		sum.examples += int(c.GetExamplesTotal())
		sum.examplesPassed += int(c.GetExamplesPassed())
	}
}

func TestBuiltinReferencesPass(t *testing.T) {
	sum := check(t, start(t, nil), &verifierv1.DatasetSource{Name: "builtin"})
	require.Empty(t, sum.failed)
	require.GreaterOrEqual(t, sum.passed, 12)
	require.Equal(t, sum.passed, sum.withExamples)
	require.Equal(t, sum.examples, sum.examplesPassed)
}

func TestHumanEvalReferencesAndExamples(t *testing.T) {
	sum := check(t, start(t, withPublicData(t)), nil)
	require.Equal(t, 164, sum.passed)
	require.GreaterOrEqual(t, sum.withExamples, 155)
	require.GreaterOrEqual(t, float64(sum.examplesPassed), 0.95*float64(sum.examples))
}

func TestCheckFindsWrongReferencesInEveryKindOfTask(t *testing.T) {
	rows := `
{"id": "pytest", "starter": "def f(x): ...", "reference": "def f(x): return x + 1", "hidden_tests": "from solution import f\ndef test_f():\n    assert f(1) == 2"}
{"id": "program", "spec": "Add one.", "reference": "print(int(input()) + 1)", "hidden_tests": [{"stdin": "1", "stdout": "2"}]}
{"id": "method", "question": "Add one.", "starter_code": "class Solution:\n    def f(self, x):", "solutions": ["class Solution:\n    def f(self, x): return (x + 1,)"], "input_output": {"fn_name": "f", "inputs": [[1]], "outputs": [[2]]}}
`
	client := start(t, nil)
	require.Equal(t, 3, check(t, client, upload("t.jsonl", rows)).passed)
	require.Equal(t, []string{"method", "program", "pytest"}, check(t, client, upload("t.jsonl", strings.ReplaceAll(rows, "+ 1", "+ 2"))).failed)
}

func TestPlusOracles(t *testing.T) {
	system := meshtest.Start(t, nil)
	client, verifier := verifierv1.NewTaskServiceClient(system.Conn(mesh.Verifier)), verifierv1.NewVerifierServiceClient(system.Conn(mesh.Verifier))
	for _, c := range []struct{ id, name, inputs, reference, right, wrong string }{
		{"Mine/1", "f", "[[1]]", "[0.1, 0.2]", "[0.1000001, 0.2]", "(0.1, 0.2)"},
		{"Mine/2", "f", "[[1]]", "10**20", "10**20", "10**20 + 1"},
		{"Mbpp/2", "similar_elements", "[[[1]]]", "(1, 2)", "[2, 1]", "[1]"},
		{"Mbpp/737", "check_str", `[["a"]]`, "re.match('a', 'a')", "re.search('a', 'ba')", "None"},
		{"Mbpp/558", "digit_distance_nums", "[[123, 5]]", "4", "5", "6"},
		{"HumanEval/32", "find_zero", "[[[-4, 0, 1]]]", "2.0", "-2.0", "1.0"},
	} {
		define := func(result string) string { return fmt.Sprintf("import re\ndef %s(*a): return %s", c.name, result) }
		row := fmt.Sprintf(`{"task_id": %q, "entry_point": %q, "prompt": "x", "canonical_solution": %q, "base_input": %s}`, c.id, c.name, define(c.reference), c.inputs)
		got, err := client.GetTask(t.Context(), &verifierv1.GetTaskRequest{Source: upload("t", row), TaskId: c.id})
		require.NoError(t, err)
		for answer, want := range map[string]corev1.Verdict{c.right: corev1.Verdict_VERDICT_ACCEPTED, c.wrong: corev1.Verdict_VERDICT_REJECTED} {
			stream, err := verifier.Verify(t.Context(), &verifierv1.VerifyRequest{
				Candidates: []*corev1.Candidate{{Id: "c", Code: define(answer)}}, SuiteRefs: []string{got.GetTask().GetSuites()[0].GetRef()},
			})
			require.NoError(t, err)
			reply, err := stream.Recv()
			require.NoError(t, err)
			require.Equal(t, want, reply.GetExecution().GetTests().GetVerdict(), "%s answering %s: %v", c.id, answer, reply)
		}
	}
}

func TestIDsAndSplits(t *testing.T) {
	client := start(t, withPublicData(t))
	reply, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{
		Source: &verifierv1.DatasetSource{Name: "MBPP:test"}, TaskIds: []string{"11", "mbpp/11", "Mbpp_12", "2", "HumanEval/11"}, SkipUnknown: true,
	})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"11": "Mbpp/11", "mbpp/11": "Mbpp/11", "Mbpp_12": "Mbpp/12"}, reply.GetIds())
	require.Len(t, reply.GetTasks(), 2)
	require.EqualValues(t, 257, reply.GetDataset().GetTaskCount())

	task := reply.GetTasks()[0]
	for _, request := range []*verifierv1.GetTaskRequest{{Ref: task.GetRef()}, {Source: &verifierv1.DatasetSource{Ref: reply.GetDataset().GetRef()}, TaskId: "11"}} {
		again, err := client.GetTask(t.Context(), request)
		require.NoError(t, err)
		require.True(t, proto.Equal(task, again.GetTask()))
	}
	for want, request := range map[string]*verifierv1.GetTaskRequest{
		`no task "9999" in the data set mbpp`:  {Source: &verifierv1.DatasetSource{Name: "mbpp"}, TaskId: "9999"},
		"it has prompt, test, validation":      {Source: &verifierv1.DatasetSource{Name: "mbpp:dev"}, TaskId: "2"},
		"a file or folder must be uploaded":    {Source: &verifierv1.DatasetSource{Name: testenv.Data(t, "tasks/mbpp.jsonl")}, TaskId: "2"},
		"no task with the ref":                 {Ref: task.GetSuites()[2].GetRef()},
		"no data set with the ref " + task.Ref: {Source: &verifierv1.DatasetSource{Ref: task.GetRef()}, TaskId: "2"},
	} {
		_, err := client.GetTask(t.Context(), request)
		require.ErrorContains(t, err, want)
		require.Equal(t, codes.NotFound, status.Code(err))
	}
}

func TestTheHashIsOfTheTasksNotTheFile(t *testing.T) {
	const row = `{"id": 1, "spec": "x", "hidden_tests": "assert f() == 1"}`
	client := start(t, nil)
	hash := func(source *verifierv1.DatasetSource) string {
		reply, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{Source: source})
		require.NoError(t, err)
		return reply.GetDataset().GetHash()
	}
	require.Equal(t, hash(upload("a.jsonl", row)), hash(upload("b.json", "\ufeff[\r\n"+row+"\r\n]")))
	require.NotEqual(t, hash(upload("a.jsonl", row)), hash(upload("a.jsonl", strings.Replace(row, "== 1", "== 2", 1))))

	listed, err := client.ListDatasets(t.Context(), &verifierv1.ListDatasetsRequest{})
	require.NoError(t, err)
	var names []string
	for _, dataset := range listed.GetDatasets() {
		names = append(names, dataset.GetName())
	}
	require.Equal(t, append(userfile.DatasetNames(), "a.jsonl", "a.jsonl", "b.json"), names)
}
