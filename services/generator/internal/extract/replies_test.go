package extract_test

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/internal/testing/testenv"
)

var script = extract.Target{Program: true}

func TestMarkersOfModelsAreNotCode(t *testing.T) {
	draft := "A draft, it's \"short\":\n" + block("def area(r):\n    r = abs(r)\n    return r\n")
	const analysis, final = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
	for name, reply := range map[string]string{
		"brackets":                   "[THINK]" + draft + "[/THINK]" + area,
		"closing bracket alone":      draft + "No.[/THINK]" + area,
		"closing tag in mid-line":    draft + "That's wrong.</think>" + area,
		"closing tag between spaces": draft + "so I am done </think> Here's it:\n" + area,
		"closing tag after a fence":  strings.TrimSpace(draft) + "</think>" + area,
		"fence left open":            "<think>```python\ndef area(r):\n    '''Half a\n</think>\n" + block(area),
		"reasoning after the answer": block(area) + "<think>" + draft + "</think>Done.",
		"unclosed after the answer":  block(area) + "[THINK]" + draft,
		"Harmony":                    analysis + draft + final + area + "<|return|>",
		"Harmony without its start":  draft + final + block(area),
		"Harmony without its tokens": "analysis" + draft + "Good.assistantfinal" + area,
		"end token":                  strings.TrimSpace(area) + "<|endoftext|>def area(r):\n    return 0",
		"end token in a block":       "```python\n" + strings.TrimSpace(area) + "<|im_end|>\n```",
		"end token after a block":    block(area) + "</s>" + draft,
		"a tag in a sentence":        block(area) + "It ignores the </think> tag and `[/THINK]`, as in\n" + block("print(area(1))\n"),
		"a tag in a sample":          block(area) + "```text\n<think>a</think>\n</think>\n```",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, prelude+area, solve(reply, circle).Code) })
	}
	for _, reply := range []string{"[THINK]" + block(area), analysis + block(area) + "But", "Sure. <think>" + block(area), "[THINK]" + block(area) + "[/THINK]"} {
		assert.Empty(t, solve(reply, circle).Code, reply)
	}
}

func TestMarkupInsideCodeIsKept(t *testing.T) {
	for name, code := range map[string]string{
		"end token":       "def f(s):\n    return s.split(\"<|endoftext|>\")[0] + 'a</s>b'\n",
		"comment":         "def f(s):\n    # Stop at <|im_end|>\n    return s  # or </think>\n",
		"channels":        "def f(s):\n    return s.partition('<|channel|>final<|message|>')[2]\n",
		"tags on lines":   "def f(s):\n    return f'''\n<think>\n{s}\n</think>\n'''\n",
		"fence on a line": "def f(s):\n    return f\"\"\"\n```python\n{s}\n```\n\"\"\".strip()\n",
		"index":           "def f(s):\n    return s[THINK]\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, reply := range []string{code, block(code), "Here it is:\n\n" + code, code + "```\nThat is all."} {
				assert.Equal(t, code, solve(reply, extract.Target{EntryPoint: "f"}).Code)
			}
		})
	}
}

func TestAProgramIsFoundAmongOtherBlocks(t *testing.T) {
	const (
		short = "print(max(map(int, input().split())))\n"
		long  = "best = 0\nwords = input().split()\nfor word in words:\n    best = max(best, int(word))\nprint(best)\n"
		main  = "def main():\n    " + short
		start = "if __name__ == '__main__':\n    main()\n"
	)
	for name, c := range map[string]struct{ reply, want string }{
		"a command":            {block(short) + "Run:\n```\npython big.py < input.txt\n```", short},
		"a sample":             {block(short) + "```\ninput: 3 9 4\noutput: 9\n```", short},
		"a mistagged command":  {block(short) + block("python big.py < input.txt\n"), short},
		"a note after a fence": {short + "```\nTime: O(1)\n", short},
		"a short correction":   {block(long) + "Negatives break that.\n" + block(short), short},
		"an untagged one":      {block(long) + "Negatives break that.\n```\n" + short + "```", short},
		"a cut-off one":        {block(long) + "```python\nprint(max(input(", long},
		"an excerpt":           {block(long) + "It reads and writes with\n" + block("words = input().split()\nprint(best)\n"), long},
		"steps that explain":   {block(long) + "First\n" + block("line = input()\n") + "and last\n" + block("print(line)\n"), long},
		"steps before it":      {block("words = input().split()\n") + block("print(best)\n") + "In all:\n" + block(long), long},
		"a call apart":         {block(main) + "Then:\n" + block(start), main + start},
		"steps":                {block("n = input()\n") + block("a = input()\n") + block("a += '!'\n") + block("print(a)\n"), "n = input()\na = input()\na += '!'\nprint(a)\n"},
		"a split correction":   {block(long) + "That is wrong.\n" + block(main) + block(start), main + start},
		"a corrected function": {block("def main():\n    n = input()\n    n = n[0]\n    n = int(n)\n    print(n)\n"+start) + "A fix:\n" + block(main), main + start},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, solve(c.reply, script).Code) })
	}
}

func TestAShortCorrectionWinsWhereNoNameIsGiven(t *testing.T) {
	const fixed = "def top(xs):\n    return max(xs)\n"
	draft := "def top(xs):\n    best = 0\n    for x in xs:\n        if x > best:\n            best = x\n    best = int(best)\n    return best\n"
	assert.Equal(t, fixed, solve(block(draft)+"Negatives break that.\n"+block(fixed), extract.Target{}).Code)
	assert.Equal(t, draft, solve(block(draft)+"It starts with\n"+block("def top(xs):\n    best = 0\n    ...\n"), extract.Target{}).Code)
}

func TestADemonstrationsVariableIsNotAnInnerOne(t *testing.T) {
	const demonstration = "n = int(input())\nprint(f(n))\n"
	for _, code := range []string{
		"def f(xs):\n    return [n for n in xs if n]\n",
		"def f(xs):\n    return {k: n for k, (m, n) in xs for j in n}\n",
		"def f(xs):\n    return sorted(xs, key=lambda n: -n)\n",
		"def f(*n):\n    return dict(n=n)\n",
		"def f(xs):\n    return g(n=1)\n",
		"def f(xs):\n    with xs as n:\n        return n\n",
		"def f(xs):\n    if (n := len(xs)) > 1:\n        return n\n",
		"class f:\n    def g(self, n):\n        return n\n",
	} {
		assert.Equal(t, code, solve(block(code+demonstration), extract.Target{EntryPoint: "f"}).Code)
	}
	for _, code := range []string{
		"def f(xs):\n    return [n for n in range(n)]\n",
		"def f(xs):\n    return [n for n in xs] + [n]\n",
		"def f(xs):\n    return g(lambda n: n, n)\n",
		"def f(xs):\n    return lambda n=n: n\n",
		"def f(xs):\n    def g(n):\n        return n\n    return g(n)\n",
		"def f(xs):\n    if n: xs = 1\n    return xs\n",
		"def f(xs):\n    global n\n    n += 1\n",
		"def f(xs, k=2 * n): return k\n",
	} {
		assert.Contains(t, solve(block("n = 3\n"+code+"print(f(n))\n"), extract.Target{EntryPoint: "f"}).Code, "n = 3\n", code)
	}
}

func TestAFunctionThatWasCutOffIsDroppedUnlessNeeded(t *testing.T) {
	const body = "    return math.pi * r * r\n"
	const extra = "def middle(xs, k=[1]):\n    \"\"\"The item.\"\"\"\n    try:\n        for x in xs:\n            y = 'a b' if x else -1\n    except E:\n        return"
	for _, end := range []string{"def", "def mid", "(xs, k=[", "[1]):", "The it", "try:", "for x", "xs:", "y =", "'a", "if x", "else -", "-1", "except E"} {
		cut := extra[:strings.Index(extra, end)+len(end)]
		assert.Equal(t, prelude+header+body, solve(body+"\n\n"+cut, circle).Code, cut)
		assert.Equal(t, prelude+area, solve("```python\n"+area+cut, circle).Code, cut)
	}
	assert.Contains(t, solve(area+extra, circle).Code, extra, "a whole function stays")
	assert.Contains(t, solve(area+"from math import *", circle).Code, "import *")
	assert.Contains(t, solve("    return middle(r)\ndef middle(xs):\n    return (", circle).Code, "return (")
}

// The hash is that of the released code's results, which audits of its runs derive again.
func TestTheFirstRulesReadRealRepliesAsTheyDid(t *testing.T) {
	hash := sha256.New()
	for _, name := range []string{"humaneval", "qwen2.5-coder-7b", "apps-stdio"} {
		file, err := os.Open(testenv.Data(t, "replies/"+name+".jsonl.gz"))
		require.NoError(t, err)
		t.Cleanup(func() { file.Close() })
		unpacked, err := gzip.NewReader(file)
		require.NoError(t, err)
		for rows := json.NewDecoder(unpacked); rows.More(); {
			var row struct{ Completion string }
			require.NoError(t, rows.Decode(&row))
			for _, target := range []extract.Target{circle, {}, script} {
				fmt.Fprint(hash, solveBy(rules.First, row.Completion, target))
			}
		}
	}
	assert.Equal(t, "87dbd416d5ec8a26eebe5de58988d8b3f04a21fb93ed8e2fab53f894c8eceb33", fmt.Sprintf("%x", hash.Sum(nil)))
}
