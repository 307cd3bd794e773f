package contest

import (
	"context"
	"fmt"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
)

// Repair makes one round of repair on an attempt, from the executions that it has. It returns the
// fix, run against the open suites, or nil where the reply could not be used.
func (c *Contest) Repair(ctx context.Context, round int, broken *Attempt) (*Attempt, error) {
	feedback := Feedback(broken.GetExecutions()...)
	code := broken.GetCandidate().GetCode()
	// A probe is an assert, which can't run a whole program.
	hypotheses := c.Settings.GetRepair() == orchestratorv1.RepairMethod_REPAIR_METHOD_HYPOTHESES &&
		c.Task.GetKind() != corev1.TaskKind_TASK_KIND_PROGRAM
	turn := &generatorv1.Turn{Kind: &generatorv1.Turn_Repair{Repair: &generatorv1.Repair{Task: c.Task, Code: code, Feedback: feedback}}}
	if hypotheses {
		turn.Kind = &generatorv1.Turn_Hypothesize{Hypothesize: &generatorv1.Hypothesize{Task: c.Task, Code: code, Feedback: feedback}}
	}
	fix := NewAttempt(PhaseRepair, round)
	response, err := c.Generate(ctx, fix.GetId()+"/write", turn)
	if err != nil {
		return nil, err
	}
	if hypotheses && response.GetFailure() == nil {
		return c.weigh(ctx, fix, broken, response)
	}
	c.Attempts = append(c.Attempts, Answered(fix, response, broken.GetId()))
	if fix.GetCandidate() == nil {
		return nil, nil
	}
	return fix, c.Test(ctx, fix, c.Open...)
}

// weigh runs every hypothesis's probe against the old code and every fix, and returns the fix that
// the Judge ranks first.
func (c *Contest) weigh(ctx context.Context, round, broken *Attempt, response *generatorv1.GenerateResponse) (*Attempt, error) {
	var fixes []*Attempt
	var probes []string
	probeOf := map[*Attempt]int{}
	for i, hypothesis := range response.GetAnswer().GetHypotheses() {
		id := fmt.Sprintf("%s.%d", round.GetId(), i)
		fix := &Attempt{
			Id: id, Phase: PhaseRepair, Index: round.GetIndex(), Hypothesis: hypothesis.GetCause(),
			Candidate: &corev1.Candidate{Id: id, Code: hypothesis.GetFix(), ParentIds: []string{broken.GetId()}},
		}
		fixes = append(fixes, fix)
		if strings.TrimSpace(hypothesis.GetProbe()) != "" {
			probeOf[fix] = len(probes)
			probes = append(probes, hypothesis.GetProbe())
		}
	}
	fixes[0].Usage = response.GetUsage()
	c.Attempts = append(c.Attempts, fixes...)

	evidence := c.Open[:len(c.Open):len(c.Open)]
	probeSuite := fmt.Sprintf("probes-%d", round.GetIndex())
	if len(probes) > 0 {
		suite, err := c.PutWritten(ctx, round.GetId()+"/probes", probeSuite, probes)
		if err != nil {
			return nil, err
		}
		if err := c.Test(ctx, broken, suite); err != nil {
			return nil, err
		}
		evidence = append(evidence, suite)
	}
	for _, fix := range fixes {
		if err := c.Test(ctx, fix, evidence...); err != nil {
			return nil, err
		}
		if probe, has := probeOf[fix]; has {
			fix.Supported = Outcome(broken, probeSuite, probe).IsFailure() && Outcome(fix, probeSuite, probe) == outcome.Passed
		}
	}
	best, _, err := c.Judge(ctx, round.GetId()+"/weigh", byFractionPassed(evidence), fixes...)
	return best, err
}

// Outcome returns how an attempt did on one test of a suite.
func Outcome(attempt *Attempt, suite string, test int) outcome.Outcome {
	return outcome.Of(Execution(attempt, suite).GetTests()).At(test)
}

// byFractionPassed ranks on each suite in turn. It has no gates, since any of the tests may be wrong.
func byFractionPassed(suites []*corev1.SuiteRef) *judgev1.Spec {
	spec := PassingAll(suites)
	spec.Gates = nil
	return spec
}

// PassingAll asks for a pass on each of the suites that have expected values.
func PassingAll(suites []*corev1.SuiteRef) *judgev1.Spec {
	var names []string
	for _, suite := range suites {
		if suite.GetName() != observe.Inputs {
			names = append(names, suite.GetName())
		}
	}
	return observe.Passing(names...)
}
