package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rules"
)

const (
	defaultRepeats = 32
	// firstRepeats open a challenge, which most candidates lose at once.
	firstRepeats = 4
	// figureRepeats are behind a figure that is only reported.
	figureRepeats = 16
)

// isNoisy reports whether an artifact's objectives could come out otherwise if it were verified again.
func (s *search) isNoisy(evaluated *verifierv1.EvaluateResponse) bool {
	if s.problem.Stochastic != nil || s.run.Rules() < rules.Second {
		return s.problem.GetStochastic()
	}
	return evaluated.GetUsedSeed() || slices.ContainsFunc(s.problem.GetMeasured(), func(m *verifierv1.Measured) bool {
		return slices.ContainsFunc(s.problem.GetJudge().GetObjectives(), func(o *judgev1.Objective) bool { return o.GetObservation() == m.GetObservation() })
	})
}

// challenge measures a candidate that looks like a new best again, beside the best, until the Judge can tell.
// The measurement that made it look good is not counted, since it may have been chosen for its luck.
func (s *search) challenge(ctx context.Context, n *node) (err error) {
	best := s.byID[s.bestID]
	if best == nil {
		return nil
	}
	looksBetter := false
	// The first measurements share a seed, and the means don't rest on one lucky draw.
	for _, rival := range []*judgev1.Entrant{entrant(best.SearchCandidate), best.averaged()} {
		relation, err := s.compare(ctx, n.averaged(), rival)
		if err != nil {
			return err
		}
		looksBetter = looksBetter || relation.GetRelation() == judgev1.Relation_RELATION_BETTER
	}
	if !looksBetter {
		return nil
	}
	s.challenges++
	series := &series{name: n.GetId() + "/repeat", subject: n, other: best, request: &judgev1.EstimateRequest{
		Challenge: s.challenges, MaxRepeats: cmp.Or(s.settings.GetRepeats(), defaultRepeats),
	}}
	for wanted := firstRepeats; wanted > 0 && err == nil; wanted = int(n.GetRepeated().GetRepeatsWanted()) {
		n.Repeated, err = s.measure(ctx, series, wanted)
	}
	n.noteMeans(n.GetRepeated().GetValues())
	best.noteMeans(n.GetRepeated().GetOtherValues())
	return err
}

// series is the repeats of one candidate, or of two under the same seeds.
type series struct {
	// name starts the keys of its steps, and picks its seeds.
	name           string
	subject, other *node
	onFinalSet     bool
	request        *judgev1.EstimateRequest
}

// measure brings a series up to a number of repeats, and has the Judge sum it up.
func (s *search) measure(ctx context.Context, of *series, repeats int) (estimate *judgev1.EstimateResponse, err error) {
	request := cmp.Or(of.request, &judgev1.EstimateRequest{})
	request.Spec = s.problem.GetJudge()
	var group errgroup.Group
	group.SetLimit(int(s.settings.GetParallel()))
	start := func(n *node, index int) *judgev1.Entrant {
		repeat := &judgev1.Entrant{Id: n.GetId()}
		group.Go(func() error {
			evaluation, err := s.evaluate(ctx, fmt.Sprintf("%s/%d/%s", of.name, index, n.GetId()), s.repeatOf(of, n, index))
			repeat.Observations = brief(s.problem, evaluation.GetResponse().GetExecution().GetObservations())
			return err
		})
		return repeat
	}
	for index := len(request.GetRepeats()); index < repeats; index++ {
		// They take turns to go first, which on a clock can be worth something.
		if of.other != nil && index%2 == 1 {
			request.OtherRepeats = append(request.OtherRepeats, start(of.other, index))
		}
		request.Repeats = append(request.Repeats, start(of.subject, index))
		if of.other != nil && index%2 == 0 {
			request.OtherRepeats = append(request.OtherRepeats, start(of.other, index))
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	err = s.run.Retry(ctx, func() (err error) {
		estimate, err = s.run.Clients.Judge.Estimate(ctx, request)
		return err
	})
	return estimate, err
}

func (s *search) repeatOf(of *series, n *node, index int) *verifierv1.EvaluateRequest {
	// A candidate learns its own seed, so that must tell nothing of the verifier's.
	hash := sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", s.seed, of.name, index))
	request := &verifierv1.EvaluateRequest{
		Subject: &verifierv1.EvaluateRequest_Artifact{Artifact: n.artifact}, CandidateId: n.GetId(), FinalSet: of.onFinalSet,
		Seed: binary.BigEndian.Uint32(hash[:]), ProgramSeed: uint32(n.number + index<<16),
	}
	if of.onFinalSet && s.problem.GetFinalSet().GetHasPublicFiles() {
		request.Subject = &verifierv1.EvaluateRequest_Program{Program: n.code}
	}
	return request
}

func (n *node) noteMeans(means []*judgev1.MeasuredValue) {
	if len(means) > 0 && (len(n.means) == 0 || means[0].GetRepeats() > n.means[0].GetRepeats()) {
		n.means = means
	}
}

// averaged returns a candidate as an entrant, with its means in place of its first values where it has any.
func (n *node) averaged() *judgev1.Entrant {
	e := entrant(n.SearchCandidate)
	e.Observations = slices.Clone(e.GetObservations())
	for _, value := range n.means {
		for i, o := range e.GetObservations() {
			if _, isNumber := o.GetValue().(*corev1.Observation_Number); isNumber && o.GetName() == value.GetMean().GetName() {
				e.Observations[i] = value.GetMean()
			}
		}
	}
	return e
}
