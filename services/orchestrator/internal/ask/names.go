package ask

import (
	"context"

	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// shape is what an attempt's code was like as the model wrote it.
type shape struct {
	code    string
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
	candidate.EntryPoint, candidate.Code = python.Bind(s.code, s.outline, s.checks, inherited, f.spec.GetNames())
	return nil
}

// commonName returns the name that most attempts gave their main function. Ties go to the earliest.
func commonName(attempts []*contest.Attempt) string {
	votes, common := map[string]int{}, ""
	for _, attempt := range attempts {
		if name := attempt.GetCandidate().GetEntryPoint(); name != "" {
			if votes[name]++; votes[name] > votes[common] {
				common = name
			}
		}
	}
	return common
}
