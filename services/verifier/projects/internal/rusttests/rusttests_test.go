package rusttests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	docs  = "/// ```\n/// assert_eq!(one(), 1);\n/// ```\n"
	code  = "fn one<'a>() -> i32 { 1 }\n"
	tests = "#[cfg(test)]\nmod tests {\n    // }\n    #[test]\n    fn t() { assert_eq!(one(), 1, \"}\\\"\"); let _ = ('}', r#\"\"}\"#); }\n}"
	after = "\nfn after() {}\n"
)

func TestThePatchsCodeGetsTheBasesTests(t *testing.T) {
	base := docs + code + tests + after
	joined, isWhole := Join(strings.ReplaceAll(base, "1", "2"), base)
	assert.True(t, isWhole)
	assert.Equal(t, docs+"fn one<'a>() -> i32 { 2 }\n"+after+"\n"+tests+"\n", joined)

	joined, isWhole = Join(code, base)
	assert.False(t, isWhole, "the example has no place")
	assert.Contains(t, joined, tests)

	assert.False(t, Differ(base, strings.Replace(base, "{ 1 }", "{ 2 }", 1)))
	assert.True(t, Differ(base, strings.Replace(base, "#[test]", "#[test] #[ignore]", 1)))
}

func FuzzJoin(f *testing.F) {
	f.Add(docs + code + tests + after)
	f.Fuzz(func(t *testing.T, source string) {
		joined, _ := Join(source, source)
		assert.Equal(t, strings.TrimRight(source, "\n")+"\n", joined)
	})
}
