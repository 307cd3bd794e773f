package ask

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
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// unnamed is the entry point of a `check(candidate)` that never names the function.
const unnamed = "candidate"

// storeTests stores a user's tests as a private suite, and returns the names that they call.
// The suite is nil where there are no tests.
func storeTests(ctx context.Context, verifier verifierv1.VerifierServiceClient, request *orchestratorv1.StartAskRequest) (*corev1.SuiteRef, []string, error) {
	label, pasted := cmp.Or(request.GetTestsName(), "tests"), request.GetTests()
	if strings.TrimSpace(strings.Join(pasted, "")) == "" {
		return nil, nil, nil
	}
	session := dedent(clean(strings.Join(pasted, "\n")))
	isDoctest := strings.HasPrefix(strings.TrimSpace(session), ">>>")
	if isDoctest {
		pasted = []string{typed(session)}
	}
	source, outline, err := assemble(ctx, verifier, label, pasted)
	if err != nil {
		return nil, nil, err
	}
	files := &verifierv1.TestFiles{Files: []*corev1.File{{Path: "test_answer.py", Content: []byte(source)}}}
	if isDoctest {
		files = &verifierv1.TestFiles{Files: []*corev1.File{{Path: "test_answer.txt", Content: []byte(session + "\n")}}, Style: verifierv1.TestStyle_TEST_STYLE_DOCTEST}
	}
	suite := &verifierv1.Suite{
		Name: observe.Tests, Visibility: corev1.Visibility_VISIBILITY_PRIVATE, Requirements: request.GetRequirements(),
		Body: &verifierv1.Suite_Files{Files: files},
	}
	names := calledNames(outline)
	if contest.Defines(outline, "check") {
		if call := regexp.MustCompile(`(?m)^check\((\w+)\)`).FindStringSubmatch(source); call != nil && !slices.Contains(names, call[1]) {
			names = append([]string{call[1]}, names...)
		}
		suite.EntryPoint = append(names, unnamed)[0]
	}
	// Such tests would pass or fail whatever the answer is.
	if len(names) == 0 && suite.GetEntryPoint() == "" {
		return nil, nil, status.Errorf(codes.InvalidArgument,
			"%s: nothing calls the answer: write a test such as `assert my_function(2) == 4`, with a name that is neither built in nor defined in the tests", label)
	}
	stored, err := verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{Suite: suite})
	return stored.GetSuite(), names, err
}

// assemble makes one test file of what was pasted. The items may each stand alone, or be the lines
// of a longer test, so it takes the first reading that parses.
func assemble(ctx context.Context, verifier verifierv1.VerifierServiceClient, label string, pasted []string) (string, *verifierv1.Outline, error) {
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
	inspected, err := verifier.Inspect(ctx, &verifierv1.InspectRequest{Sources: slices.Concat(readings, alone)})
	if err != nil {
		return "", nil, err
	}
	outlines := inspected.GetOutlines()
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

func calledNames(outline *verifierv1.Outline) []string {
	var names []string
	for _, call := range outline.GetCalls() {
		if !slices.Contains(names, call.GetName()) {
			names = append(names, call.GetName())
		}
	}
	return names
}
