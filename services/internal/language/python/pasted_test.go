package python_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/services/internal/language/python"
)

func TestAChosenTestJoinsThePastedOnes(t *testing.T) {
	const call, two, half = "m([1, 4])", "assert m([1, 4]) == 2", "assert m([1, 4]) == 2.5"
	raises := python.RaisesTest(call, "ValueError")
	for name, c := range map[string]struct {
		pasted, test, want string
		replaced           int
	}{
		"none so far":             {" \n", two, two + "\n", 0},
		"there already":           {"assert m([1]) == 1\n" + two, two, "assert m([1]) == 1\n" + two, 0},
		"a prefix of its rival":   {half + "\n", two, two + "\n", 1},
		"the other order":         {two + "\nassert m([]) == 0", half, "assert m([]) == 0\n" + half + "\n", 1},
		"in place of raising":     {raises + "\n", two, two + "\n", 1},
		"raising in its place":    {two, raises, raises + "\n", 1},
		"another class":           {python.RaisesTest(call, "KeyError"), raises, raises + "\n", 1},
		"a longer claim stays":    {half + " or m([]) == 0", two, half + " or m([]) == 0\n" + two + "\n", 0},
		"a function's line stays": {"def test_m():\n    " + half, two, "def test_m():\n    " + half + "\n" + two + "\n", 0},
		"indented":                {"  assert m([1]) == 1\r\n  " + half, two, "  assert m([1]) == 1\n  " + two + "\n", 1},
		"fenced":                  {"```python\nassert m([1]) == 1\n```", two, "```python\nassert m([1]) == 1\n" + two + "\n```\n", 0},
		"doctest":                 {">>> m([1, 4])\n2.5\n>>> m([1])\n1", two, ">>> m([1])\n1\n>>> " + two + "\n", 1},
		"an object after another": {python.TextTest(call, "P(x=1)"), python.TextTest(call, "P(x=2)"), python.TextTest(call, "P(x=2)") + "\n", 1},
	} {
		tests, replaced := python.AddTest(c.pasted, call, c.test)
		assert.Equal(t, []any{c.want, c.replaced}, []any{tests, replaced}, name)
	}
}

func FuzzAddTest(f *testing.F) {
	f.Add("```\n>>> f(1)\n2\n```")
	f.Add("\tassert f(1) == 'a'\r\n")
	f.Fuzz(func(t *testing.T, pasted string) {
		tests, _ := python.AddTest(pasted, "f(1)", "assert f(1) == 3")
		assert.Contains(t, tests, "assert f(1) == 3")
	})
}
