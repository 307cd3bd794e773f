package prompt

import (
	"reflect"
	"strings"
	"text/template"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/edit"
)

// keptBreak stands for a line break in quoted text until tidy has closed up the template's own.
// It is not valid UTF-8, so no string of a request can hold it.
const keptBreak = "\xff"

func functions() template.FuncMap {
	return template.FuncMap{
		"text":      verbatim,
		"fenced":    func(text string) string { return fenced("", text) },
		"python":    func(text string) string { return fenced("python", text) },
		"join":      strings.Join,
		"clip":      clip,
		"hasBlocks": edit.HasBlocks,
		"isProgram": func(task *corev1.Task) bool { return task.GetKind() == corev1.TaskKind_TASK_KIND_PROGRAM },
		"lines":     func(items []string, most int) string { return strings.Join(items[:min(most, len(items))], "\n") },
		"first":     func(list reflect.Value, most int) reflect.Value { return list.Slice(0, min(most, list.Len())) },
		"last":      func(items []string, most int) []string { return items[max(0, len(items)-most):] },
	}
}

func verbatim(text string) string {
	text = strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	return strings.ReplaceAll(text, "\n", keptBreak)
}

// fenced uses a fence longer than any in text, so that text can't close it.
func fenced(language, text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + verbatim(text) + "\n" + fence
}

// clip keeps both ends of long text, since a traceback ends with what matters.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most/2]+" … "+text[len(text)-most/2:], "")
}

// tidy leaves one blank line between paragraphs, so that templates can be laid out for reading.
func tidy(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for strings.Contains(text, "\n\n\n") {
		text = strings.ReplaceAll(text, "\n\n\n", "\n\n")
	}
	return strings.ReplaceAll(strings.TrimSpace(text), keptBreak, "\n")
}
