package language_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/language"
)

func named(t testing.TB, name string) *language.Language {
	t.Helper()
	described, err := language.Named(name)
	require.NoError(t, err)
	return described
}

func compilePatterns(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			compilePatterns(value.Field(i))
		}
	case reflect.Slice:
		for i := range value.Len() {
			compilePatterns(value.Index(i))
		}
	default:
		if pattern, isPattern := reflect.TypeAssert[language.Pattern](value); isPattern {
			pattern.Regexp()
		}
	}
}

func TestEachDescriptionIsWhole(t *testing.T) {
	for _, name := range language.Names() {
		described := named(t, name)
		assert.NotPanics(t, func() { compilePatterns(reflect.ValueOf(*described)) }, name)
		for _, alias := range described.Aliases {
			assert.Same(t, described, named(t, strings.ToUpper(alias)))
		}
		for _, ending := range described.Endings {
			assert.Same(t, described, language.OfFile("a"+ending))
		}
		if name != language.Python {
			assert.NotContains(t, []string{described.Title, described.SelfTest, described.Program.Run, strings.Join(described.Toolchain.Debian, "")}, "", name)
		}
	}
}

func TestChoose(t *testing.T) {
	for files, want := range map[string]string{"a.CPP a.h": "cpp", "a.js b.py": "python", "notes.txt": "python", "a.rs run.sh": "rust"} {
		described, err := language.Choose("", strings.Fields(files)...)
		require.NoError(t, err)
		assert.Equal(t, want, described.Name, files)
	}
	_, err := language.Choose("", "a.go", "b.rs")
	require.ErrorContains(t, err, "both Go and Rust")
	_, err = language.Choose("", "a.kt")
	require.ErrorContains(t, err, `"Kotlin" is unknown`)
	assert.Empty(t, named(t, "py").Stored())
}

func TestStatements(t *testing.T) {
	for name, want := range map[string][]string{
		"javascript": {"const a = /[}\"]/\n  .test(`;}`)", "if (a) { b() }\nelse c()", "a++", "d()"},
		"cpp":        {"#include <a>", "struct A { char c = '}'; } a;", `auto s = R"(";})";`, "int f() { /* } */ }"},
		"rust":       {"#[test]\nfn a<'b>(c: &'b str) { '}'; }", `const D: &str = r#"";"#;`},
		"go":         {"var a = []string{`}`,\n}", "func b() {}"},
		"java":       {"import a.*;", "class B { String c = \"\"\"\n}\"\"\"; }"},
	} {
		syntax := named(t, name).Syntax
		var got []string
		for _, statement := range syntax.Statements(syntax.Whole(strings.Join(want, "\n// ;{\n"))) {
			got = append(got, statement.Text)
		}
		assert.Equal(t, want, got, name)
	}
}

func FuzzSyntax(f *testing.F) {
	for _, seed := range []string{"a = /", "#", "class A { /* ", "}}{(", "import (\"a\")\nfunc", "'\xff", "`\n`\n;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, name := range []string{"cpp", "go", "java", "javascript", "rust"} {
			syntax, end := named(t, name).Syntax, 0
			require.Len(t, syntax.Mask(source), len(source))
			require.Equal(t, source, syntax.Rename(source, "a", "a"))
			for _, statement := range syntax.Statements(syntax.Whole(source)) {
				require.GreaterOrEqual(t, statement.From, end)
				require.Equal(t, source[statement.From:statement.To], statement.Text)
				end = statement.To
				syntax.Members(statement)
			}
		}
		language.GoFile(source, []string{"fmt"})
	})
}
