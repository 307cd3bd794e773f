package extract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/internal/rules"
)

const (
	prelude = "import math\n\n\ndef half(x):\n    return x / 2\n\n\n"
	header  = "def area(r):\n    \"\"\"The area of a circle.\"\"\"\n"
	area    = "def area(r):\n    return math.pi * r * r\n"
)

var circle = extract.Target{Starter: prelude + header, EntryPoint: "area"}

// fence lets a test write its fences as ´´´ inside Go's strings.
func fence(text string) string { return strings.ReplaceAll(text, "´", "`") }

func block(code string) string { return "```python\n" + code + "```\n" }

func solve(reply string, target extract.Target) extract.Solution {
	return solveBy(rules.Current, fence(reply), target)
}

func solveBy(version rules.Version, reply string, target extract.Target) extract.Solution {
	reader := extract.For(version)
	return reader.Code(reader.WithoutReasoning(reply), target)
}

func TestAWholeFunctionIsFoundInAnyWrapping(t *testing.T) {
	wrong := block("def area(r):\n    return r\n")
	for name, reply := range map[string]string{
		"fence":                block(area),
		"no tag":               "´´´\n" + area + "´´´",
		"tag on the next line": "´´´\npython\n" + area + "´´´",
		"capital tag":          "´´´ Python3\n" + area + "´´´",
		"tildes":               "~~~py\n" + area + "~~~",
		"short fence":          "´python\n" + area + "´",
		"markers":              "[PYTHON]\n" + area + "[/PYTHON]",
		"fence after prose":    "Sure, it's here: ´´´python\n" + area + "´´´ Done.",
		"fence after code":     "´´´python\n" + strings.TrimSpace(area) + "´´´",
		"never closed":         "´´´python\n" + area,
		"never opened":         area + "´´´\n\nNotes:\n   - it won't return early",
		"in a list":            "1. Write it:\n   ´´´python\n   def area(r):\n       return math.pi * r * r\n   ´´´",
		"CRLF and BOM":         "\ufeff" + strings.ReplaceAll(block(area), "\n", "\r\n"),
		"bare":                 area,
		"bare with prose":      "Here's my answer (a short one:\n\n" + area + "\nExplanation:\n- It squares r.\n    and so on\nThat is all.",
		"reasoning":            "<think>\n" + wrong + "</think>" + block(area),
		"empty reasoning":      "<think></think>\n\n" + area,
		"only the closing tag": "Maybe\n" + wrong + "no.</think>\n" + area,
		"corrected":            wrong + "That is wrong. Instead:\n" + block(area),
		"signature after":      block(area) + "It fills in\n" + block(header),
		"usage after":          block(area) + "Use it so:\n" + block("from solution import area\nprint(area(2))\n") + "´´´\n12.56\n´´´",
		"other languages":      "´´´bash\npip install x\n´´´\n" + block(area) + "´´´js\ndef area(r): 1\n´´´",
		"wrong examples":       block(area + "\nassert area(1) == 3\nr = float(input())\nresult = area(r)\nprint(f'{result}')\n"),
		"loop of examples":     block(area + "cases = [(1, 3)]\nfor r, want in cases:\n    assert area(r) == want\n"),
		"main block":           block(area + "if __name__ == '__main__':\n    area(None)\nelse:\n    pass\n"),
		"tests":                block("import pytest\n" + area + "def test_area():\n    assert area(1) == pytest.approx(3)\ntest_area()\n"),
		"elides a helper":      block("def half(x):\n    ...\n" + area),
		"repeats the starter":  block(prelude + area),
		"interactive session":  "´´´\n>>> def area(r):\n...     return math.pi * r * r\n>>> area(1)\n3.14\n´´´",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, prelude+area, solve(reply, circle).Code) })
	}
}

func TestABareBodyGoesUnderTheSignature(t *testing.T) {
	const body = "    if r < 0:\n        return 0\n    return math.pi * r * r\n"
	for name, reply := range map[string]string{
		"indented":      body,
		"fenced":        "The body:\n" + block(body),
		"unindented":    "if r < 0:\n    return 0\nreturn math.pi * r * r",
		"trimmed":       strings.TrimSpace(body),
		"closing fence": body + "´´´\nIt will return 0:\n  - for a negative radius",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, prelude+header+body, solve(reply, circle).Code)
			stub := extract.Target{Starter: circle.Starter + "    raise NotImplementedError\n", EntryPoint: "area"}
			assert.Equal(t, prelude+header+body, solve(reply, stub).Code)
		})
	}
}

func TestWhatTheSolutionNeedsIsKept(t *testing.T) {
	target := extract.Target{EntryPoint: "f"}
	for name, code := range map[string]string{
		"table":                "T = {}\nfor i in range(3):\n    T[i] = i\n\ndef f(x):\n    return T[x]\n",
		"built from the entry": "def f(x):\n    return C[x] if x else 0\nC = [f(0)]\n",
		"set-up calls":         "import sys\nsys.setrecursionlimit(9999)\nP = []\n\ndef fill():\n    P.append(2)\nfill()\n\ndef f():\n    return P\n",
		"decorated":            "import functools\n\n@functools.cache\nasync def f(\n    x,\n):\n    return x\n",
		"assigned":             "f = lambda x: x\n",
		"wrapped":              "def f(x):\n    return x\nf = cache(f)\n",
		"guarded import":       "try:\n    import numpy\nexcept ImportError:\n    numpy = None\n\ndef f():\n    return numpy\n",
		"fence in a docstring": "def f():\n    '''Use:\n```\nf()\n```\n    '''\n    return '```'\n",
		"tags in strings":      "def f(s):\n    return s.split('</think>') + ['''\n<think>\n</think>\n''']\n",
		"helper named check":   "def check(x):\n    assert x\n\ndef f(x):\n    check(x)\n",
		"default value":        "N = 3\n\ndef f(N=N):\n    return N\n",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, strings.Fields(code), strings.Fields(solve(block(code), target).Code))
		})
	}
}

func TestPartsInOtherBlocksAreBorrowed(t *testing.T) {
	reply := block("import re\nimport unused\n") + block("def f(s):\n    return words(s)\n") + block("def words(s):\n    return re.split(' ', s)\n")
	assert.Equal(t, "import re\n\n\ndef words(s):\n    return re.split(' ', s)\n\n\ndef f(s):\n    return words(s)\n", solve(reply, extract.Target{EntryPoint: "f"}).Code)
}

func TestAnImportInsideTheStartersFunctionIsKept(t *testing.T) {
	target := extract.Target{Starter: "def area(r):\n    import math\n    import os\n", EntryPoint: "area"}
	assert.Equal(t, "import math\n\n\n"+area, solve(block(area), target).Code)
}

func TestFutureImportsComeFirst(t *testing.T) {
	assert.Equal(t, "from __future__ import annotations\n"+prelude+area, solve(block("from __future__ import annotations\n"+area), circle).Code)
}

func TestAProgramIsKeptWhole(t *testing.T) {
	const program = "def main():\n    print(int(input()) * 2)\nif __name__ == '__main__':\n    main()\n"
	reply := block(program) + "Given\n´´´\n3\n´´´\nrun\n" + block("main()\n")
	assert.Equal(t, program, solve(reply, extract.Target{Program: true}).Code)
	assert.Equal(t, "print(42)\n", solve("print(42)", extract.Target{Program: true}).Code)
}

func TestRepliesWithoutCode(t *testing.T) {
	for _, reply := range []string{
		"", "Request timed out.", "Sorry", "I can't (and won't) do that.", "if the list is empty, return nothing",
		"<think>\n" + block(area), "´´´\n´´´", "´´´json\n{\"a\": 1}\n´´´", `{"error": "busy"}`,
	} {
		assert.Empty(t, solve(reply, circle).Code, reply)
		assert.Empty(t, solve(reply, extract.Target{}).Code, reply)
	}
}

func TestWholeTellsWhereACutFell(t *testing.T) {
	assert.True(t, solve(block(area)+"This func", circle).Whole)
	assert.True(t, solve(block(area)+"´´´python\nprint(are", circle).Whole)
	assert.False(t, solve("´´´python\n"+area, circle).Whole)
	assert.False(t, solve(block(area)+"Better:\n´´´python\ndef area(r):\n    ret", circle).Whole)
	assert.False(t, solve(block("import math\n")+"Then the func", circle).Whole)
}

func TestAssertsStandAlone(t *testing.T) {
	reply := block("import math\ndef f(x):\n    assert x\n    return x\n\nassert f(1) == 1\nassert f(1) == 1\n"+
		"xs = [1]\nf(xs)\nassert xs == [\n    1]\nxs = 2\nassert math.isclose(f(xs), 2)\n") +
		block("def test_f():\n    y = 3\n    assert f(y) == 3\nassert f([1,\n")
	assert.Equal(t, []string{
		"assert f(1) == 1",
		"xs = [1]\nf(xs)\nassert xs == [\n    1]",
		"import math\nxs = 2\nassert math.isclose(f(xs), 2)",
		"y = 3\nassert f(y) == 3",
	}, extract.Asserts(reply))
}

func TestProseAndExamplesNeverChangeTheCode(t *testing.T) {
	prose := rapid.StringMatching(`([A-Z][a-z']{0,8}( [a-z("]{1,8}){1,6}[.:]\n{1,2}){0,3}`)
	bodyLine := rapid.SampledFrom([]string{
		"    r = r + 1  # it's fine\n", "    s = '''a\nprint(1)\n'''\n", "    t = (1,\n2)\n", "    assert r\n", "    u = \"\\\"#\"\n", "    v = 1 + \\\n2\n",
	})
	examples := rapid.SampledFrom([]string{"", "print(area(1))\n", "x = area(2)\nassert x == 1\n"})
	rapid.Check(t, func(t *rapid.T) {
		code := "def area(r):\n" + strings.Join(rapid.SliceOfN(bodyLine, 0, 5).Draw(t, "body"), "") + "    return r\n"
		got := solve(prose.Draw(t, "before")+block(code+examples.Draw(t, "examples"))+prose.Draw(t, "after"), circle).Code
		assert.Equal(t, prelude+code, got)
		assert.Equal(t, got, solve(block(got), circle).Code, "extracting again changes nothing")
	})
}

func TestAnyMixOfFragmentsIsRead(t *testing.T) {
	fragment := rapid.SampledFrom(strings.Split("```|```python|\n|\n|    |\t|def |class |area|(|)|:|=|'|\"\"\"|f'{|\\|#|@|return |import |from |assert |"+
		"for | in |.|[|else|async |<think>|</think>|>>> |`|x|,|é|if __name__|lambda |]|{|*|print(|input()|[THINK]|[/THINK]|<eos>|fixed ", "|"))
	rapid.Check(t, func(t *rapid.T) { readAll(t, strings.Join(rapid.SliceOfN(fragment, 0, 40).Draw(t, "reply"), "")) })
}

// Run with -bench to see that no shape of reply takes much longer than its size explains.
func BenchmarkLargeReplies(b *testing.B) {
	const size = 256 << 10
	for name, unit := range map[string]string{
		"definitions": "def f(x):\n    return x\n", "blocks": block("def f(x):\n    return g\n"), "asserts": "x = 1\nassert f(x)\n",
		"open strings": "```\n'''\n```\n", "reasoning": "<think></think>", "brackets": "(\n", "assignments": "a=",
		"quotes": `'"`, "lambdas": "lambda ", "markers": "a </think> b ", "steps": block("x = f(x, input())\n"), "comprehensions": "[x for x in ",
	} {
		reply := strings.Repeat(unit, size/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				readAll(b, reply)
			}
		})
	}
}

func FuzzCode(f *testing.F) {
	f.Add(block(prelude + area + "assert area(1)\n"))
	f.Add("<think>x</think>    return f'{r}'\n```")
	f.Fuzz(func(t *testing.T, reply string) { readAll(t, reply) })
}

func readAll(t assert.TestingT, reply string) {
	for _, target := range []extract.Target{circle, {}, {Program: true}, {Starter: reply, EntryPoint: "area"}, {Original: reply}} {
		solution := solve(reply, target)
		assert.True(t, solution.Code != "" || !solution.Whole && !solution.Answers)
	}
	for _, test := range extract.Asserts(reply) {
		assert.Contains(t, test, "assert")
	}
}

func TestARevisionKeepsWhatItLeavesOut(t *testing.T) {
	const original = "\"\"\"Doc.\"\"\"\nimport os\n\nN = 1\n\n\ndef f():\n    return N\n\n\n# Second.\ndef g():\n    return 2\n\n\nif __name__ == '__main__':\n    print(f())\n"
	target := extract.Target{Original: original}
	assert.Equal(t, original, solve(block(original), target).Code)
	assert.Equal(t, strings.Replace(original, "return N", "return -N", 1), solve(block("def f():\n    return -N\nassert f() == 7\n"), target).Code)
	assert.Equal(t, strings.Replace(original, "N = 1", "N = 5", 1), solve(block("import os\n\nN = 5\ndef f():\n    return N\ndef g():\n    ...\n"), target).Code)
	assert.Empty(t, solve(block("print(f())\n"), target).Code)
}
