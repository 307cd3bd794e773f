package edit

import (
	"fmt"
	"slices"
	"strings"
)

// The words, in comments of any language, between which a program may change.
const (
	BlockStart = "EVOLVE-BLOCK-START"
	BlockEnd   = "EVOLVE-BLOCK-END"
)

// HasBlocks reports whether a program marks the parts of it that may change.
func HasBlocks(program string) bool { return strings.Contains(program, BlockStart) }

// CheckBlocks names a marker that lacks its partner.
func CheckBlocks(program string) error {
	_, _, err := cutBlocks(program)
	return err
}

// cutBlocks returns the text around a program's blocks, markers included, and the text in them.
// There is one more of the first.
func cutBlocks(program string) (fixed, blocks []string, err error) {
	from, at, number, opened := 0, 0, 0, 0
	for line := range strings.Lines(program) {
		number++
		switch starts, ends := strings.Contains(line, BlockStart), strings.Contains(line, BlockEnd); {
		case starts && ends: // A remark about the markers.
		case starts && opened > 0:
			return nil, nil, fmt.Errorf("%s on line %d has no %s", BlockStart, opened, BlockEnd)
		case ends && opened == 0:
			return nil, nil, fmt.Errorf("%s on line %d has no %s", BlockEnd, number, BlockStart)
		case starts:
			fixed, from, opened = append(fixed, program[from:at+len(line)]), at+len(line), number
		case ends:
			blocks, from, opened = append(blocks, program[from:at]), at, 0
		}
		at += len(line)
	}
	if opened > 0 {
		return nil, nil, fmt.Errorf("%s on line %d has no %s", BlockStart, opened, BlockEnd)
	}
	return append(fixed, program[from:]), blocks, nil
}

// WithinBlocks returns original with the blocks of changed in place of its own, or says which other line changed.
// A program with no blocks may change anywhere.
func WithinBlocks(original, changed string) (string, error) {
	fixed, blocks, err := cutBlocks(original)
	if err != nil || len(blocks) == 0 {
		return changed, err
	}
	newFixed, newBlocks, err := cutBlocks(changed)
	if err != nil {
		return "", err
	}
	if len(newBlocks) != len(blocks) {
		return "", fmt.Errorf("the lines %s and %s must stay as they are", BlockStart, BlockEnd)
	}
	var program strings.Builder
	for i, text := range fixed {
		if want, got := significant(text), significant(newFixed[i]); !slices.Equal(want, got) {
			return "", fmt.Errorf("only lines between %s and %s may change, and it changes another: %.120q", BlockStart, BlockEnd, firstDifference(want, got))
		}
		if program.WriteString(text); i < len(newBlocks) {
			program.WriteString(newBlocks[i])
		}
	}
	return program.String(), nil
}

// Completed returns the whole program for a reply that gives only original's blocks, each between its markers.
// Any other reply is returned as it is.
func Completed(original, reply string) string {
	fixed, blocks, _ := cutBlocks(original)
	around, given, _ := cutBlocks(reply)
	if len(given) == 0 || len(given) != len(blocks) || len(significant(strings.Join(around, ""))) > 2*len(given) {
		return reply
	}
	var program strings.Builder
	for i, block := range given {
		program.WriteString(fixed[i] + block)
	}
	return program.String() + fixed[len(given)]
}

// significant returns the lines that are not blank, without the blanks at their ends.
func significant(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if !isBlank(line) {
			lines = append(lines, withoutTrailingBlanks(line))
		}
	}
	return lines
}

func firstDifference(want, got []string) string {
	for i, line := range want {
		if i == len(got) || got[i] != line {
			return line
		}
	}
	return got[len(want)]
}
