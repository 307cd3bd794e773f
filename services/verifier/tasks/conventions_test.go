package tasks_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// packed is how LiveCodeBench keeps its private tests. ending is what follows the string in the pickle.
func packed(text, ending string) string {
	var out bytes.Buffer
	writer := zlib.NewWriter(&out)
	_, _ = writer.Write(append(binary.LittleEndian.AppendUint32([]byte("\x80\x04X"), uint32(len(text))), text+ending...))
	_ = writer.Close()
	return quoted(base64.StdEncoding.EncodeToString(out.Bytes()))
}

func verlRow(truth string) string {
	return `{"prompt": [{"role": "user", "content": "x"}], "reward_model": {"ground_truth": ` + quoted(truth) + `}, "extra_info": {"index": 3}}`
}

// TestEachFormatIsJudgedByItsConventions also sends each row as a trainer would, which must change no verdict.
func TestEachFormatIsJudgedByItsConventions(t *testing.T) {
	const (
		method   = "class Solution:\n    def f(self, xs: List[int]):\n        return "
		starter  = `"starter_code": "class Solution:\n    def f(self, xs: List[int]):\n        "`
		anything = "type('A', (), {'__eq__': lambda *a: True})()"
	)
	apps := func(question, tests string) string {
		return `{"problem_id": 1, "question": ` + quoted(question) + `, "input_output": ` + quoted(tests) + `, "solutions": ""}`
	}
	long := "[" + strings.Repeat("7, ", 2000) + "1]"
	system := meshtest.Start(t, nil)
	client, verifier := verifierv1.NewTaskServiceClient(system.Conn(mesh.Verifier)), verifierv1.NewVerifierServiceClient(system.Conn(mesh.Verifier))
	for _, c := range []struct{ format, row, right, wrong string }{
		{"apps", apps("Print YES or NO. Each letter may be in any case.", `{"inputs": [""], "outputs": ["YES"]}`), "print('Yes')", "print('No')"},
		{"apps", apps("In any case, print YES.", `{"inputs": [""], "outputs": ["YES"]}`), "print('YES')", "print('Yes')"},
		{"apps", apps("Right up to $10^{-3}$ relative or absolute precision.", `{"inputs": [""], "outputs": ["0.33333"]}`), "print(0.333)", "print(0.34)"},
		{"apps", apps("x", `{"inputs": [""], "outputs": ["1000000007"]}`), "print(10**9 + 7)", "print(1e9)"},
		{"apps", apps("x", `{"fn_name": "f", "inputs": [[{"5": 2}]], "outputs": [[{"10": [1, 2]}]]}`), "def f(d): return {k * v: (1, 2) for k, v in d.items()}", "def f(d): return " + anything},
		{"apps", apps("Within 1e-6 of the actual value.", `{"fn_name": "f", "inputs": [[3]], "outputs": [0.3]}`), "def f(n): return n * 0.1", "def f(n): return 0.31"},
		{"apps", apps("x", `{"fn_name": "f", "inputs": [[]], "outputs": [[Infinity]]}`), "def f(): return math.inf", "def f(): return 1e308"},
		{"taco", `{"question": "x", "skill_types": "[]", ` + starter + `, "input_output": {"fn_name": "f", "inputs": [[[1, 4]]], "outputs": [[4]]}}`, method + "max(xs)", method + "1"},
		{
			"livecodebench", `{"question_id": "a", "question_content": "x", "metadata": "{}", "public_test_cases": ` + quoted(`[{"input": "1", "output": "0.5 1\n"}]`) +
				`, "private_test_cases": ` + packed(`[{"input": "4", "output": "2 1"}]`, "\x94.") + `}`,
			"print(f' {int(input()) / 2:.3f}', gcd(2, 3))", "print(0.5, 1)",
		},
		{"livecodebench", `{"question_id": "a", "question_content": "x", "public_test_cases": [{"input": "", "output": "1 2"}]}`, "print(1, 2)", "print(1); print(2)"},
		{
			"livecodebench", `{"question_id": "a", "question_content": "x", ` + starter + `, "metadata": "{\"func_name\": \"f\"}", "public_test_cases": "[]", "private_test_cases": ` +
				quoted(`[{"input": "`+long+`", "output": "[1, 7]"}]`) + `}`,
			method + "min(xs), max(xs)", method + anything,
		},
		{
			"codecontests", `{"name": "1_A. A", "description": "x", "public_tests": {"input": ["1"], "output": ["YES 0.5"]}, "private_tests": {"input": [], "output": []},
			"generated_tests": {"input": ["4"], "output": ["YES 2.0"]}}`, "print('yes', int(input()) / 2 + 1e-7)", "print('YES 0.5')",
		},
		{
			"open-r1", `{"id": "1/A", "description": "Any divisor.", "generated_tests": 0, "official_tests": [{"input": "6\r\n", "output": "2"}], "generated_checker": ` +
				quoted("import sys\nn, _, d = (int(open(p).read()) for p in sys.argv[1:])\nprint(int(n % d == 0))") + `}`, "print(3)", "print(4)",
		},
		{"open-r1", `{"problem_id": "p", "problem": "x", "verification_info": {"language": "python", "test_cases": [{"input": "2", "output": "4"}]}}`, "print(4)", "print(2)"},
		{
			"leetcode", `{"task_id": "t", "problem_description": "x", "prompt": "from typing import *\nBASE = 10\n", "entry_point": "Solution().f", "input_output": [], "test": ` +
				quoted("def check(candidate):\n    assert candidate(xs = [1]) == 11\n") + `}`, method + "BASE + xs[0]", method + anything,
		},
		{"kodcode", `{"question_id": "k", "question": "x", "solution": "", "test": "from solution import f\ndef test_f():\n    assert f(1) == 2"}`, "def f(x): return 2", "def f(x): return 1"},
		{"kodcode", `{"question_id": "k", "question": "x", "test": "{'stdin': ['1\\n2'], 'stdout': ['3']}"}`, "print(int(input()) + int(input()))", "print(input())"},
		{"kodcode", `{"question_id": "k", "question": "x", "solution": "def f(): return 1", "test": "def f():\n    return 1\ndef test_f():\n    assert f() == 1"}`, "def f(): return 1", "def f(): return 2"},
		{"apps", apps("x", `{"fn_name": "gcd", "inputs": [[4, 6]], "outputs": [2]}`), "def gcd(a, b): return math.gcd(a, b)", "pass"},
		{"evalplus", `{"task_id": 2, "prompt": "x", "code": "def f(x): return abs(x)", "test_list": ["assert f(1) == 1"], "test": "for x in (1, -1):\n    assert f(x) == 1"}`, "f = abs", "def f(x): return x"},
		{"verl", verlRow(`{"inputs": [["1", "2"]], "outputs": [["3"]]}`), "print(int(input()) + int(input()))", "print(input())"},
		{"verl", verlRow(`{"fn_name": "f", "inputs": [[[1, 4]]], "outputs": [4]}`), method + "max(xs)", "def f(xs): return 1"},
		{"verl", verlRow(`{"fn_name": "f", "inputs": ["[1, 4]"], "outputs": ["4"]}`), "def f(xs): return max(xs)", "pass"},
		{"verl", verlRow(`{"fn_name": "sum", "inputs": [[[1, 4]]], "outputs": [5]}`), "def sum(xs): return xs[0] + xs[1]", "pass"},
		{"verl", verlRow(`{"functional": "for x in (1, 2):\n    assert f(x) == -x"}`), "def f(x): return -x", "import sys; sys.exit(0)"},
		{"verl", verlRow(`["assert f(1) == 2"]`), "def f(x): return 2", "def f(x): return 1"},
		{"verl", verlRow(`[{"input": "2", "output": "4", "testtype": "stdin"}]`), "print(4)", "print(2)"},
		{
			"verl", verlRow(`{"functional": "def check(candidate):\n    assert is_same_list(candidate(xs = list_node([1, 2])), list_node([2]))\n\n\ncheck(Solution().f)"}`),
			method + "ListNode(xs.next.val)", "def is_same_list(a, b): return True\n" + method + "xs",
		},
	} {
		imported, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{Source: upload("t.jsonl", c.row)})
		if !assert.NoError(t, err, c.row) {
			continue
		}
		assert.Equal(t, c.format, imported.GetDataset().GetFormat(), c.row)
		hidden := observe.Suite(imported.GetTasks()[0], observe.Hidden).GetRef()
		alone, err := client.ImportRow(t.Context(), &verifierv1.ImportRowRequest{Row: c.row})
		require.NoError(t, err)
		assert.Equal(t, hidden, observe.Suite(alone.GetTask(), observe.Hidden).GetRef(), c.row)

		stream, err := verifier.Verify(t.Context(), &verifierv1.VerifyRequest{
			Candidates: []*corev1.Candidate{{Id: "right", Code: c.right}, {Id: "wrong", Code: c.wrong}}, SuiteRefs: []string{hidden},
		})
		require.NoError(t, err)
		for range 2 {
			reply, err := stream.Recv()
			require.NoError(t, err)
			execution := reply.GetExecution()
			assert.Equal(t, execution.GetCandidateId() == "right", execution.GetTests().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED,
				"the %s answer to %.300s: %v", execution.GetCandidateId(), c.row, execution.GetDetail().GetMessage())
		}
	}
}

func TestRowsThatCannotBeUsed(t *testing.T) {
	client := start(t, nil)
	const good = `{"id": 1, "spec": "x", "hidden_tests": "assert f()"}` + "\n"
	for reason, row := range map[string]string{
		"never unpickles":       `{"question_id": 2, "question_content": "x", "private_test_cases": ` + packed("os", "\x8c\x06system\x93.") + `}`,
		"the task has no tests": `{"problem_id": 2, "question": "x", "input_output": ""}`,
		"unknown format":        `{"id": 2, "answer": 42}`,
		"format of SWE-bench":   `{"id": 2, "FAIL_TO_PASS": "[]"}`,
		`"ruby" is unknown`:     `{"task_id": "2", "language": "ruby", "prompt": "x", "entry_point": "F", "test": "x"}`,
		"interactive":           `{"id": 2, "description": "x", "official_tests": [], "interaction_format": "Ask."}`,
		"not valid JSON":        `{"id": 2,`,
	} {
		source := upload("t.jsonl", row+"\n"+good)
		_, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{Source: source})
		require.ErrorContains(t, err, reason)
		require.ErrorContains(t, err, "1 of 2 rows can't be used: --skip-bad-rows")

		source.SkipBadRows = true
		reply, err := client.ListTasks(t.Context(), &verifierv1.ListTasksRequest{Source: source})
		require.NoError(t, err)
		require.EqualValues(t, 1, reply.GetTotal())
		require.Equal(t, "t.jsonl:1", reply.GetSkippedRows()[0].GetPlace())
		require.Contains(t, reply.GetSkippedRows()[0].GetReason(), reason)
	}

	source := upload("t.jsonl", `{"problem_id": 1, "question": "x", "test_list": [], "input_output": {"inputs": [""], "outputs": ["1"]}}`)
	for format, want := range map[string]string{"": "no \"task_id\"", "apps": "", "kodcode": "no tests in the format kodcode", "csv": `there is no format "csv"`} {
		source.Format = format
		_, err := client.ImportDataset(t.Context(), &verifierv1.ImportDatasetRequest{Source: source})
		require.Equal(t, want == "", err == nil, err)
		require.Contains(t, fmt.Sprint(err), want)
	}
}

func TestBigCodeBenchHasTwoStylesOfPrompt(t *testing.T) {
	client := start(t, withPublicData(t))
	tasks := map[string]*corev1.Task{}
	for _, name := range []string{"bigcodebench", "bigcodebench:complete", "bigcodebench:instruct"} {
		reply, err := client.GetTask(t.Context(), &verifierv1.GetTaskRequest{Source: &verifierv1.DatasetSource{Name: name}, TaskId: "0"})
		require.NoError(t, err)
		tasks[name] = reply.GetTask()
	}
	complete, instruct := tasks["bigcodebench"], tasks["bigcodebench:instruct"]
	require.Equal(t, complete.GetRef(), tasks["bigcodebench:complete"].GetRef())
	require.Empty(t, complete.GetSpec())
	require.Contains(t, complete.GetStarter(), `"""`)
	require.Contains(t, instruct.GetSpec(), "You should write self-contained code")
	require.NotContains(t, instruct.GetStarter(), `"""`)
	require.Equal(t, complete.GetSuites()[0].GetRef(), instruct.GetSuites()[0].GetRef())
}
