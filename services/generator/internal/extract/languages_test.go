package extract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rules"
)

func TestCodeInOtherLanguages(t *testing.T) {
	for title, c := range map[string]struct{ language, starter, reply, want string }{
		"a body":                        {"cpp", "int f() {\n", "return 1;\n}", "int f() { return 1; }"},
		"a body with no last brace":     {"rust", "fn f() -> i32 {\n", "let a = 1;\na", "fn f() -> i32 { let a = 1; a }"},
		"a body that is one expression": {"rust", "fn f(a: i32) -> i32 {\n", "    a.abs() + 1", "fn f(a: i32) -> i32 { a.abs() + 1 }"},
		"a body that only declares":     {"javascript", "function f(a) {\n", "  const b = a\n  return b", "function f(a) { const b = a return b }"},
		"a body, and then more":         {"javascript", "function f(a) {\n", "  return g(a);\n}\nfunction g(a) { return a; }\nconsole.log(f(1));", "function f(a) { return g(a); } function g(a) { return a; }"},
		"prose":                         {"rust", "fn f() {\n", "I can't help with that.", ""},
		"a main is dropped":             {"c", "#include <math.h>\nint f() {\n", "```c\nint f() { return 1; }\nint main() { f(); }\n```", "#include <math.h> int f() { return 1; }"},
		"with what only it imports":     {"go", "", "```go\npackage a\nimport \"fmt\"\nfunc f() {}\nfunc main() { fmt.Println() }\n```", "package a func f() {}"},
		"a method gets its class":       {"java", "class Solution {\n  int f() {\n", "```java\nint f() { return 1; }\n```", "class Solution { int f() { return 1; } }"},
		"other blocks are left":         {"typescript", "", "```sh\nnpm i\n```\n```ts\nfunction f() {}\nconst a = f();\nconsole.log(a);\n```", "function f() {}"},
	} {
		described, err := language.Named(c.language)
		require.NoError(t, err)
		got := extract.For(rules.Current).Code(c.reply, extract.Target{Language: described, Starter: c.starter, EntryPoint: "f"})
		assert.Equal(t, c.want, strings.Join(strings.Fields(got.Code), " "), title)
	}
}
