package ask

import (
	"context"
	"slices"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// maxChecksEach keeps one wordy candidate from outvoting the others.
const maxChecksEach = 10

// pool is the checks that came with the candidates, under one function name.
type pool struct {
	name   string
	checks []*check
}

type check struct {
	source  string
	authors []string
	// arguments holds the literal arguments of its calls of the function.
	arguments []string
}

// openPool pools the candidates' checks, and opens them to every candidate.
func (f *flow) openPool(ctx context.Context) error {
	attempts := f.WithCode()
	f.pool.name = f.commonName(attempts)
	for _, attempt := range attempts {
		for i, source := range attempt.GetChecks() {
			if next := f.adopt(attempt, source, f.shapes[attempt.GetId()].checks[i]); next != nil {
				f.pool.add(next)
			}
		}
	}
	if len(f.pool.checks) == 0 {
		return nil
	}
	written := &verifierv1.ModelTests{Name: observe.Generated, EntryPoint: f.pool.name}
	for _, c := range f.pool.checks {
		written.Tests, written.Weights = append(written.Tests, c.source), append(written.Weights, int32(len(c.authors)))
	}
	f.result.Checks = written.GetTests()
	suite, err := f.Put(ctx, "checks", written)
	f.Open = append(f.Open, suite)
	return err
}

// adopt returns a check under the pool's name. It returns nil for one that is broken, calls no
// candidate, or needs a helper that some candidate lacks and would fail by its name alone.
func (f *flow) adopt(author *contest.Attempt, source string, outline *verifierv1.Outline) *check {
	own, names := f.ownName(author), python.CalledNames(outline)
	// A model may copy the prompt's stand-in for the name.
	if len(names) == 1 && !python.Defines(f.shapes[author.GetId()].outline, names[0]) && own != "" {
		own = names[0]
	}
	if outline.GetSyntaxError() != "" || len(names) == 0 || python.IsTemplate(source) {
		return nil
	}
	for _, name := range names {
		lacks := func(a *contest.Attempt) bool {
			other := f.shapes[a.GetId()].outline
			return other.GetSyntaxError() == "" && !python.Defines(other, name)
		}
		if name != own && (name == f.pool.name || f.pool.name == "" || slices.ContainsFunc(f.WithCode(), lacks)) {
			return nil
		}
	}
	adopted := &check{source: python.RenameCalls(source, own, f.pool.name), authors: []string{author.GetId()}}
	for _, call := range outline.GetCalls() {
		if call.GetName() == own && call.GetArguments() != "" {
			adopted.arguments = append(adopted.arguments, call.GetArguments())
		}
	}
	return adopted
}

func (p *pool) add(next *check) {
	for _, known := range p.checks {
		if python.SameTest(known.source, next.source) {
			known.authors = slices.Compact(append(known.authors, next.authors...))
			return
		}
	}
	p.checks = append(p.checks, next)
}

// passesOwnChecks reports whether an attempt passes the checks that came with it, or with the
// candidate that it repairs.
func (f *flow) passesOwnChecks(attempt *contest.Attempt) bool {
	author := attempt
	for len(author.GetCandidate().GetParentIds()) > 0 {
		author = contest.Find(f.Attempts, author.GetCandidate().GetParentIds()[0])
	}
	for i, c := range f.pool.checks {
		if slices.Contains(c.authors, author.GetId()) && contest.Outcome(attempt, observe.Generated, i) != outcome.Passed {
			return false
		}
	}
	return true
}
