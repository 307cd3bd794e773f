package assemble

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
)

// unnamed is the entry point of a `check(candidate)` that never names the function.
const unnamed = "candidate"

// addPasted makes a file of pasted tests, and returns the names that they call.
func addPasted(ctx context.Context, suite *verifierv1.Suite, tests *verifierv1.UserTests, outliner Outliner) ([]string, error) {
	label, pasted := cmp.Or(tests.GetLabel(), "tests"), tests.GetPasted()
	session, isDoctest := asSession(pasted)
	if isDoctest {
		pasted = []string{typed(session)}
	}
	source, outline, err := join(ctx, outliner, label, pasted)
	if err != nil {
		return nil, err
	}
	files := &verifierv1.TestFiles{Files: []*corev1.File{{Path: "test_answer.py", Content: []byte(source)}}}
	if isDoctest {
		files = &verifierv1.TestFiles{Files: []*corev1.File{{Path: "test_answer.txt", Content: []byte(session + "\n")}}, Style: verifierv1.TestStyle_TEST_STYLE_DOCTEST}
	}
	suite.Body = &verifierv1.Suite_Files{Files: files}
	names := python.CalledNames(outline)
	if python.Defines(outline, "check") {
		if call := regexp.MustCompile(`(?m)^check\((\w+)\)`).FindStringSubmatch(source); call != nil && !slices.Contains(names, call[1]) {
			names = append([]string{call[1]}, names...)
		}
		suite.EntryPoint = append(names, unnamed)[0]
	}
	// Such tests would pass or fail whatever the answer is.
	if len(names) == 0 && suite.GetEntryPoint() == "" {
		return nil, status.Errorf(codes.InvalidArgument,
			"%s: nothing calls the answer: write a test such as `assert my_function(2) == 4`, with a name that is neither built in nor defined in the tests", label)
	}
	return names, nil
}

// asSession returns pasted tests as one interactive session, if any is one. After a session, an item that has
// no prompt is a line of its output, unless it asserts something: then it is a test of its own.
func asSession(pasted []string) (session string, isDoctest bool) {
	items := make([]string, len(pasted))
	for i, text := range pasted {
		items[i] = clean(text)
	}
	if !slices.ContainsFunc(items, python.IsDoctest) {
		return "", false
	}
	asserts := regexp.MustCompile(`(?m)^\s*assert\b`)
	if !slices.ContainsFunc(items, func(item string) bool { return !python.IsDoctest(item) && asserts.MatchString(item) }) {
		session = dedent(clean(strings.Join(items, "\n")))
		return session, python.IsDoctest(session)
	}
	for i, item := range items {
		if items[i] = dedent(item); !python.IsDoctest(item) && asserts.MatchString(item) {
			items[i] = python.AsDoctest(items[i])
		}
	}
	// A function that the session only defines would never run as a test.
	session = strings.Join(items, "\n")
	return session, python.IsDoctest(session) && !regexp.MustCompile(`(?m)^>>> (def test|def check\(|class )`).MatchString(session)
}

// join makes one test file of what was pasted. The items may each stand alone, or be the lines
// of a longer test, so it takes the first reading that parses.
func join(ctx context.Context, outliner Outliner, label string, pasted []string) (string, *verifierv1.Outline, error) {
	var cleaned, alone, realigned []string
	for _, text := range pasted {
		text = clean(text)
		cleaned, alone, realigned = append(cleaned, text), append(alone, dedent(text)), append(realigned, realign(text))
	}
	whole := strings.Join(cleaned, "\n")
	readings := []string{dedent(whole), strings.Join(alone, "\n"), strings.Join(realigned, "\n"), flatten(whole)}
	if standApart(alone) {
		readings[0], readings[1] = readings[1], readings[0]
	}
	outlines, err := outliner(ctx, slices.Concat(readings, alone))
	if err != nil {
		return "", nil, err
	}
	for i, reading := range readings {
		if outlines[i].GetSyntaxError() == "" {
			return reading + "\n", outlines[i], nil
		}
	}
	at := max(0, slices.IndexFunc(outlines[len(readings):], func(o *verifierv1.Outline) bool { return o.GetSyntaxError() != "" }))
	broken := outlines[len(readings)+at]
	if len(pasted) > 1 {
		label = fmt.Sprintf("test %d", at+1)
	}
	lines := strings.Split(alone[at], "\n")
	line := min(max(int(broken.GetErrorLine()), 1), len(lines))
	return "", nil, status.Errorf(codes.InvalidArgument, "%s, line %d: %s: %.200q", label, line, broken.GetSyntaxError(), strings.TrimSpace(lines[line-1]))
}

// standApart reports whether no item is a line of a block that an earlier item opens. An indented
// assert after a whole function is then a test of its own, not one more line of that function.
func standApart(items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return strings.HasSuffix(strings.TrimSpace(item), ":") })
}

// clean undoes what copying from a page or a chat does. It keeps the numbers of the lines.
func clean(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff")), "\n")
	for i, line := range lines {
		code := strings.TrimLeft(line, " \t\u00a0")
		lines[i] = strings.ReplaceAll(line[:len(line)-len(code)], "\u00a0", " ") + code
	}
	text = strings.TrimRight(strings.Join(lines, "\n"), " \t\n")
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "```") && strings.HasSuffix(trimmed, "\n```") {
		_, text, _ = strings.Cut(strings.TrimSuffix(trimmed, "\n```"), "\n")
		return "\n" + text
	}
	return text
}

// typed returns the code of an interactive session, with blank lines where its output was.
func typed(session string) string {
	lines := strings.Split(session, "\n")
	for i, line := range lines {
		line = strings.TrimLeft(line, " \t")
		if lines[i] = ""; strings.HasPrefix(line, ">>> ") || strings.HasPrefix(line, "... ") {
			lines[i] = line[len(">>> "):]
		}
	}
	return strings.Join(lines, "\n")
}

// dedent takes the indent of the first line of code from every line that has it.
func dedent(text string) string {
	lines := strings.Split(text, "\n")
	first := slices.IndexFunc(lines, isCode)
	if first < 0 {
		return text
	}
	indent := strings.TrimSuffix(lines[first], strings.TrimLeft(lines[first], " \t"))
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, indent)
	}
	return strings.Join(lines, "\n")
}

func isCode(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

// realign mends a selection that began after the first line's indent.
func realign(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return first + "\n" + dedent(rest)
}

// flatten takes the indent from a list of asserts that were each indented differently.
func flatten(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if lines[i] = strings.TrimLeft(line, " \t"); isCode(line) && !strings.HasPrefix(lines[i], "assert") {
			return text
		}
	}
	return strings.Join(lines, "\n")
}
