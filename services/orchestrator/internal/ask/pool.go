package ask

import (
	"context"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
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
	f.pool.name = commonName(attempts)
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
	statements := &verifierv1.Statements{SecondsEach: contest.SecondsPerWrittenTest}
	for _, c := range f.pool.checks {
		statements.Tests, statements.Weights = append(statements.Tests, c.source), append(statements.Weights, int32(len(c.authors)))
	}
	f.result.Checks = statements.GetTests()
	suite, err := f.Put(ctx, "checks", &verifierv1.Suite{
		Name: observe.Generated, Visibility: corev1.Visibility_VISIBILITY_MODEL_WRITTEN, EntryPoint: f.pool.name,
		Body: &verifierv1.Suite_Statements{Statements: statements},
	})
	f.Open = append(f.Open, suite)
	return err
}

// adopt returns a check under the pool's name. It returns nil for one that is broken, calls no
// candidate, or needs a helper that some candidate lacks and would fail by its name alone.
func (f *flow) adopt(author *contest.Attempt, source string, outline *verifierv1.Outline) *check {
	own, names := author.GetCandidate().GetEntryPoint(), calledNames(outline)
	// A model may copy the prompt's stand-in for the name.
	if len(names) == 1 && !contest.Defines(f.shapes[author.GetId()].outline, names[0]) && own != "" {
		own = names[0]
	}
	if outline.GetSyntaxError() != "" || len(names) == 0 || contest.IsTemplate(source) {
		return nil
	}
	for _, name := range names {
		lacks := func(a *contest.Attempt) bool {
			other := f.shapes[a.GetId()].outline
			return other.GetSyntaxError() == "" && !contest.Defines(other, name)
		}
		if name != own && (name == f.pool.name || f.pool.name == "" || slices.ContainsFunc(f.WithCode(), lacks)) {
			return nil
		}
	}
	adopted := &check{source: renameCalls(source, own, f.pool.name), authors: []string{author.GetId()}}
	for _, call := range outline.GetCalls() {
		if call.GetName() == own && call.GetArguments() != "" {
			adopted.arguments = append(adopted.arguments, call.GetArguments())
		}
	}
	return adopted
}

func (p *pool) add(next *check) {
	for _, known := range p.checks {
		if strings.ReplaceAll(known.source, `"`, "'") == strings.ReplaceAll(next.source, `"`, "'") {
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
		if slices.Contains(c.authors, author.GetId()) && contest.Outcome(attempt, observe.Generated, i) != 'P' {
			return false
		}
	}
	return true
}
