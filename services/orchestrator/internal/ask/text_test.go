package ask

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func TestAliases(t *testing.T) {
	for _, c := range []struct{ wanted, defined, want string }{
		{"f", "f g", ""},
		{"solve", "helper answer", "solve = answer\n"},
		{"is_leap", "isLeap report", "is_leap = isLeap\n"},
		{"decode encode", "rle_encode rle_decode", "decode = rle_decode\nencode = rle_encode\n"},
		{"pack unpack", "squeeze expand", "pack = squeeze\nunpack = expand\n"},
		{"pack unpack", "pack expand", "unpack = expand\n"},
	} {
		s := &shape{outline: &verifierv1.Outline{}}
		for name := range strings.FieldsSeq(c.defined) {
			s.outline.Definitions = append(s.outline.Definitions, &verifierv1.Definition{Name: name})
		}
		assert.Equal(t, c.want, aliases(strings.Fields(c.wanted), s.outline, s.offered(nil)), c)
	}
}

func TestOnlyCallsAreRenamed(t *testing.T) {
	assert.Equal(t, `assert g(g("f(\"f(")) == x.f(1) + off(2)`, renameCalls(`assert f(f("f(\"f(")) == x.f(1) + off(2)`, "f", "g"))
}

func TestOnlyPlainDataIsOfferedAsATest(t *testing.T) {
	for _, repr := range []string{"None", "-1.5e-07", `{'a': [b'\'', "it's"], 2: set()}`} {
		assert.True(t, isLiteral(repr), repr)
	}
	for _, repr := range []string{"", "nan", "<Thing>", "[[...]]", "'open", "1\nimport os", "exit()", "[1, …"} {
		assert.False(t, isLiteral(repr), repr)
	}
}

func TestIndentAndLineEndsDoNotMatter(t *testing.T) {
	line := rapid.SampledFrom([]string{"assert f(1)", "for x in y:\n    assert f(x)", "assert f(\n  2)"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "\n")
		indent, end := rapid.StringMatching("[ \t\u00a0]{0,8}").Draw(t, "indent"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		assert.Equal(t, text, dedent(clean(indent+strings.ReplaceAll(text, "\n", end+indent)+end)))
	})
}

func FuzzPasted(f *testing.F) {
	f.Add("```python\n  assert f('\\')\n```")
	f.Fuzz(func(t *testing.T, text string) {
		text = clean(text)
		for _, reading := range []string{dedent(text), realign(text), flatten(text)} {
			assert.Equal(t, strings.Fields(text), strings.Fields(reading), "only white space may change")
		}
		assert.Equal(t, text, renameCalls(text, "f", "f"))
		if isLiteral(text) {
			assert.NotContains(t, text, "\n")
		}
	})
}
