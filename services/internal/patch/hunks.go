package patch

import (
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// maxComparisons bounds the search for the hunks of one file.
const maxComparisons = 100_000_000

// applyHunks stands in for the library's own, which finds a hunk only at the very line that it names.
func applyHunks(name string, content []byte, hunks []*gitdiff.TextFragment) ([]byte, error) {
	lines := slices.Collect(strings.Lines(string(content)))
	usesCRLF := len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n")
	var out []string
	next, moved, budget := 0, 0, maxComparisons
	for i, hunk := range hunks {
		var before []string
		for _, line := range hunk.Lines {
			if line.Old() {
				before = append(before, line.Line)
			}
		}
		// A hunk with no old lines names the line that it follows.
		named := int(hunk.OldPosition) - min(len(before), 1)
		at := nearest(lines, before, next, named+moved, &budget)
		if at < 0 {
			return nil, refuse("hunk %d of %q, at line %d, does not match the file", i+1, name, hunk.OldPosition)
		}
		out, next, moved = append(out, lines[next:at]...), at, at-named
		// Only where the patch has lost the file's line ends do its new lines get them back.
		lostCR := usesCRLF && len(before) > 0 && !strings.HasSuffix(before[0], "\r\n") && lines[at] != before[0]
		for _, line := range hunk.Lines {
			switch {
			case line.Op == gitdiff.OpContext:
				out = append(out, lines[next])
			case line.Op == gitdiff.OpAdd && lostCR:
				out = append(out, strings.Replace(line.Line, "\n", "\r\n", 1))
			case line.Op == gitdiff.OpAdd:
				out = append(out, line.Line)
			}
			if line.Old() {
				next++
			}
		}
	}
	return []byte(strings.Join(append(out, lines[next:]...), "")), nil
}

// nearest returns the place of wanted in lines[from:] that is closest to near, or -1.
func nearest(lines, wanted []string, from, near int, budget *int) int {
	last := len(lines) - len(wanted)
	near = max(from, min(near, last))
	same := func(a, b string) bool {
		*budget--
		return a == b || strings.Replace(a, "\r\n", "\n", 1) == b
	}
	for distance := 0; (near-distance >= from || near+distance <= last) && *budget > 0; distance++ {
		for _, at := range []int{near + distance, near - distance} {
			if at >= from && at <= last && slices.EqualFunc(lines[at:at+len(wanted)], wanted, same) {
				return at
			}
		}
	}
	return -1
}
