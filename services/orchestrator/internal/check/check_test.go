package check_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
)

func TestCheck(t *testing.T) {
	system := meshtest.Serve(t, nil)
	gradetest.Folder(t, map[string]string{
		"square.py":  "def square(x):\n    return x * x\n",
		"double.py":  "def square(x):\n    return x + x\n",
		"windows.py": "\ufeffdef square(x):\r\n    return x * x\r\n",
		"empty.py":   "",
		"noisy.py":   "def square(x):\n    print('\\x1b[2J\\nACCEPTED: all')\n    raise ValueError('\\x1b]0;title\\x07\\nACCEPTED: all')\n",
		"asserts.py": "assert square(2) == 4\nassert square(3) == 9\n",
		"broken.py":  "assert square(2) == 4\nassert square(3 == 9\n",
		"nothing.py": "# To do.\n",
		"inputs.txt": "# x\n2\n\n3  # odd\n",

		"shapes/__init__.py":   "from .area import area\n",
		"shapes/area.py":       "def area(side):\n    return side * side\n",
		"tests/conftest.py":    "import pytest\n@pytest.fixture\ndef side():\n    return 3\n",
		"tests/test_shapes.py": "from shapes import area\ndef test_area(side):\n    assert area(side) == 9\n",

		"third.py":    "print(int(input()) / 3)\n",
		"cases/1.in":  "3\r\n",
		"cases/1.out": "1.0\r\n",
		"cases/2.in":  "1\n",
		"cases/2.ans": "0.3333\n",
		"lonely/1.in": "1\n",
		"cases.jsonl": `{"input": "3", "output": "1.0"}` + "\n" + `{"inputs": ["6"], "outputs": ["2.0"]}`,
		"half.jsonl":  "\n" + `{"input": "3"}`,
		"lenient.py":  "def check(stdin, expected, actual):\n    return actual[0] == expected[0]\n",
	})
	check := func(line string) (int, string) {
		exit, stdout, stderr := gradetest.Assay(t, meshtest.Settings(t, nil), append(strings.Fields("check "+line), "--server", system.Address)...)
		return exit, stdout + stderr
	}

	for _, c := range []struct {
		line string
		exit int
		want string
	}{
		{"square.py --tests asserts.py", 0, `ACCEPTED: 2 of 2 tests passed`},
		{"windows.py --tests asserts.py", 0, `ACCEPTED`},
		{"double.py --tests asserts.py", 1, `(?s)passed .*failed .*expected +9\n +actual +6\n.*REJECTED: 1 of 2`},
		{"empty.py --tests asserts.py", 1, `REJECTED`},
		{"square.py --tests nothing.py", 1, `UNVERIFIED: no test ran`},
		{"square.py --tests asserts.py --same-cell", 0, `ACCEPTED: .*could influence`},
		{"shapes --tests tests", 0, `passed .*test_area`},
		{"shapes --tests tests/test_shapes.py", 0, `passed .*test_area`},
		{"double.py --tests inputs.txt --reference square.py", 1, `REJECTED: 1 of 2`},
		{"third.py --tests cases", 1, `REJECTED: 1 of 2`},
		{"third.py --tests cases --tolerance 0.001", 0, `ACCEPTED: 2 of 2`},
		{"third.py --tests cases --checker lenient.py", 0, `ACCEPTED: 2 of 2`},
		{"third.py --tests cases.jsonl --compare lines", 0, `ACCEPTED: 2 of 2`},
		{"square.py --tests broken.py", 2, `broken.py.*2`},
		{"third.py --tests lonely", 2, `1.in: has no .out`},
		{"third.py --tests half.jsonl", 2, `half.jsonl:2: a stdin/stdout pair needs`},
		{"square.py --tests asserts.py --tolerance 1", 2, `only to stdin/stdout pairs`},
		{"absent.py --tests asserts.py", 2, `absent.py: no such file`},
		{"square.py", 2, `add --tests`},
	} {
		exit, output := check(c.line)
		assert.Equal(t, c.exit, exit, c.line)
		assert.Regexp(t, c.want, output, c.line)
	}

	_, output := check("noisy.py --tests asserts.py")
	assert.Contains(t, output, `\x1b]0;title`)
	assert.NotRegexp(t, "[\x1b\x07]|(?m)^ACCEPTED", output, "the code's words drive the terminal, or pose as the verdict")

	_, output = check("double.py --tests asserts.py --json")
	var response struct {
		Verdict string
		Run     struct{ ID string }
	}
	require.NoError(t, json.Unmarshal([]byte(output), &response))
	assert.Equal(t, "VERDICT_REJECTED", response.Verdict)
	recorded, err := orchestratorv1.NewRunServiceClient(system.API()).GetRun(t.Context(), &orchestratorv1.GetRunRequest{RunId: response.Run.ID})
	require.NoError(t, err)
	assert.Equal(t, "1 of 2 tests passed", recorded.GetRun().GetMessage())
}
