package formats_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

func files(namesAndContents ...string) []*corev1.File {
	var all []*corev1.File
	for pair := range slices.Chunk(namesAndContents, 2) {
		all = append(all, &corev1.File{Path: pair[0], Content: []byte(pair[1])})
	}
	return all
}

func read(options formats.Options, files []*corev1.File) (drafts []*formats.Draft, err error) {
	reader := formats.Reader{
		Options: options,
		Task:    func(d *formats.Draft) error { drafts = append(drafts, d); return nil },
		Bad:     func(bad formats.BadRow) error { return bad.Err },
	}
	if err := reader.Files("set", files); err != nil {
		return nil, err
	}
	return drafts, nil
}

func readOne(t *testing.T, namesAndContents ...string) *formats.Draft {
	t.Helper()
	drafts, err := read(formats.Options{}, files(namesAndContents...))
	require.NoError(t, err)
	require.Len(t, drafts, 1)
	return drafts[0]
}

func suite(d *formats.Draft, name string) *verifierv1.Suite {
	if at := slices.IndexFunc(d.Suites, func(s *verifierv1.Suite) bool { return s.GetName() == name }); at >= 0 {
		return d.Suites[at]
	}
	return nil
}

func TestHumanEvalKeepsHelpersForTheChecker(t *testing.T) {
	d := readOne(t, "t.jsonl", `{"task_id": "T/0", "entry_point": "f", "canonical_solution": "    return g(x)\n",
		"prompt": "import math\ndef g(x):\n    return x\ndef f(x):\n", "test": "def check(c):\n    assert c(12) == 12"}`)
	require.Equal(t, "import math\ndef g(x):\n    return x\n", suite(d, "hidden").GetSetup())
	require.EqualValues(t, 6, suite(d, "hidden").GetLimits().GetCpuSeconds())
	require.Equal(t, d.Task.GetStarter()+"    return g(x)\n", d.Reference)
	require.Empty(t, d.Task.GetVisibleTests(), "examples never come from the hidden tests")
}

func TestMBPPShowsOnlyItsFirstAssert(t *testing.T) {
	d := readOne(t, "t.json", `[{"task_id": 601, "text": "Add.", "code": "def helper(): pass\r\ndef add(a): pass",
		"test_list": ["assert math.isclose(add(1), 2)", "assert add(5) == 6"]}]`)
	require.Equal(t, []string{"Mbpp/601", "add", "train"}, []string{d.Task.GetId(), d.Task.GetEntryPoint(), d.Split})
	require.Equal(t, "Add.\nassert math.isclose(add(1), 2)", d.Task.GetSpec())
	require.Equal(t, "import math\n", suite(d, "examples").GetSetup())
}

func TestPlusInputsAreConverted(t *testing.T) {
	for id, want := range map[string][2]string{
		"Mine/2":   {`[[[1], NaN, true, "a\/b\ud83d\ude00", 12345678901234567890123]]`, `[[1], float("nan"), True, "a/b😀", 12345678901234567890123]`},
		"Mbpp/2":   {`[[[1], "ab"]]`, `[(1,), tuple("ab")]`},
		"Mbpp/115": {`[[[[1, 2], []]]]`, `[[{1, 2}, {}]]`},
		"Mbpp/124": {`[["0", "1j"]]`, `[float("0"), complex("1j")]`},
		"Mbpp/580": {`[[[1, [2, [3]]]]]`, `[(1, (2, (3,)))]`},
		"Mbpp/722": {`[[{"a": [1, 2]}, [3]]]`, `[{"a": (1, 2)}, [3]]`},
	} {
		d := readOne(t, "t.jsonl", fmt.Sprintf(`{"task_id": %q, "prompt": "x", "entry_point": "f", "canonical_solution": "def f(): pass", "base_input": %s, "plus_input": %[2]s}`, id, want[0]))
		require.Equal(t, []string{want[1]}, suite(d, "base").GetCalls().GetArguments())
		require.Equal(t, []string{want[1], want[1]}, suite(d, "hidden").GetCalls().GetArguments())
	}
}

func TestAPPS(t *testing.T) {
	d := readOne(t, "t.jsonl", `{"problem_id": 7, "question": "The absolute or relative error may be 10^{-4}.\n-----Example-----\nInput\n1\n\nOutput\n0.5\n",
		"input_output": "{\"inputs\": [[\"1\", \"2\"]], \"outputs\": [3]}", "solutions": "[\"print(3)\"]"}`)
	stdio := suite(d, "hidden").GetStdio()
	require.Equal(t, []string{"7", "1\n2\n", "3", "print(3)"}, []string{d.Task.GetId(), stdio.GetCases()[0].GetStdin(), stdio.GetCases()[0].GetStdout(), d.Reference})
	require.InDelta(t, 1e-4, suite(d, "examples").GetStdio().GetTolerance(), 1e-12)
}

func TestVerificationInfoNamesItsLanguage(t *testing.T) {
	for name, want := range map[string]string{"python": "", "python3": "", "cpp": "cpp"} {
		d := readOne(t, "a.jsonl", `{"problem_id": "p", "problem": "x", "verification_info": {"language": "`+name+`", "test_cases": [{"input": "2", "output": "4"}]}}`)
		require.Equal(t, want, d.Task.GetLanguage())
		require.Equal(t, want, suite(d, "hidden").GetLanguage())
	}
}

func TestAFolderAndARowGiveTheSameTask(t *testing.T) {
	row := readOne(t, "t.jsonl", `{"id": "double", "spec": "Double it.", "starter": "def double(x):\n    ...\n", "timeout": 2,
		"visible_tests": ["assert double(1) == 2"], "hidden_tests": "assert double(4) == 8"}`)
	folder := readOne(t, "double/spec.md", "\ufeffDouble it.\r\n", "double/starter.py", "def double(x):\r\n    ...\r\n", "double/task.yaml", "timeout: 2",
		"double/tests/test_visible.py", "assert double(1) == 2", "double/hidden/tests.py", "assert double(4) == 8\n", "README.md", "Not a task.")
	require.Equal(t, "double", row.Task.GetEntryPoint())
	require.True(t, proto.Equal(row.Task, folder.Task), "%v\n%v", row.Task, folder.Task)
	require.Len(t, folder.Suites, 3)
	for i := range row.Suites {
		require.True(t, proto.Equal(row.Suites[i], folder.Suites[i]), "%v\n%v", row.Suites[i], folder.Suites[i])
	}
}

func TestCodeToMendIsNoHelper(t *testing.T) {
	d := readOne(t, "starter.py", "def area(r):\n    return r\ndef main(r):\n    return area(r)\n", "hidden_tests.py", "assert area(1) > 3", "task.yaml", "entry_point: main")
	require.Equal(t, "set", d.Task.GetId())
	require.Empty(t, suite(d, "hidden").GetSetup())
}

func TestMistakesAreNamed(t *testing.T) {
	const good = `{"id": 1, "spec": "x", "hidden_tests": "assert f()"}` + "\n"
	for want, upload := range map[string][]*corev1.File{
		"t:2: the id 1 is taken, at t:1":             files("t", good+good),
		`t:2: the task has no "entry_point"`:         files("t", good+`{"task_id": 2, "prompt": "", "test": "x"}`),
		`t:1: the task has no "prompt"`:              files("t", `{"task_id": 2, "prompt": null, "entry_point": "f", "test": "x"}`),
		`t:1: "prompt" must be a string`:             files("t", `{"task_id": 2, "prompt": 5, "test": "x"}`),
		`t:1: the task has no "task_id"`:             files("t", `{"spec": "x", "hidden_tests": "assert f()"}`),
		"t:1: this row is a sample":                  files("t", `{"task_id": 2, "completion": "x"}`),
		`t:1: "hidden_tests" must be Python`:         files("t", `{"id": 2, "spec": "x", "hidden_tests": 5}`),
		`t:1: "input_output" has 1 inputs but 0`:     files("t", `{"id": 2, "question": "x", "input_output": {"inputs": [""]}}`),
		"t:1: timeout must be from":                  files("t", `{"id": 2, "spec": "x", "hidden_tests": "x", "timeout": -1}`),
		"set/a: the task has no hidden tests":        files("a/spec.md", "x"),
		"set/b: the task has neither spec.md":        files("a/spec.md", "x", "b/hidden_tests.py", "x"),
		"set/a: 1.in has no 1.out":                   files("a/spec.md", "x", "a/hidden/1.in", "x"),
		`set/a/task.yaml:2: unknown field "timeuot"`: files("a/spec.md", "x", "a/task.yaml", "id: 7\ntimeuot: 1"),
	} {
		_, err := read(formats.Options{}, upload)
		require.ErrorContains(t, err, want)
		require.Equal(t, codes.InvalidArgument, status.Code(err))
	}
}

func FuzzRead(f *testing.F) {
	f.Add("t.jsonl", `{"task_id": "Mbpp/115", "prompt": "def f(x):\n '''f(1) => 2'''", "entry_point": "f", "canonical_solution": "x", "base_input": [[[1]]]}`)
	f.Add("t.jsonl", `{"id": 1, "question": "x", "input_output": {"fn_name": "f", "inputs": [[1]], "outputs": [[2]]}}`)
	f.Add("a/task.yaml", "id: 7\nrequirements: [numpy]")
	f.Fuzz(func(t *testing.T, name, content string) {
		for _, upload := range [][]*corev1.File{files(name, content), files(name, content, "a/spec.md", "x", "a/hidden_tests.py", "x")} {
			drafts, err := read(formats.Options{}, upload)
			if err != nil {
				require.Equal(t, codes.InvalidArgument, status.Code(err))
				continue
			}
			for _, d := range drafts {
				require.Equal(t, corev1.Visibility_VISIBILITY_PRIVATE, suite(d, "hidden").GetVisibility())
			}
		}
	})
}
