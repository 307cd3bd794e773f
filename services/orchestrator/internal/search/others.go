package search

import (
	"slices"
	"strings"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/rules"
)

const defaultOthers = 2

// others picks the programs to show beside an anchor. Of the leaders and the other anchors, each
// is the one that shares the fewest lines with those that are shown already.
func (s *search) others(anchor *node) (others []*generatorv1.OtherProgram) {
	wanted := defaultOthers
	if s.settings.Others != nil {
		wanted = int(s.settings.GetOthers())
	}
	if s.run.Rules() < rules.Second || wanted == 0 {
		return nil
	}
	var ids []string
	for _, leader := range s.pool.GetLeaders() {
		ids = append(ids, leader.GetId())
	}
	ids = append(ids, s.anchors[:min(len(s.anchors), remembered)]...)
	lines, overlaps := make([]map[string]bool, len(ids)), make([]float64, len(ids))
	for i, id := range ids {
		lines[i] = lineSet(s.byID[id].code)
	}
	for shown := lineSet(anchor.code); len(others) < wanted; {
		for i := range ids {
			overlaps[i] = max(overlaps[i], overlap(lines[i], shown))
		}
		least := slices.Index(overlaps, slices.Min(overlaps))
		if overlaps[least] == 1 {
			break
		}
		other := s.byID[ids[least]]
		others, shown = append(others, &generatorv1.OtherProgram{Code: other.code, Facts: other.facts()}), lines[least]
	}
	return others
}

func lineSet(code string) map[string]bool {
	lines := map[string]bool{"": true}
	for line := range strings.Lines(code) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}

// overlap is the Jaccard index of two sets: 1 where they are equal.
func overlap(a, b map[string]bool) float64 {
	shared := 0
	for line := range a {
		if b[line] {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
