package extract

import (
	"regexp"
	"strings"
	"sync"
)

const (
	reasoningNames = `(?:think|thinking|thought|reasoning|seed:think)`
	// A header of OpenAI's Harmony format, after the channel's name, may name a recipient or a type.
	harmonyHeader = `(?:[^<\n]|<\|constrain\|>){0,80}<\|message\|>`
)

// reasoningMarker matches what opens reasoning, as its first group, or else what closes it.
var reasoningMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(<` + reasoningNames + `>|^[ \t]*\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|START_THINKING\|>|<\|channel>thought|` +
		`(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)` + harmonyHeader + `)|` +
		`</` + reasoningNames + `>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|END_THINKING\|>|<channel\|>|assistantfinal|<\|channel\|>final` + harmonyHeader)
})

// endToken matches the tokens with which models end a turn, which some servers leave in the text.
var endToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<\|(?:end\w*|eo[tms]\w*|im_end|im_start|return|user|file_sep\w*)\|>|</s>|<eos>|<end_of_turn>|<turn\|>|<｜end▁of▁sentence｜>`)
})

func withoutReasoning(reply string) string {
	reply = strings.ReplaceAll(strings.TrimPrefix(reply, "\ufeff"), "\r\n", "\n")
	// Reasoning that opens the reply is skipped unread, so that its stray quotes and fences hide nothing.
	for {
		first := reasoningMarker().FindStringSubmatchIndex(reply)
		if first == nil || first[2] < 0 || !isBlank(reply[:first[0]]) {
			break
		}
		reply = afterReasoning(reply[first[1]:])
	}
	var answer strings.Builder
	from, open := 0, false
	for _, marker := range reasoningMarker().FindAllStringSubmatchIndex(maskBlocks(maskStrings(reply)), -1) {
		switch opens := marker[2] >= 0; {
		case isMentioned(reply, marker[0], marker[1]), opens && open:
		case opens:
			answer.WriteString(reply[from:marker[0]])
			open = true
		case open:
			from, open = len(reply)-len(withoutGap(reply[marker[1]:])), false
		default:
			// The chat template opened this reasoning.
			answer.Reset()
			from = len(reply) - len(withoutGap(reply[marker[1]:]))
		}
	}
	if !open {
		answer.WriteString(reply[from:])
	}
	return beforeEndToken(answer.String())
}

// afterReasoning returns what follows the first marker that closes reasoning.
func afterReasoning(text string) string {
	for {
		marker := reasoningMarker().FindStringSubmatchIndex(text)
		if marker == nil {
			return ""
		}
		closes := marker[2] < 0 && !isQuoted(text, marker[0], marker[1])
		if text = text[marker[1]:]; closes {
			return withoutGap(text)
		}
	}
}

// withoutGap drops the one space that may part a marker from the answer. More are a body's indent.
func withoutGap(text string) string {
	if strings.HasPrefix(text, "  ") {
		return text
	}
	return strings.TrimPrefix(text, " ")
}

func beforeEndToken(text string) string {
	for _, token := range endToken().FindAllStringIndex(maskStrings(text), -1) {
		if !isMentioned(text, token[0], token[1]) {
			return text[:token[0]]
		}
	}
	return text
}

func isQuoted(text string, start, end int) bool {
	return start > 0 && end < len(text) && text[start-1] == text[end] && strings.IndexByte("'\"`", text[end]) >= 0 && !strings.HasPrefix(text[end:], "``")
}

// isMentioned reports whether a marker is a word of a sentence or of a comment.
func isMentioned(text string, start, end int) bool {
	// This much of the line is enough to tell, and keeps a line full of markers cheap.
	const reach = 200
	before, after := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	if !strings.HasSuffix(before, " ") || isBlank(before) {
		return false
	}
	word := strings.TrimPrefix(after, " ")
	goesOn := word != "" && (strings.IndexByte(".,;:)", after[0]) >= 0 || after[0] == ' ' && 'a' <= word[0] && word[0] <= 'z' && !startsDefinition(word))
	return strings.Contains(before, "#") || goesOn && isWordByte(before[len(before)-2])
}

// maskStrings blanks out Python's strings and Markdown's code spans, and keeps every offset.
// It is for text in which code and prose are not yet told apart.
func maskStrings(text string) string {
	masked := []byte(text)
	// The search for a quote's end fails at most once for a line, or for a text.
	unclosedUntil := map[string]int{}
	for i, lineStart := 0, 0; i < len(text); i++ {
		if text[i] == '\n' {
			lineStart = i + 1
			continue
		}
		quote := openingQuote(text, lineStart, i)
		if quote == "" || i < unclosedUntil[quote] {
			continue
		}
		end := i + len(quote)
		for ; end < len(text) && !strings.HasPrefix(text[end:], quote) && (len(quote) > 1 || text[end] != '\n'); end++ {
			if text[end] == '\\' && quote != "`" {
				end++
			}
		}
		if end >= len(text) || text[end] == '\n' || quote == "`" && strings.HasPrefix(text[end:], "``") {
			unclosedUntil[quote] = end
			i += len(quote) - 1
			continue
		}
		blank(masked[i+len(quote) : end])
		i = end + len(quote) - 1
	}
	return string(masked)
}

// openingQuote returns the delimiter of a string or a code span that may start at an offset.
func openingQuote(text string, lineStart, at int) string {
	const reach = 200
	quote, before := text[at:at+1], text[max(lineStart, at-reach):at]
	switch quote {
	case "`":
		if strings.HasSuffix(before, "`") || strings.HasPrefix(text[at:], "``") {
			return ""
		}
		return quote
	case `"`, "'":
	default:
		return ""
	}
	word := before[strings.LastIndexFunc(before, func(r rune) bool { return r >= 0x80 || !isWordByte(byte(r)) })+1:]
	triple := strings.Repeat(quote, 3)
	switch {
	case !isStringPrefix(word):
		// An apostrophe.
		return ""
	case !strings.HasPrefix(text[at:], triple):
		return quote
	case isProse(strings.TrimSuffix(before, word)):
		return ""
	}
	return triple
}

var anyFence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`{3,}([A-Za-z]?)") })

// maskBlocks blanks out the inside of the fenced blocks that are closed.
func maskBlocks(text string) string {
	masked, opened := []byte(text), -1
	for _, fence := range anyFence().FindAllStringSubmatchIndex(text, -1) {
		if tagged := fence[3] > fence[2]; opened < 0 || tagged {
			opened = fence[1]
		} else {
			blank(masked[opened:fence[0]])
			opened = -1
		}
	}
	return string(masked)
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = '_'
		}
	}
}
