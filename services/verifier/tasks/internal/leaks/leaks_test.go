package leaks_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/tasks/internal/leaks"
)

const (
	irregular = `[83, 5107, 34, 83278, 109, 163, 23, 2323, 32, 30, 7761, 4597, 181, 324, 9902, 56, 71, 6648, 15, 2709, 431, 88120]`
	hidden    = `def check(candidate):
    assert candidate([1, 2]) == 3
    assert candidate(["tulip", "café"]) == 9, "a message"
    assert candidate(7) == 49
    assert candidate(` + irregular + `) == 5
`
)

func finder() *leaks.Finder {
	private := corev1.Visibility_VISIBILITY_PRIVATE
	return must(leaks.New(&verifierv1.Material{
		Tasks: map[string]*verifierv1.StoredTask{"t": {
			Task:      &corev1.Task{Id: "T", Starter: "def total(xs):\n    '''>>> total([1, 2])\n    3'''\n"},
			Reference: "def total(xs):\n    return functools.reduce(operator.add, xs)",
		}},
		Suites: map[string]*verifierv1.Suite{
			"a": {Name: "hidden", Visibility: private, EntryPoint: "total", Body: &verifierv1.Suite_Files{
				Files: &verifierv1.TestFiles{Files: []*corev1.File{{Path: "tests.py", Content: []byte(hidden)}}},
			}},
			"b": {Name: "plus", Visibility: private, EntryPoint: "total", Body: &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{Arguments: []string{"[[40, 41], 2]"}}}},
			"c": {Name: "runs", Visibility: private, Body: &verifierv1.Suite_Stdio{
				Stdio: &verifierv1.Stdio{Cases: []*verifierv1.StdioCase{{Stdin: "3\n901 902 903 904\n", Stdout: "4\n"}}},
			}},
		},
	}, nil))
}

func TestLeaks(t *testing.T) {
	for text, origin := range map[string]string{
		`assert total( ['tulip','café',] )==9`:           "suite hidden, tests.py line 3",
		`ValueError: [\"tulip\", \"caf\\u00e9\"]`:        "suite hidden, tests.py line 3",
		"solve(\n[“tulip”, “café”]) == 9":                "suite hidden, tests.py line 3",
		"it fails on total(7)":                           "suite hidden, tests.py line 4",
		"input: " + irregular[:100] + "…":                "suite hidden, tests.py line 5",
		"total([40,41], 2)":                              "suite plus, input 1",
		`stdin was '3\n901 902 903 904'`:                 "suite runs, case 1",
		"return functools.reduce( operator.add , xs ) #": "the reference solution of T",
	} {
		found := finder().Find(&verifierv1.Prompt{Text: "Mend this.\n" + text})
		require.NotEmpty(t, found, text)
		require.Equal(t, origin, found[0].GetOrigin())
		require.EqualValues(t, 2, found[0].GetLine())
		require.Contains(t, text, found[0].GetExcerpt())
	}
}

func TestNoFalseAlarms(t *testing.T) {
	for _, text := range []string{"assert total([1, 2]) == 3", "subtotal(7) or total(70)", "It passed 7 of 49 tests, with a message.", "def check(candidate):"} {
		require.Empty(t, finder().Find(&verifierv1.Prompt{Text: text}), text)
	}
}

func TestAModelsOwnWordsAreNoLeakUnlessUnguessable(t *testing.T) {
	quoted := func(code string) []*verifierv1.Leak {
		return finder().Find(&verifierv1.Prompt{Text: "Your code:\n" + code, ModelTexts: []string{code}})
	}
	require.Empty(t, quoted("assert total(7) == 49\nassert total(['tulip', 'café']) == 9"))
	require.Len(t, quoted("assert total("+irregular+") == 5"), 1)
}

func TestSpacingAndQuotesHideNothing(t *testing.T) {
	f := finder()
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, token := range strings.Fields(`total ( [ ~tulip~ , ~café~ ] ) == 9`) {
			text += rapid.SampledFrom([]string{"", " ", "\t", "\n  ", "\u00a0", "\u200b"}).Draw(t, "gap")
			text += strings.ReplaceAll(token, "~", rapid.SampledFrom([]string{`"`, `'`, `\"`, "`", `"""`}).Draw(t, "quote"))
		}
		require.NotEmpty(t, f.Find(&verifierv1.Prompt{Text: text}), text)
	})
}

func FuzzFind(f *testing.F) {
	f.Add(hidden, `total(7) \\u00e9\`)
	f.Fuzz(func(t *testing.T, tests, prompt string) {
		suite := &verifierv1.Suite{Visibility: corev1.Visibility_VISIBILITY_PRIVATE, Body: &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: []string{tests}}}}
		material := &verifierv1.Material{Suites: map[string]*verifierv1.Suite{"s": suite}}
		for _, leak := range must(leaks.New(material, nil)).Find(&verifierv1.Prompt{Text: prompt + tests}) {
			require.True(t, utf8.ValidString(leak.GetExcerpt()))
		}
	})
}

func must(f *leaks.Finder, err error) *leaks.Finder {
	if err != nil {
		panic(err)
	}
	return f
}

func TestASuiteOfNoKnownKindIsNotCalledClean(t *testing.T) {
	_, err := leaks.New(&verifierv1.Material{Suites: map[string]*verifierv1.Suite{"a": {Name: "hidden"}}}, nil)
	require.Error(t, err)
}

func TestLeaksInAnotherLanguage(t *testing.T) {
	const tests = "#include <cassert>\nint main() {\n  assert(total({4101, 977, 35}) == 5113);\n}\n"
	finder := must(leaks.New(&verifierv1.Material{
		Tasks: map[string]*verifierv1.StoredTask{"t": {
			Task:      &corev1.Task{Id: "T", Language: "cpp"},
			Reference: "long total(vector<long> xs) {\n  return accumulate(xs.begin(), xs.end(), 0L);\n}",
		}},
		Suites: map[string]*verifierv1.Suite{"a": {
			Name: "hidden", Language: "cpp", Visibility: corev1.Visibility_VISIBILITY_PRIVATE, EntryPoint: "total",
			Body: &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: []*corev1.File{{Path: "tests.cpp", Content: []byte(tests)}}}},
		}},
	}, nil))
	for text, isLeak := range map[string]bool{
		"it fails on total({4101,977,35})": true, "return accumulate(xs.begin(), xs.end(), 0L);": true, "#include <cassert>\nint main() {": false,
	} {
		require.Equal(t, isLeak, len(finder.Find(&verifierv1.Prompt{Text: text})) > 0, text)
	}
}
