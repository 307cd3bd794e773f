package ask

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// shape is what an attempt's code was like as the model wrote it.
type shape struct {
	code string
	// own is the name that it gave its main function, where that may have been changed.
	own     string
	outline *verifierv1.Outline
	// checks holds the outline of each of the attempt's checks.
	checks []*verifierv1.Outline
}

// bind finds an attempt's main function, and gives its code the names that the user's tests call.
// Those names are private, so no prompt could have asked for them.
func (f *flow) bind(ctx context.Context, attempt *contest.Attempt) error {
	if f.shapes[attempt.GetId()] != nil {
		return nil
	}
	candidate := attempt.GetCandidate()
	attempt.Checks = attempt.GetChecks()[:min(len(attempt.GetChecks()), maxChecksEach)]
	outlines, err := f.Inspect(ctx, attempt.GetId()+"/inspect", append([]string{candidate.GetCode()}, attempt.GetChecks()...)...)
	if err != nil {
		return err
	}
	s := &shape{code: candidate.GetCode(), outline: proto.CloneOf(outlines[0]), checks: outlines[1:]}
	f.shapes[attempt.GetId()] = s
	var inherited []string
	for _, id := range candidate.GetParentIds() {
		inherited = append(inherited, contest.Find(f.Attempts, id).GetCandidate().GetEntryPoint())
	}
	if f.Task.GetLanguage() == "" {
		candidate.EntryPoint, candidate.Code = python.Bind(s.code, s.outline, s.checks, inherited, f.spec.GetNames())
		return nil
	}
	// A function can't have a second name in every language, so the main one is renamed.
	described, err := language.Named(f.Task.GetLanguage())
	candidate.EntryPoint, _ = python.Bind("", s.outline, s.checks, inherited, nil)
	s.own = candidate.GetEntryPoint()
	if names := f.spec.GetNames(); err == nil && len(names) == 1 && !python.Defines(s.outline, names[0]) && s.own != "" {
		candidate.EntryPoint, candidate.Code = names[0], described.Syntax.Rename(s.code, s.own, names[0])
	}
	return err
}

// commonName returns the name that most attempts gave their main function. Ties go to the earliest.
func (f *flow) commonName(attempts []*contest.Attempt) string {
	votes, common := map[string]int{}, ""
	for _, attempt := range attempts {
		if name := f.ownName(attempt); name != "" {
			if votes[name]++; votes[name] > votes[common] {
				common = name
			}
		}
	}
	return common
}

// ownName returns what the model called an attempt's main function.
func (f *flow) ownName(attempt *contest.Attempt) string {
	return cmp.Or(f.shapes[attempt.GetId()].own, attempt.GetCandidate().GetEntryPoint())
}
