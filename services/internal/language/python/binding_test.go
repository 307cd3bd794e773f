package python

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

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
		outline := &verifierv1.Outline{}
		for name := range strings.FieldsSeq(c.defined) {
			outline.Definitions = append(outline.Definitions, &verifierv1.Definition{Name: name})
		}
		assert.Equal(t, c.want, aliases(strings.Fields(c.wanted), outline, offered(outline, nil, nil)), c)
	}
}

func TestOnlyCallsAreRenamed(t *testing.T) {
	assert.Equal(t, `assert g(g("f(\"f(")) == x.f(1) + off(2)`, RenameCalls(`assert f(f("f(\"f(")) == x.f(1) + off(2)`, "f", "g"))
}

func TestOnlyPlainDataIsOfferedAsATest(t *testing.T) {
	for _, repr := range []string{"None", "-1.5e-07", `{'a': [b'\'', "it's"], 2: set()}`} {
		assert.True(t, isLiteral(repr), repr)
	}
	for _, repr := range []string{"", "nan", "<Thing>", "[[...]]", "'open", "1\nimport os", "exit()", "[1, …"} {
		assert.False(t, isLiteral(repr), repr)
	}
}

func FuzzRenameAndLiteral(f *testing.F) {
	f.Add("assert f('\\')")
	f.Fuzz(func(t *testing.T, text string) {
		assert.Equal(t, text, RenameCalls(text, "f", "f"))
		assert.NotContains(t, EqualsTest("f()", text), "\n")
	})
}
