package python

import (
	"regexp"
	"slices"
	"strings"
)

const (
	prompt       = ">>>"
	continuation = "..."
	fence        = "```"
)

// IsDoctest reports whether pasted tests are an interactive session.
func IsDoctest(tests string) bool { return strings.HasPrefix(strings.TrimSpace(tests), prompt) }

// AsDoctest writes statements as they would be typed into an interactive session.
func AsDoctest(source string) string {
	goesOn := regexp.MustCompile(`^(\s|[)\]}]|(else|elif|except|finally)\b)`)
	var lines []string
	decorated := false
	for line := range strings.Lines(source) {
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case line == "":
			continue
		case decorated || goesOn.MatchString(line):
			lines = append(lines, continuation+" "+line)
		default:
			lines = append(lines, prompt+" "+line)
		}
		decorated = line[0] == '@'
	}
	return strings.Join(lines, "\n")
}

// AddTest adds a test of one call to pasted tests, within their fence and in their style and margin. It
// takes out the tests that give the call another answer, and returns how many those were.
func AddTest(pasted, call, test string) (tests string, replaced int) {
	opening, body, closing := unfence(strings.ReplaceAll(pasted, "\r\n", "\n"))
	margin := ""
	if match := regexp.MustCompile(`(?m)^[ \t]*[^\s#]`).FindString(body); match != "" {
		margin = match[:len(match)-len(strings.TrimLeft(match, " \t"))]
	}
	written := func(source string) []string {
		if IsDoctest(body) {
			source = AsDoctest(source)
		}
		lines := strings.Split(strings.TrimRight(source, "\n"), "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight(margin+line, " \t")
		}
		return lines
	}
	lines := strings.Split(strings.TrimRight(body, " \t\n"), "\n")
	if strings.TrimSpace(body) == "" {
		lines = nil
	}
	if find(lines, written(valueAsText)) >= 0 {
		test = strings.TrimLeft(strings.TrimPrefix(test, valueAsText), "\n")
	}
	added := written(test)

	var kept []string
	isThere := false
	for len(lines) > 0 {
		switch length := testOf(call, lines, written); {
		case !isThere && hasPrefix(lines, added):
			isThere, kept, lines = true, append(kept, added...), lines[len(added):]
		case length > 0:
			replaced, lines = replaced+1, lines[length:]
		default:
			kept, lines = append(kept, lines[0]), lines[1:]
		}
	}
	switch {
	case isThere && replaced == 0:
		return pasted, 0
	case !isThere:
		kept = append(kept, added...)
	}
	return opening + strings.Join(kept, "\n") + "\n" + closing, replaced
}

// unfence parts tests from the Markdown fence around them, if they have one.
func unfence(pasted string) (opening, body, closing string) {
	trimmed := strings.TrimSpace(pasted)
	if !strings.HasPrefix(trimmed, fence) || !strings.HasSuffix(trimmed, "\n"+fence) {
		return "", pasted, ""
	}
	opening, body, _ = strings.Cut(strings.TrimSuffix(trimmed, fence), "\n")
	return opening + "\n", body, fence + "\n"
}

// testOf returns how many of the first lines are a test that does nothing but fix a call's answer.
func testOf(call string, lines []string, written func(string) []string) int {
	if call == "" || strings.Contains(call, "\n") {
		return 0
	}
	if block := written(catching(call)); hasPrefix(lines, block) && len(lines) > len(block) && strings.Contains(lines[len(block)], "assert raised == ") {
		return len(block) + 1
	}
	first := strings.ReplaceAll(strings.TrimRight(lines[0], " \t"), `"`, "'")
	for _, start := range []string{"assert " + call + " ==", "assert " + call + " is", "assert value_as_text(" + call + ") =="} {
		if answer, ok := strings.CutPrefix(first, strings.ReplaceAll(written(start)[0], `"`, "'")+" "); ok && isLiteral(lines[0][len(first)-len(answer):len(first)]) {
			return 1
		}
	}
	// An example of a session is the call, and then its output.
	if example := written(call); IsDoctest(example[0]) && hasPrefix(lines, example) {
		output := slices.IndexFunc(lines[1:], func(line string) bool { return IsDoctest(line) || strings.TrimSpace(line) == "" })
		if output < 0 {
			return len(lines)
		}
		return 1 + output
	}
	return 0
}

func hasPrefix(lines, prefix []string) bool {
	return len(lines) >= len(prefix) && slices.EqualFunc(lines[:len(prefix)], prefix, func(a, b string) bool { return SameTest(strings.TrimRight(a, " \t"), b) })
}

// find returns where a run of lines first stands, or -1.
func find(lines, wanted []string) int {
	for i := range lines {
		if hasPrefix(lines[i:], wanted) {
			return i
		}
	}
	return -1
}
