package python_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/internal/language/python"
)

func TestLiteral(t *testing.T) {
	for text, want := range map[string][2]string{
		"[1,2 , 3,] and":       {"[1, 2, 3]", " and"},
		"(1,) x":               {"(1,)", " x"},
		`("Venus")`:            {`"Venus"`, ""},
		"{'a':\n 1, 2: {3}}":   {"{'a': 1, 2: {3}}", ""},
		"16.":                  {"16", "."},
		"[1., -.5, 1e-3, 2j]":  {"[1., -.5, 1e-3, 2j]", ""},
		"[true, null, NaN]":    {`[True, None, float("nan")]`, ""},
		`r'it\'s' isn't`:       {`r'it\'s'`, " isn't"},
		"[set(), (), {}, b'']": {"[set(), (), {}, b'']", ""},
	} {
		value, rest, ok := python.Literal(text)
		require.True(t, ok, text)
		require.Equal(t, want, [2]string{value.String(), rest})
	}
	for _, text := range []string{"", "x", "[1 2]", "[1,", "{1: }", "{1: 2, 3}", "007", "2nd", "'open", "-", strings.Repeat("[", 200) + strings.Repeat("]", 200)} {
		_, _, ok := python.Literal(text)
		require.False(t, ok, text)
	}
}

func values(depth int) *rapid.Generator[python.Value] {
	return rapid.Custom(func(t *rapid.T) python.Value {
		if depth == 0 || rapid.Bool().Draw(t, "scalar") {
			if rapid.Bool().Draw(t, "number") {
				return python.Value{Kind: python.Int, Text: strconv.Itoa(rapid.Int().Draw(t, "int"))}
			}
			return python.Value{Kind: python.String, Text: python.Quote(rapid.String().Draw(t, "text"))}
		}
		value := python.Value{Kind: rapid.SampledFrom([]python.Kind{python.List, python.Tuple, python.Set, python.Dict}).Draw(t, "kind")}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			if value.Items = append(value.Items, values(depth-1).Draw(t, "item")); value.Kind == python.Dict {
				value.Items = append(value.Items, values(depth-1).Draw(t, "value"))
			}
		}
		return value
	})
}

func TestValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := values(3).Draw(t, "value")
		got, rest, ok := python.Literal(want.String() + " tail")
		require.True(t, ok)
		require.Equal(t, want, got)
		require.Equal(t, " tail", rest)
	})
}

func TestQuoteReadsAlikeInPythonAndJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var fromJSON string
		require.NoError(t, json.Unmarshal([]byte(python.Quote(text)), &fromJSON))
		require.Equal(t, text, fromJSON)
		require.Equal(t, text, python.Unquote(python.Quote(text)))
	})
}

func TestStatements(t *testing.T) {
	statements := python.Statements(`import os  # it's a comment
TABLE = [
1, 2]
@cache
async def first(a: dict[str, int], b=(1, 2), *, c: int = 3) -> None:
    """Doc.
def not_a_function():
    """
    raise NotImplementedError
try:
    pass
except OSError:
    pass
def second(x): return x
def third(x):
    return x`)
	var names []string
	for _, s := range statements {
		names = append(names, s.Keyword+":"+s.Name)
	}
	require.Equal(t, []string{"import:", "TABLE:", "def:first", "try:", "def:second", "def:third"}, names)
	require.True(t, strings.HasPrefix(statements[2].Source, "@cache\n"))
	parameters, required := statements[2].Parameters()
	require.Equal(t, []string{"a", "b", "c"}, parameters)
	require.Equal(t, 1, required)
	require.Equal(t, []bool{true, false, false}, []bool{statements[2].IsStub(), statements[4].IsStub(), statements[5].IsStub()})
}

func FuzzLiteral(f *testing.F) {
	f.Add(`{'a': [1, -2.5e3, (None,)], "b": {true}}`)
	f.Add("@d\ndef f(a, b=1):\n    '''x'''\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range python.Statements(text) {
			require.Contains(t, text, s.Source)
			s.Parameters()
			s.IsStub()
		}
		if value, rest, ok := python.Literal(text); ok {
			require.True(t, strings.HasSuffix(text, rest))
			if again, _, ok := python.Literal(value.String()); ok {
				require.Equal(t, value.Kind, again.Kind)
			}
		}
	})
}
