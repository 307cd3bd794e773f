package examples_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/tasks/internal/examples"
)

func find(parameters, docstring string) []string {
	return examples.Find("", fmt.Sprintf("def f(%s):\n    \"\"\"%s\n    \"\"\"\n", parameters, docstring), "f")
}

func TestEverySpellingGivesTheSameTest(t *testing.T) {
	for _, spelling := range []string{
		">>> f([1, 2], 'a')\n    3", ">>> f([1, 2], 'a') == 3", ">>> f([1,2],'a') => 3", "f([1, 2], 'a') == 3", "f([1, 2], 'a') = 3",
		"* f([1, 2], 'a') => 3", "f([1, 2], 'a')==>3", "f([1, 2], 'a') -> 3", "f([1, 2], 'a') ➞ 3", "`f([1, 2], 'a')` → `3`",
		"f([1, 2], 'a')   # returns 3", "f([1, 2], 'a') # => 3 (it's odd)", "f([1, 2], 'a')  # 3", "So f([1, 2], 'a') should\n    return 3.",
		"assert f([1, 2], 'a') == 3", "f([1, 2], 'a') -> 1 + 2 = 3", "f([\n    1,\n    2\n    ], 'a') gives 3",
		"Input: xs = [1, 2], s = 'a'\n    Output: 3", "Input: s = 'a', xs = [1, 2]\n    Output: 3 # why", "Input: [1, 2], 'a'\n    Output:\n    3",
		"Input:\n    items : [1, 2]\n    text : 'a'\n    Output: 3", "For xs = [1, 2], s = 'a' the output should be 3.",
		"xs = [1, 2]\n    s = 'a'\n    return 3", "old_name([1, 2], 'a') => 3",
	} {
		require.Equal(t, []string{"assert f([1, 2], 'a') == 3"}, find("xs, s", "It's a task.\n    "+spelling), spelling)
	}
}

func TestValues(t *testing.T) {
	for docstring, want := range map[string][]string{
		"f(1) => true\n f(abc) => false":                         {"assert f(1) == True", `assert f("abc") == False`},
		">>> f(1)\n >>> f(2)\n 0.5":                              {"assert f(1) is None", "assert abs(f(2) - 0.5) < 1e-6"},
		`f(1) => ("a", "b")` + "\n" + `f(2) => ("a")`:            {`assert f(1) == ("a", "b")`, `assert f(2) == ("a",)`},
		">>> xs = [2, 1]\n >>> sorted(f(xs))\n [1,\n 2]":         {"xs = [2, 1]\nassert sorted(f(xs)) == [1, 2]"},
		">>> f(1) + 1 # two\n 2":                                 {"assert (f(1) + 1) == 2"},
		`>>> f('a\\nb')` + "\n" + ` 'a\nb'`:                      {`assert f('a\nb') == 'a\nb'`},
		"assert set(f(1)) == {2}":                                {"assert set(f(1)) == {2}"},
		"f(0) = 1\n f(n) = f(n - 1)\n Examples:\n f(1) = [1, 1]": {"assert f(1) == [1, 1]"},
		"f(-1) raises ValueError":                                {"try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError(\"expected ValueError\")"},
	} {
		require.Equal(t, want, find("n", docstring), docstring)
	}
}

func TestProseIsNoExample(t *testing.T) {
	for _, docstring := range []string{
		"Write f() that returns 2 things.", "f(n) = 1 + n", "f(1, 2) => 3", `f(1) == ""a"`, "f(2) = f(1) + 1", "1 + f(2) = 5", "g(f(2)) == 5",
		"f(1) returns 2 or 3", "If n is empty, return 0.", "assert that f(n) is never empty",
	} {
		require.Empty(t, find("n", docstring), docstring)
	}
}

func TestStdio(t *testing.T) {
	for _, spec := range []string{
		"-----Input-----\nTwo numbers.\n-----Output-----\nTheir sum.\n-----Examples-----\nInput\n1\n2\n\nOutput\n3\n\n-----Note-----\nEasy.",
		"Input\nTwo numbers.\n\n### Sample Input 1\n```\n1\n2\n```\n### Sample Output 1\n```\n3\n```\n\nOne and two make three.",
	} {
		cases := examples.FindStdio(spec)
		require.Len(t, cases, 1)
		require.Equal(t, []string{"1\n2\n", "3\n"}, []string{cases[0].GetStdin(), cases[0].GetStdout()})
	}
}

func TestInputsKeepTheExamplesTypesAndSigns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, text := rapid.IntRange(1, 99).Draw(t, "n"), rapid.StringN(1, 9, -1).Draw(t, "text")
		tests := []string{fmt.Sprintf("assert f([%d, 5], %s) == 1", n, python.Quote(text))}
		inputs := examples.Inputs(tests, "f")
		require.Equal(t, inputs, examples.Inputs(tests, "f"))
		require.Greater(t, len(inputs), 10)
		for _, input := range inputs {
			var (
				numbers []int
				word    string
			)
			require.NoError(t, json.Unmarshal([]byte(input), &[]any{&numbers, &word}))
			require.Positive(t, slices.Min(numbers))
		}
	})
}

func FuzzFind(f *testing.F) {
	f.Add(">>> f(1)\n2\nf([1]) => (2)\nInput: n = 1\nOutput: 2\nExamples\nInput\n1\nOutput\n2")
	f.Fuzz(func(t *testing.T, text string) {
		tests := examples.Find(text, "def f(n):\n    pass\n", "f")
		for _, test := range append(examples.Inputs(tests, "f"), tests...) {
			require.True(t, utf8.ValidString(test))
		}
		for _, c := range examples.FindStdio(text) {
			require.NotEmpty(t, c.GetStdout())
		}
	})
}
