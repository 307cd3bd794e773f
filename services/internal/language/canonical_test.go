package language_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/language"
)

func TestCanonicalIgnoresOnlyLayoutAndComments(t *testing.T) {
	for _, c := range []struct {
		language, one, other string
		same                 bool
	}{
		{"c", "int main() { return 1+2; }", "// Sum.\nint main()\r\n{\n\treturn 1 /* one */ + 2;\n}\n", true},
		{"c", "x = a - -b;", "x = a --b;", false},
		{"c", `puts("a b");`, `puts("a  b");`, false},
		{"c", `puts("a // b");`, `puts("a // c");`, false},
		{"c", "#define F (x)\n", "#define F(x)\n", false},
		{"c", "#define A 1\n+2", "#define A 1 +2", false},
		{"go", "x := 1\n\n// Two.\ny := 2\n", "x:=1\ny:=2", true},
		{"javascript", "return\n1", "return 1", false},
		{"rust", "let a: &'static str = 'x';", "let a: &'static str = 'y';", false},
	} {
		described, err := language.Named(c.language)
		require.NoError(t, err)
		require.Equal(t, c.same, described.Syntax.Canonical(c.one) == described.Syntax.Canonical(c.other), "%q and %q", c.one, c.other)
	}
}
