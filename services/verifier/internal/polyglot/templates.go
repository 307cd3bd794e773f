package polyglot

import (
	"cmp"
	"crypto/rand"
	"path"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/assay/assay/services/internal/language"
)

// A description writes TOKEN in the names that the code must not guess, and SECRET for the word that starts
// each line of a report. Until a job is made, these stand for them, so that no text of the code's is taken for either.
var standIns = sync.OnceValues(func() (token, secret string) { return "T" + rand.Text(), "S" + rand.Text() })

func withStandIns(text string) string {
	token, secret := standIns()
	return strings.NewReplacer("TOKEN", token, "SECRET", secret).Replace(text)
}

// templates holds each one that was parsed, by its language and its text.
var templates sync.Map

// A renderer keeps the first error, which is a mistake in a description.
type renderer struct {
	language *language.Language
	err      error
}

func (r *renderer) render(text string, data any) string {
	key := [2]string{r.language.Name, text}
	parsed, found := templates.Load(key)
	if !found {
		var err error
		if parsed, err = template.New(r.language.Name).Delims("<%", "%>").Funcs(functions(r.language)).Parse(withStandIns(text)); err != nil {
			r.err = cmp.Or(r.err, err)
			return ""
		}
		templates.Store(key, parsed)
	}
	var rendered strings.Builder
	r.err = cmp.Or(r.err, parsed.(*template.Template).Execute(&rendered, data))
	return rendered.String()
}

// functions are what templates may call. docs/languages.md lists them.
func functions(described *language.Language) template.FuncMap {
	syntax := described.Syntax
	return template.FuncMap{
		"harness": func(name string) (string, error) {
			token, _ := standIns()
			text, err := described.Harness(strings.ReplaceAll(name, token, "TOKEN"))
			return withStandIns(text), err
		},
		"has":     func(pattern, text string) bool { return language.Pattern(pattern).In(text) },
		"find":    func(pattern language.Pattern, text string) string { return pattern.Group(text) },
		"replace": syntax.Replace,
		"join":    func(words []string) string { return strings.Join(words, " ") },
		"quote":   func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" },
		"dir":     path.Dir,
		"stem":    stem,
		"identifier": func(name string) string {
			return language.Pattern(`\W`).Regexp().ReplaceAllString(path.Base(name), "_")
		},
		"owner":           func(pattern language.Pattern, text string) string { return owner(syntax, pattern, text) },
		"withImports":     func(text, imports string) string { return withImports(syntax, text, imports) },
		"macros":          func(code, tests, entryPoint string) []string { return macros(syntax, code, tests, entryPoint) },
		"withoutIncludes": withoutIncludes,
		"goCommon":        func() []string { return goCommon },
		"goImports":       goImports,
		"goModules": func(text string) []string {
			return slices.DeleteFunc(goImports("", []string{text}), func(imported string) bool { return !strings.Contains(strings.Split(imported, "/")[0], ".") })
		},
		"goFile": func(text, prelude string, more ...[]string) string {
			return language.GoFile(text, slices.Concat(language.GoImports(prelude), slices.Concat(more...)))
		},
	}
}

const packageClause language.Pattern = `(?m)^\s*package\s+([\w.]+)\s*;`

// owner returns the full name of the first class in which a pattern matches.
func owner(syntax language.Syntax, pattern language.Pattern, text string) string {
	prefix := ""
	for _, statement := range syntax.Statements(syntax.Whole(text)) {
		if name := packageClause.Group(statement.Masked); name != "" {
			prefix = name + "."
		} else if syntax.Class.In(statement.Masked) && pattern.In(statement.Masked) {
			return prefix + syntax.Name(statement)
		}
	}
	return ""
}

// withImports adds imports after any package clause, and moves no line.
func withImports(syntax language.Syntax, text, imports string) string {
	at := append(packageClause.Regexp().FindStringIndex(syntax.Mask(text)), 0, 0)[1]
	return text[:at] + strings.ReplaceAll(imports, "\n", " ") + text[at:]
}

// macros lists the code's macros that would change the meaning of the tests. Constants in capitals are
// left, since tests may well use them, and so is an entry point that is a macro.
func macros(syntax language.Syntax, code, tests, entryPoint string) (names []string) {
	const (
		definition language.Pattern = `(?:#|%:)\s*(?:define|undef)\s+(\w+)`
		constant   language.Pattern = `^[A-Z][A-Z\d_]*$`
		standard   language.Pattern = `^(?:NULL|EOF|EXIT_\w+|(?:U?INT|U?L?LONG|DBL|FLT)_\w+)$`
	)
	code = language.Pattern(`\\\s*\n`).Regexp().ReplaceAllString(code, "")
	whole := syntax.Whole(tests)
	for _, match := range definition.Regexp().FindAllStringSubmatch(syntax.Mask(code), -1) {
		name := match[1]
		if name != entryPoint && (!constant.In(name) || standard.In(name)) && !slices.Contains(names, name) && whole.Uses(name) {
			names = append(names, name)
		}
	}
	return names
}

// withoutIncludes blanks the lines that include one of the sources, which come before the tests anyway.
func withoutIncludes(tests string, sources []string) string {
	const include language.Pattern = `(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"`
	return include.Regexp().ReplaceAllStringFunc(tests, func(line string) string {
		if slices.ContainsFunc(sources, func(source string) bool { return path.Base(source) == path.Base(include.Group(line)) }) {
			return ""
		}
		return line
	})
}

// goCommon are the packages that nearly all Go code keeps to. Tests need not import them.
var goCommon = strings.Fields(`bufio bytes cmp container/heap container/list errors fmt io maps math math/big math/bits math/rand os reflect
	regexp slices sort strconv strings sync testing time unicode unicode/utf8`)

// goImports lists what the texts import beyond goCommon, themselves or from the prelude.
func goImports(prelude string, texts []string) (paths []string) {
	const plain language.Pattern = `^\w[\w.~-]*(?:/\w[\w.~-]*)*$`
	for _, text := range texts {
		for _, imported := range language.GoImports(language.GoFile(text, language.GoImports(prelude))) {
			isPattern := slices.Contains([]string{"all", "std", "cmd", "main", "tool", "work"}, imported) || strings.Contains(imported, "...")
			if plain.In(imported) && !isPattern && !slices.Contains(goCommon, imported) {
				paths = append(paths, imported)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
