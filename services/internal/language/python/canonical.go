package python

import "strings"

// Canonical returns a text that is the same for two modules that differ only in comments and layout.
func Canonical(source string) string {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	var text strings.Builder
	widths := []int{0}
	for line := range Lines(source) {
		width := line.Offset - strings.LastIndexByte(source[:line.Offset], '\n') - 1
		for width < widths[len(widths)-1] {
			widths = widths[:len(widths)-1]
			text.WriteString("<")
		}
		if width > widths[len(widths)-1] {
			widths = append(widths, width)
			text.WriteString(">")
		}
		for i, token := range line.Tokens {
			// An operator of several characters comes as several tokens, and `* *` is not `**`.
			if i == 0 || !continuesOperator(line.Tokens[i-1], token) {
				text.WriteString(" ")
			}
			text.WriteString(token.Text)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func continuesOperator(before, token Token) bool {
	pair := before.Text + token.Text
	return before.Offset+1 == token.Offset && len(pair) == 2 &&
		(strings.Contains("** // << >> ->", pair) || token.Text == "=" && strings.Contains("+-*/%&|^@<>=!:", before.Text))
}
