package extract

import (
	"slices"
	"strings"
)

// piece is a stretch of a reply that may be code.
type piece struct {
	lines      []line
	statements []*statement
	closed     bool
	// lead is the prose before it.
	lead string
}

func newPiece(lines []line, closed bool) piece {
	return piece{lines: lines, statements: statements(lines), closed: closed}
}

func (p piece) has(fits func(*statement) bool) bool { return slices.ContainsFunc(p.statements, fits) }

func split(t Target, text string) (piece, []piece) {
	// A fence in a string of unfenced code is not markup.
	lead, rest := text, ""
	masked := maskStrings(text)
	if blocks := Blocks(masked); len(blocks) > 0 {
		lead, rest = text[:len(blocks[0].Lead)], text[len(blocks[0].Lead):]
	}
	bare := unfencedPiece(lead)
	if raw := Blocks(text); len(raw) > 0 && len(raw[0].Lead) < len(lead) && !bare.isBody() && !bare.has(isSolutionPart) && !bare.has(isProgramStep) {
		// The quotes were those of prose.
		lead, rest = raw[0].Lead, text[len(raw[0].Lead):]
		bare = unfencedPiece(lead)
	}
	resolveScopes(bare.statements)
	pieces := codePieces(rest)
	if closesLead(bare, rest) {
		_, rest, _ = strings.Cut(rest, "\n")
		bare.closed = true
		pieces = append([]piece{bare}, codePieces(rest)...)
	}
	if t.Program {
		pieces = joinSteps(pieces)
	}
	return bare, pieces
}

// closesLead reports whether the reply began inside a block, which the fence that starts rest closes.
func closesLead(lead piece, rest string) bool {
	blocks := Blocks(rest)
	if len(blocks) == 0 || blocks[0].Language != "" {
		return false
	}
	opensProgram := blocks[0].Closed && blockPiece(blocks[0]).has(isProgramStep)
	return lead.isBody() || lead.has(isSolutionPart) || lead.has(isProgramStep) && !opensProgram
}

// codePieces returns the Python blocks of text. An untagged one may hold a command or a sample instead.
func codePieces(text string) []piece {
	var pieces []piece
	for _, block := range Blocks(text) {
		if !block.isPython() {
			continue
		}
		p := blockPiece(block)
		prose := slices.DeleteFunc(slices.Clone(p.statements), func(s *statement) bool { return !readsAsProse(s.head) })
		if block.Language != "" || 2*len(prose) < len(p.statements) || p.has(isSolutionPart) || p.isBody() {
			resolveScopes(p.statements)
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func fencedPieces(text string) []piece {
	var pieces []piece
	for _, block := range Blocks(text) {
		if block.isPython() {
			pieces = append(pieces, blockPiece(block))
		}
	}
	return pieces
}

func blockPiece(block Block) piece {
	p := newPiece(logicalLines(withoutPrompts(block.Text), false), block.Closed)
	p.lead = block.Lead
	return p
}

// barePiece reads what comes before any fence.
func barePiece(text string) piece {
	if blocks := Blocks(text); len(blocks) > 0 {
		text = blocks[0].Lead
	}
	return unfencedPiece(text)
}

// unfencedPiece reads text as code with prose around it.
func unfencedPiece(text string) piece {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "`") && strings.HasSuffix(trimmed, "`") {
		text = strings.Trim(trimmed, "`")
	}
	return newPiece(logicalLines(strings.TrimSuffix(strings.TrimRight(text, " \n"), "```"), true), false)
}

// withoutPrompts turns an interactive session into the code that was typed.
func withoutPrompts(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), ">>> ") {
		return text
	}
	var typed []string
	for l := range strings.SplitSeq(text, "\n") {
		if l = strings.TrimLeft(l, " "); strings.HasPrefix(l, ">>> ") || strings.HasPrefix(l, "... ") {
			typed = append(typed, l[4:])
		}
	}
	return strings.Join(typed, "\n")
}
