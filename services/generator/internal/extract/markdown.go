package extract

import (
	"slices"
	"strings"
)

// Block is a fenced block of a reply.
type Block struct {
	// Lead is the prose between the previous block and this one.
	Lead     string
	Language string
	Text     string
	// Closed is false for a block that runs to the end of the reply.
	Closed bool
}

// Fenced returns the block as Markdown, to be read apart from the others.
func (b Block) Fenced() string {
	return "``````" + b.Language + "\n" + b.Text + "\n``````\n"
}

func (b Block) isPython() bool {
	return b.Language == "" || isPythonTag(b.Language)
}

func isPythonTag(tag string) bool {
	return slices.Contains([]string{"python", "python3", "python2", "py", "py3", "pycon", "ipython"}, tag)
}

// Blocks returns the fenced blocks of text, in order.
func Blocks(text string) []Block {
	lines := strings.Split(text, "\n")
	var blocks []Block
	for start, i := 0, 0; i < len(lines); i++ {
		before, fence, info := openingFence(lines[i])
		if fence == "" {
			continue
		}
		block := Block{Lead: strings.Join(append(slices.Clone(lines[start:i]), before), "\n")}
		if inline, _, found := strings.Cut(info, fence); found {
			block.Text, block.Closed = strings.TrimSpace(strings.TrimPrefix(inline, "python ")), true
		} else {
			tag, rest, _ := strings.Cut(strings.TrimSpace(info), " ")
			block.Language, _, _ = strings.Cut(strings.ToLower(strings.Trim(tag, "{}.")), ":")
			var body []string
			if isPythonTag(block.Language) && startsDefinition(rest) {
				body = append(body, rest)
			}
			body, length, closed := readBody(body, lines[i+1:], fence, block.isPython())
			if len(body) > 0 && isPythonTag(strings.ToLower(strings.TrimSpace(body[0]))) {
				block.Language, body = "python", body[1:]
			}
			block.Text, block.Closed = outdent(body, indentOf(lines[i])), closed
			i += length
		}
		blocks, start = append(blocks, block), i+1
	}
	return blocks
}

// openingFence splits a line at the fence that opens a block. fence is empty where none does.
func openingFence(line string) (before, fence, info string) {
	trimmed := strings.TrimSpace(line)
	switch trimmed {
	case "[PYTHON]":
		return "", "[/PYTHON]", "python"
	case "<code>":
		return "", "</code>", ""
	}
	at := strings.Index(line, "```")
	if tag := strings.TrimLeft(trimmed, "`"); tag != trimmed && isPythonTag(tag) {
		at = len(indentOf(line))
	}
	if strings.HasPrefix(trimmed, "~~~") {
		at = len(indentOf(line))
	}
	if at < 0 {
		return "", "", ""
	}
	before, info = line[:at], strings.TrimLeft(line[at:], line[at:at+1])
	// After prose, only a fence that ends the line with Python's tag, or follows a colon, opens a block.
	if prose := strings.TrimSpace(before); prose != "" {
		if tag := strings.ToLower(strings.TrimSpace(info)); !isPythonTag(tag) && (tag != "" || !strings.HasSuffix(prose, ":")) {
			return "", "", ""
		}
	}
	return before, line[at : len(line)-len(info)], info
}

// readBody adds lines to body up to the closing fence, and says how many it took.
func readBody(body, lines []string, fence string, python bool) (_ []string, length int, closed bool) {
	var state lexer
	for i, line := range lines {
		// A docstring may hold fences of its own.
		if trimmed := strings.TrimSpace(line); !python || !state.inStringEndedBy(lines[i:]) {
			if rest, found := strings.CutPrefix(trimmed, fence); found {
				if isPythonTag(rest) {
					return body, i, true
				}
				return body, i + 1, true
			}
			if code, found := strings.CutSuffix(strings.TrimRight(line, " \t"), fence); found && !strings.Contains(code, "#") {
				return append(body, code), i + 1, true
			}
		}
		state.scan(line)
		body = append(body, line)
	}
	return body, len(lines), false
}

// outdent removes the indent of a fence in a list from its lines, if they all have it.
func outdent(lines []string, indent string) string {
	if !slices.ContainsFunc(lines, func(line string) bool { return !isBlank(line) && !strings.HasPrefix(line, indent) }) {
		for i, line := range lines {
			lines[i] = strings.TrimPrefix(line, indent)
		}
	}
	return strings.Join(lines, "\n")
}

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func isBlank(line string) bool {
	return strings.TrimSpace(line) == ""
}
