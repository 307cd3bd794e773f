package verifier

import (
	"slices"
	"strings"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	// wholeSuite is the id under which a checker reports what belongs to no test.
	wholeSuite     = "the suite"
	needsGuarded   = "it passes only in a process that it shares with its tests: --assurance guarded accepts that"
	unsharedCaveat = "A run in one process could not tell, so the verdict is that of two cells alone. They can miss faults such as races."
)

// merge joins a run in two cells with one in a guarded cell, test by test. The second can always
// fail a test, but can pass one only where that is allowed. only lists the statements that it ran.
func (t trial) merge(apart, shared *attempt, only []int32) *attempt {
	a, g := apart.report.split(), shared.report.split()
	partners, dropped := match(a, g)
	isSilent := shared.checkerDied && (apart.checkerDied || apart.report.outcomes().HasFailure() || shared.runs[0].GetMain().GetEnding() == sandboxv1.Ending_ENDING_MEMORY_LIMIT)
	if isSilent || (len(dropped) > 0 && !shared.report.isClear() && !shared.report.outcomes().HasFailure()) {
		apart.report.Caveats = append(apart.report.Caveats, unsharedCaveat)
		return apart
	}
	m := merger{allowsGuarded: t.allowsGuarded(), stoppedEarly: shared.report.outcomes().HasFailure(), killsCell: apart.ranSingly}
	for i, second := range g {
		first := result{outcome: outcome.NotRun}
		if partners[i] >= 0 {
			first = a[partners[i]]
		}
		if _, wasRun := slices.BinarySearch(only, int32(i)); len(only) > 0 && !wasRun {
			m.results = append(m.results, first)
		} else {
			m.results = append(m.results, m.settle(first, second))
		}
	}
	for _, lost := range dropped {
		switch {
		case m.stoppedEarly:
		case lost.id == wholeSuite && lost.outcome == outcome.Unverified && apart.report.outcomes().LeadingClear() == len(a)-1 && len(a) > 1:
			// Every test passed without the code, which two cells can see for certain.
			m.results = append(m.results, lost)
		case strings.Contains(lost.id, ":"):
			m.results, m.isGuarded = append(m.results, lost.become(outcome.Errored, "TAMPERING", "it did not report in one process")), true
		case !lost.outcome.IsClear():
			// A whole file failed in two cells. Its tests have no partner, and so are settled already.
			m.isGuarded = m.isGuarded || m.allowsGuarded
		}
	}
	joined := &attempt{report: join(m.results, apart.report.Report), runs: apart.runs, isGuarded: m.isGuarded}
	joined.report.Truncated = apart.report.Truncated || shared.report.Truncated
	if m.isGuarded {
		joined.runs, joined.report.Caveats = shared.runs, nil
	}
	if m.isDoubtful {
		joined.report.Caveats = append(joined.report.Caveats, unsharedCaveat)
	}
	return joined
}

type merger struct {
	allowsGuarded, stoppedEarly bool
	// killsCell says that some statement ended the tests' own cell, where the code had no part. It left no detail.
	killsCell bool

	results               []result
	isGuarded, isDoubtful bool
}

// settle decides one test, from how it ended in two cells and in one.
func (m *merger) settle(apart, shared result) result {
	switch {
	case apart.outcome == outcome.Unverified && shared.outcome.IsFailure() && apart.detail == nil && shared.detail == nil && m.killsCell:
		return apart
	case shared.outcome.IsFailure():
		// Two cells say more of the same failure, such as the line of the code that raised it.
		if apart.outcome == shared.outcome && (shared.outcome != outcome.Errored || strings.Contains(apart.detail.GetMessage(), shared.detail.GetMessage())) {
			return apart
		}
		m.isGuarded = m.isGuarded || !apart.outcome.IsFailure()
		return shared
	case shared.outcome == outcome.NotRun && m.stoppedEarly:
		return shared
	case !shared.outcome.IsClear() && apart.outcome == outcome.NotRun:
		return shared
	case !shared.outcome.IsClear():
		m.isDoubtful = m.isDoubtful || apart.outcome != outcome.Unverified
		return apart
	case apart.outcome.IsClear() && (apart.outcome == outcome.Passed || shared.outcome == outcome.Skipped || !m.allowsGuarded):
		return apart
	case m.allowsGuarded:
		m.isGuarded = true
		return shared
	}
	return shared.become(outcome.Unverified, "NEEDS_GUARDED", needsGuarded)
}

// match finds, for each test of the second run, its place in the first, or -1. A parameter's id may
// differ between them, as an object's does, so those left over are paired in order within their test.
func match(first, second []result) (partners []int, dropped []result) {
	partners = slices.Repeat([]int{-1}, len(second))
	isTaken := make([]bool, len(first))
	whole := func(id string) string { return id }
	stem := func(id string) string { name, _, _ := strings.Cut(id, "["); return name }
	for _, key := range []func(string) string{whole, stem} {
		free := map[string][]int{}
		for i, test := range first {
			if !isTaken[i] {
				free[key(test.id)] = append(free[key(test.id)], i)
			}
		}
		for i, test := range second {
			if places := free[key(test.id)]; partners[i] < 0 && len(places) > 0 {
				partners[i], isTaken[places[0]], free[key(test.id)] = places[0], true, places[1:]
			}
		}
	}
	for i, test := range first {
		if !isTaken[i] {
			dropped = append(dropped, test)
		}
	}
	return partners, dropped
}
