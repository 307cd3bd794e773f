package fix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/tree"
)

// What one call of a tool may show.
const (
	maxViewBytes     = 16_000
	maxListedFiles   = 200
	maxMatchBytes    = 300
	maxPatternBytes  = 1000
	maxSearchedBytes = 2 << 20
)

// workingTree is the files that a coder sees. A path is only ever a key of it, so no file system is in reach.
type workingTree struct {
	tree.Tree
	read func(context.Context, *corev1.TreeFile) ([]byte, error)
}

// view runs one call of a tool.
func (t workingTree) view(ctx context.Context, call *generatorv1.ToolCall) (*generatorv1.TreeView, error) {
	var arguments struct {
		Path, Pattern string
		// Models often quote a number.
		FromLine json.Number `json:"from_line"`
	}
	isRead := json.Unmarshal([]byte(call.GetArguments()), &arguments) == nil
	from, err := strconv.Atoi(cmp.Or(arguments.FromLine.String(), "1"))
	name := path.Clean("/" + arguments.Path)[1:]
	switch isWellFormed := isRead && err == nil; {
	case !isWellFormed:
		return &generatorv1.TreeView{Problem: generatorv1.TreeView_PROBLEM_BAD_ARGUMENTS}, nil
	case len(t.under(name)) == 0:
		return &generatorv1.TreeView{Problem: generatorv1.TreeView_PROBLEM_NO_SUCH_PATH}, nil
	case call.GetName() == "search_files":
		return t.search(ctx, name, arguments.Pattern)
	case call.GetName() == "read_file" && t.Tree[name] != nil:
		return t.show(ctx, name, max(from, 1))
	}
	return t.list(name), nil
}

// under returns a file's own path, or those in a folder. The root's name is empty.
func (t workingTree) under(name string) []string {
	return slices.DeleteFunc(t.Paths(), func(each string) bool { return name != "" && each != name && !strings.HasPrefix(each, name+"/") })
}

func (t workingTree) list(folder string) *generatorv1.TreeView {
	names := t.under(folder)
	if len(names) > maxListedFiles {
		for i, name := range names {
			if end := strings.IndexByte(name[min(len(folder)+1, len(name)):], '/'); end >= 0 {
				names[i] = name[:len(folder)+end+2]
			}
		}
	}
	return within(slices.Compact(names))
}

func (t workingTree) show(ctx context.Context, name string, from int) (*generatorv1.TreeView, error) {
	lines, isText, err := t.lines(ctx, name)
	if !isText {
		return &generatorv1.TreeView{Problem: generatorv1.TreeView_PROBLEM_NOT_TEXT}, err
	}
	view := within(lines[min(from-1, len(lines)):])
	if view.GetOmitted() > 0 {
		view.NextLine = int32(from + len(view.GetLines()))
	}
	return view, nil
}

func (t workingTree) search(ctx context.Context, folder, pattern string) (*generatorv1.TreeView, error) {
	var expression *regexp.Regexp
	if pattern != "" && len(pattern) <= maxPatternBytes {
		expression, _ = regexp.Compile(pattern) // It is nil for a mistake.
	}
	if expression == nil {
		return &generatorv1.TreeView{Problem: generatorv1.TreeView_PROBLEM_BAD_PATTERN}, nil
	}
	var matches []string
	unkept := 0
	for _, name := range t.under(folder) {
		if t.Tree[name].GetSize() > maxSearchedBytes && name != folder {
			continue
		}
		lines, _, err := t.lines(ctx, name)
		if err != nil {
			return nil, err
		}
		for i, line := range lines {
			switch {
			case !expression.MatchString(line):
			case len(matches) < maxViewBytes:
				matches = append(matches, fmt.Sprintf("%s:%d: %s", name, i+1, cut(line, maxMatchBytes)))
			default:
				unkept++
			}
		}
	}
	view := within(matches)
	view.Omitted += int32(unkept)
	return view, nil
}

// lines returns a file's lines without their ends.
func (t workingTree) lines(ctx context.Context, name string) (lines []string, isText bool, err error) {
	content, err := t.read(ctx, t.Tree[name])
	if err != nil || t.Tree[name].GetLink() != "" || bytes.IndexByte(content, 0) >= 0 {
		return nil, false, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(content), byteOrderMark)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, true, nil
}

// within returns as many of the lines as one view holds.
func within(lines []string) *generatorv1.TreeView {
	view, size := &generatorv1.TreeView{}, 0
	for _, line := range lines {
		line = cut(line, maxViewBytes/4)
		if size += len(line) + 1; size > maxViewBytes {
			break
		}
		view.Lines = append(view.Lines, line)
	}
	view.Omitted = int32(len(lines) - len(view.GetLines()))
	return view
}

func cut(line string, most int) string {
	if len(line) > most {
		line = line[:most] + "…"
	}
	return strings.ToValidUTF8(line, "?")
}
