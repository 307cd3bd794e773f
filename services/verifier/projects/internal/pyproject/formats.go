package pyproject

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A table is part of a TOML file. What is absent, or of another type than asked for, reads as empty.
type table map[string]any

func (t table) table(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t table) list(key string) []any {
	list, _ := t[key].([]any)
	return list
}

func (t table) texts(key string) []string {
	var texts []string
	for _, item := range t.list(key) {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

// joined returns the values as an INI file would have them.
func (t table) joined() map[string]string {
	joined := map[string]string{}
	for key, value := range t {
		if joined[key] = fmt.Sprint(value); t.list(key) != nil {
			joined[key] = strings.Join(t.texts(key), " ")
		}
	}
	return joined
}

// ini reads a file as Python's configparser does: a value goes on over indented lines, and past comments.
func ini(text string) map[string]map[string]string {
	sections := map[string]map[string]string{}
	section, key := map[string]string{}, ""
	for line := range strings.Lines(text) {
		switch bare := strings.TrimSpace(line); {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			section[key] += "\n" + bare
		case bare[0] == '[':
			name, _, _ := strings.Cut(bare[1:], "]")
			section, key = map[string]string{}, ""
			sections[name] = section
		default:
			if at := strings.IndexAny(bare, "=:"); at > 0 {
				key = strings.TrimSpace(bare[:at])
				section[key] = strings.TrimSpace(bare[at+1:])
			}
		}
	}
	return sections
}

// fromPoetry turns Poetry's table of dependencies into requirements.
func fromPoetry(dependencies table) []string {
	var lines []string
	for _, name := range dependencies.keys() {
		detail := dependencies.table(name)
		if name == "python" || detail["optional"] == true || detail["path"] != nil {
			continue
		}
		line := name
		if extras := detail.texts("extras"); len(extras) > 0 {
			line += "[" + strings.Join(extras, ",") + "]"
		}
		line += poetryVersion(strings.TrimSpace(dependencies.text(name) + detail.text("version")))
		if marker := detail.text("markers"); marker != "" {
			line = withMarker(line, marker)
		}
		lines = append(lines, line)
	}
	return lines
}

func poetryVersion(version string) string {
	parts := strings.Split(strings.TrimLeft(version, "^~ "), ".")
	fixed := 0
	switch {
	case version == "" || version == "*" || strings.Contains(version, "|"):
		return ""
	case version[0] == '^':
		fixed = 1 + max(0, slices.IndexFunc(parts, func(part string) bool { return part != "0" }))
	case version[0] == '~' && !strings.HasPrefix(version, "~="):
		fixed = min(2, len(parts))
	case version[0] >= '0' && version[0] <= '9':
		return "==" + version
	default:
		return version
	}
	return ">=" + strings.Join(parts, ".") + ",==" + strings.Join(parts[:fixed], ".") + ".*"
}
