package extract

// This file holds the steps of rules.First that later versions replaced. Only audits and resumed
// runs of that version reach them, and they must never change.

import (
	"slices"
	"strings"
)

func firstWithoutReasoning(reply string) string {
	reply = strings.ReplaceAll(strings.TrimPrefix(reply, "\ufeff"), "\r\n", "\n")
	for _, tag := range []string{"think", "thinking", "thought", "reasoning"} {
		opening, closing := "<"+tag+">", "</"+tag+">"
		for strings.HasPrefix(strings.TrimLeft(reply, " \t\n"), opening) {
			_, reply, _ = strings.Cut(reply, closing)
		}
		// A chat template may have opened the reasoning. A tag in mid-line is more likely the code's own.
		for _, form := range []string{closing + "\n", "\n" + closing, closing + "```"} {
			if at := strings.Index(reply+"\n", form); at >= 0 && !insideBlock(reply[:at]) {
				_, reply, _ = strings.Cut(reply[at:], closing)
			}
		}
		if before, _, found := strings.Cut(reply, "\n"+opening); found && !insideBlock(before) {
			reply = before
		}
	}
	return reply
}

func insideBlock(prefix string) bool {
	blocks := Blocks(prefix + "\n")
	return len(blocks) > 0 && !blocks[len(blocks)-1].Closed
}

func firstSplit(_ Target, text string) (piece, []piece) {
	bare := barePiece(text)
	// A reply may begin inside a block, so that its first fence closes one.
	if blocks := Blocks(text); len(blocks) > 0 && blocks[0].Language == "" && (bare.isBody() || bare.has(isSolutionPart)) {
		_, rest, _ := strings.Cut(text[len(blocks[0].Lead):], "\n")
		bare.closed = true
		return bare, append([]piece{bare}, fencedPieces(rest)...)
	}
	return bare, fencedPieces(text)
}

func firstChoose(t Target, pieces []piece) (int, []*statement) {
	if i, own := t.chooseEntryPoint(pieces); i >= 0 {
		return i, own
	}
	fitting := isSolutionPart
	if t.Program {
		fitting = readsInput
	}
	if i := lastSubstantial(pieces, fitting); i >= 0 {
		return i, append(slices.Clone(pieces[i].statements), users(pieces, i)...)
	}
	return -1, nil
}
