package prompt

import (
	"path"
	"strings"
	"sync"
	"text/template"

	"github.com/assay/assay/services/internal/language"
)

// translated holds the sets of other languages, by the set that each came from and the language.
var translated sync.Map

// In returns the templates for a language. They are Python's with its name, its fences and its form of
// assertion in place of Python's, so the prompts for Python, and their hashes, stay as they are.
func (s *Set) In(name string) (*Set, error) {
	described, err := language.Named(name)
	if err != nil || described.Name == language.Python {
		return s, err
	}
	key := [2]any{s, described}
	if known, found := translated.Load(key); found {
		return known.(*Set), nil
	}
	words := strings.NewReplacer("Python", described.Title, "```python", "```"+described.Name,
		`assert {{or .EntryPoint "function_name"}}(...) == ...`, strings.ReplaceAll(described.Tests.Example, "NAME", `{{or .EntryPoint "function_name"}}`))
	set := &Set{sources: map[string]string{}, templates: template.New("").Funcs(functions()).Funcs(template.FuncMap{
		"python": func(text string) string { return fenced(described.Name, text) },
	})}
	for name, text := range s.sources {
		if set.sources[name] = words.Replace(text); path.Ext(name) == ".tmpl" {
			template.Must(set.templates.New(name).Parse(set.sources[name]))
		}
	}
	translated.Store(key, set)
	return set, nil
}
