package verifier

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// mostReplans allows for Sandbox replicas that differ in their Python while they are upgraded.
const mostReplans = 8

var errStalePlan = errors.New("the sandboxes run different versions of Python")

// A trial is one candidate against one suite.
type trial struct {
	plan      *plan
	candidate *corev1.Candidate
	options   *verifierv1.VerifyOptions
	// answers are those that the candidate has given already, if any.
	answers answers
}

func (t trial) sameCell() bool { return t.options.GetSameCell() && t.plan.traits.CanShareCell }

// allowsGuarded reports whether a pass may rest on a cell that the code shares with its tests.
func (t trial) allowsGuarded() bool {
	return t.sameCell() || cmp.Or(t.options.GetAssurance(), t.plan.suite.GetAssurance()) == outcome.Guarded
}

// needsProcess reports whether the tests do more than compute on plain values, so that two cells
// can't have the last word. The tests alone decide that, and never the candidate.
func (p *plan) needsProcess() bool { return p.traits.CanShareCell && !p.IsPlain }

// execute gives a trial its plan, and works it.
func (s *Server) execute(ctx context.Context, ref string, t trial) (*corev1.Execution, error) {
	var stale *plan
	for range mostReplans {
		var err error
		if t.plan, err = s.planFor(ctx, ref, nil, t.options.GetSeed(), stale); err != nil {
			return nil, err
		}
		if t.plan.hasOtherTests() {
			return s.others.Execute(ctx, s.otherTrial(t))
		}
		result, err := s.decide(ctx, t)
		if errors.Is(err, errStalePlan) {
			stale, t.answers = t.plan, answers{}
			continue
		}
		if err != nil {
			if result = s.blameRequirements(ctx, t, err); result == nil {
				return nil, err
			}
		}
		return t.execution(result), nil
	}
	return nil, errStalePlan
}

// decide runs the candidate, and holds what it failed against the task's reference.
func (s *Server) decide(ctx context.Context, t trial) (result *attempt, err error) {
	if t.plan.Error != "" {
		return faultyTask(t.plan, "its tests do not load", t.plan.Error), nil
	}
	var known *reference
	if t.plan.needsProcess() {
		if known, err = s.referenceFor(ctx, t); err != nil {
			return nil, err
		}
	}
	if result = known.resultOf(t); result != nil {
		return result, nil
	}
	if result, err = s.runWays(ctx, t, known.needsSharing()); err != nil {
		return nil, err
	}
	// With plain tests, the reference matters only to a candidate that has not passed.
	if known == nil && !result.report.isClear() {
		if known, err = s.referenceFor(ctx, t); err != nil {
			return nil, err
		}
	}
	known.review(t, result)
	return result, nil
}

// runWays runs the tests apart from the code, in one guarded cell, or in both.
func (s *Server) runWays(ctx context.Context, t trial, needsSharing bool) (*attempt, error) {
	p := t.plan
	if t.sameCell() || (p.needsProcess() && t.allowsGuarded() && (p.SharesProcess || needsSharing)) {
		return s.runGuardedAlone(ctx, t)
	}
	apart, err := s.runApart(ctx, t)
	if err != nil || !p.needsProcess() || slices.Contains([]string{"SyntaxError", "IndentationError", "TabError"}, apart.report.loadError()) {
		return apart, err
	}
	second := way{isShared: true, apart: apart}
	if p.traits.StandAlone {
		if second.only = t.openStatements(apart); len(second.only) == 0 {
			return apart, nil
		}
	}
	shared, err := s.run(ctx, t, second)
	if err != nil {
		return nil, err
	}
	return t.merge(apart, shared, second.only), nil
}

func (s *Server) runGuardedAlone(ctx context.Context, t trial) (*attempt, error) {
	shared, err := s.run(ctx, t, way{isShared: true})
	if err != nil || shared.report.TaskFault+shared.report.MissingModule == "" {
		return shared, err
	}
	// The code could have written this, and a task's fault would spare it a reward of zero.
	apart, err := s.run(ctx, t, way{})
	if err != nil {
		return nil, err
	}
	shared.report.TaskFault, shared.report.MissingModule = apart.report.TaskFault, apart.report.MissingModule
	return shared, nil
}

// openStatements lists those on which two cells have not had the last word.
func (t trial) openStatements(apart *attempt) (open []int32) {
	for index := range t.plan.Count {
		_, isImpure := slices.BinarySearch(t.plan.ImpureTests, index)
		switch result := apart.report.outcomes().At(int(index)); {
		case (isImpure || result == outcome.NotRun) && (apart.wasData == nil || !apart.wasData(index)):
			open = append(open, index)
		case result.IsFailure() && t.options.GetFailFast():
			return nil
		}
	}
	return open
}

func faultyTask(p *plan, fault, message string) *attempt {
	r := brokenReport(p.Count, message)
	r.TaskFault = fault
	return &attempt{report: r}
}
