package generator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/internal/edit"
)

// anchorOf returns the program that a search's turn asks to change, or nothing for a draft.
func anchorOf(turn *generatorv1.Turn) string {
	return cmp.Or(turn.GetSearch().GetImprove().GetCode(), turn.GetSearch().GetDebug().GetCode())
}

// parseChange returns the program that a reply makes of a search's anchor, by edits or by giving it whole.
func parseChange(reader extract.Rules, text string, turn *generatorv1.Turn, cutOff bool) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	anchor := anchorOf(turn)
	edits, lead, err := edit.Read(text)
	// There is one file, so a block under a file's name is read like any other.
	edits = slices.DeleteFunc(edits, func(e *generatorv1.Edit) bool { return e.GetWholeFile() || e.GetDeleteFile() })
	answer := &generatorv1.Answer{Code: anchor, Notes: summary(lead), Edits: edits}
	switch {
	case len(edits) > 0 && cutOff:
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "the reply may lack some of its edits")
	case err != nil:
	case len(edits) > 0:
		for i := 0; i < len(edits) && err == nil; i++ {
			if answer.Code, err = edit.Apply(answer.GetCode(), edits[i]); err != nil {
				err = fmt.Errorf("edit %d of %d does not apply: %w", i+1, len(edits), err)
			}
		}
	default:
		var failure *generatorv1.ProtocolFailure
		if answer, failure = parseProgram(reader, text, turn, cutOff); failure != nil {
			return nil, failure
		}
		answer.Code = edit.Completed(anchor, answer.GetCode())
	}
	if err == nil {
		answer.Code, err = edit.WithinBlocks(anchor, answer.GetCode())
	}
	switch {
	case err != nil:
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "%v", err)
	case strings.TrimSpace(answer.GetCode()) == "":
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "the edit leaves no code")
	}
	return answer, nil
}

// parseProgram takes a reply's one block of code as it is written, so that a diff shows only what the model changed.
func parseProgram(reader extract.Rules, text string, turn *generatorv1.Turn, cutOff bool) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	answer, failure := parseCode(reader, text, turn, cutOff)
	if failure != nil {
		return nil, failure
	}
	blocks := extract.Blocks(text)
	if marked := slices.DeleteFunc(slices.Clone(blocks), func(b extract.Block) bool { return !edit.HasBlocks(b.Text) }); len(marked) > 0 {
		blocks = marked[len(marked)-1:]
	}
	if len(blocks) == 1 && blocks[0].Closed && (blocks[0].Language != "" || edit.HasBlocks(blocks[0].Text)) {
		answer.Code = blocks[0].Text + "\n"
	}
	return answer, nil
}
