package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

// Apply returns a file's text after one edit. The file keeps its kind of line end. Lines are sought as
// they are written, then without the blanks at their ends, then at another depth of indentation,
// and last as part of a line. They must be found once, unless the edit says where to expect them.
func Apply(text string, edit *generatorv1.Edit) (string, error) {
	lineEnd := "\n"
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		lineEnd = "\r\n"
	}
	if edit.GetWholeFile() || text == "" && isBlank(edit.GetSearch()) {
		return strings.ReplaceAll(edit.GetReplace(), "\n", lineEnd), nil
	}
	lines, search, replace := slices.Collect(strings.Lines(text)), split(edit.GetSearch()), split(edit.GetReplace())
	// Blank lines around both sides are padding.
	for len(search) > 1 && len(replace) > 0 && isBlank(search[len(search)-1]) && isBlank(replace[len(replace)-1]) {
		search, replace = search[:len(search)-1], replace[:len(replace)-1]
	}
	if len(search) == 0 {
		if edit.GetLine() < 1 || int(edit.GetLine()) > len(lines)+1 {
			return "", errors.New("it has no lines to look for, so it does not say where its text goes")
		}
		return splice(lines, int(edit.GetLine())-1, 0, replace, lineEnd), nil
	}
	for _, normal := range []func(string) string{withoutLineEnd, withoutTrailingBlanks, strings.TrimSpace} {
		found := find(lines, search, normal)
		if len(found) == 0 {
			continue
		}
		at := slices.MinFunc(found, func(a, b int) int { return distance(a, edit) - distance(b, edit) })
		if len(found) > 1 && edit.GetLine() == 0 {
			return "", ambiguous(len(found), search)
		}
		if shifted, ok := reindent(replace, search, lines[at:]); ok {
			return splice(lines, at, len(search), shifted, lineEnd), nil
		}
	}
	part := strings.Join(search, lineEnd)
	switch count := strings.Count(text, part); {
	case count == 1 && !isBlank(part):
		return strings.Replace(text, part, strings.Join(replace, lineEnd), 1), nil
	case count > 1:
		return "", ambiguous(count, search)
	}
	return "", notFound(lines, search)
}

// find returns each place at which search starts in lines.
func find(lines, search []string, normal func(string) string) (found []int) {
	have, want := make([]string, len(lines)), make([]string, len(search))
	for i, line := range lines {
		have[i] = normal(line)
	}
	for i, line := range search {
		want[i] = normal(line)
	}
	for at := 0; at+len(want) <= len(have); at++ {
		if slices.Equal(have[at:at+len(want)], want) {
			found = append(found, at)
		}
	}
	return found
}

func distance(at int, edit *generatorv1.Edit) int {
	expected := int(edit.GetLine()) - 1
	return max(at-expected, expected-at)
}

// reindent shifts replace as far as the found lines are shifted from search, if they all are alike.
func reindent(replace, search, found []string) ([]string, bool) {
	first := max(slices.IndexFunc(search, func(line string) bool { return !isBlank(line) }), 0)
	from, to := indentOf(search[first]), indentOf(found[first])
	for from != "" && to != "" && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	shift := func(line string) string {
		if isBlank(line) {
			return line
		}
		return to + strings.TrimPrefix(line, from)
	}
	for i, line := range search {
		if !isBlank(line) && indentOf(shift(line)) != indentOf(found[i]) {
			return nil, false
		}
	}
	shifted := make([]string, len(replace))
	for i, line := range replace {
		shifted[i] = shift(line)
	}
	return shifted, true
}

// splice replaces count lines. A file that had no line end after its last line still has none.
func splice(lines []string, at, count int, replace []string, lineEnd string) string {
	isOpen := len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], "\n")
	if isOpen {
		lines[len(lines)-1] += lineEnd
	}
	middle := strings.ReplaceAll(joined(replace), "\n", lineEnd)
	text := strings.Join(lines[:at], "") + middle + strings.Join(lines[at+count:], "")
	if isOpen {
		return strings.TrimSuffix(text, lineEnd)
	}
	return text
}

func ambiguous(count int, search []string) error {
	return fmt.Errorf("its lines, from %.120q on, are in the code %d times: add neighboring lines to tell which is meant", strings.TrimSpace(search[0]), count)
}

func notFound(lines, search []string) error {
	known := map[string]bool{"": true}
	for _, line := range lines {
		known[strings.TrimSpace(line)] = true
	}
	if i := slices.IndexFunc(search, func(line string) bool { return !known[strings.TrimSpace(line)] }); i >= 0 {
		return fmt.Errorf("the code has no line %.120q: copy the lines to replace exactly", strings.TrimSpace(search[i]))
	}
	return fmt.Errorf("its lines, from %.120q on, do not follow each other so in the code: copy them exactly, and leave none out", strings.TrimSpace(search[0]))
}

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func withoutLineEnd(line string) string { return strings.TrimRight(line, "\r\n") }

func withoutTrailingBlanks(line string) string { return strings.TrimRight(line, " \t\r\n") }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
