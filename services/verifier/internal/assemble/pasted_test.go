package assemble

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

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
	})
}
