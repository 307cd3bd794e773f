package judge_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge"
)

const (
	better       = judgev1.Relation_RELATION_BETTER
	worse        = judgev1.Relation_RELATION_WORSE
	equal        = judgev1.Relation_RELATION_EQUAL
	incomparable = judgev1.Relation_RELATION_INCOMPARABLE

	lexicographic = judgev1.Rule_RULE_LEXICOGRAPHIC
	weighted      = judgev1.Rule_RULE_WEIGHTED
	pareto        = judgev1.Rule_RULE_PARETO

	accepted   = corev1.Verdict_VERDICT_ACCEPTED
	rejected   = corev1.Verdict_VERDICT_REJECTED
	unverified = corev1.Verdict_VERDICT_UNVERIFIED
)

func number(name string, value float64) *corev1.Observation {
	return &corev1.Observation{Name: name, Value: &corev1.Observation_Number{Number: value}}
}

func flag(name string, value bool) *corev1.Observation {
	return &corev1.Observation{Name: name, Value: &corev1.Observation_Flag{Flag: value}}
}

// suite is a public observation with the given letters.
func suite(name, outcomes string) *corev1.Observation {
	results := &corev1.TestResults{Outcomes: outcomes, Passed: int32(strings.Count(outcomes, "P")), Total: int32(len(outcomes)), Verdict: accepted}
	if strings.ContainsAny(outcomes, "FET") {
		results.Verdict = rejected
	} else if outcomes == "" || strings.Contains(outcomes, "U") {
		results.Verdict = unverified
	}
	return &corev1.Observation{Name: name, Visibility: corev1.Visibility_VISIBILITY_PUBLIC, Value: &corev1.Observation_Tests{Tests: results}}
}

func entrant(id string, observations ...*corev1.Observation) *judgev1.Entrant {
	return &judgev1.Entrant{Id: id, Observations: observations}
}

// point is an entrant with the numbers x0, x1 and so on.
func point(id string, values ...float64) *judgev1.Entrant {
	e := entrant(id)
	for i, value := range values {
		e.Observations = append(e.Observations, number(fmt.Sprint("x", i), value))
	}
	return e
}

// maximizing is a spec over x0, x1 and so on.
func maximizing(rule judgev1.Rule, tolerances ...float64) *judgev1.Spec {
	spec := &judgev1.Spec{Rule: rule}
	for i, tolerance := range tolerances {
		spec.Objectives = append(spec.Objectives,
			&judgev1.Objective{Observation: fmt.Sprint("x", i), Direction: judgev1.Direction_DIRECTION_MAXIMIZE, Tolerance: tolerance})
	}
	return spec
}

func rank(t require.TestingT, spec *judgev1.Spec, entrants ...*judgev1.Entrant) *judgev1.JudgeResponse {
	response, err := judge.New().Judge(context.Background(), &judgev1.JudgeRequest{Spec: spec, Entrants: entrants})
	require.NoError(t, err)
	return response
}

func compare(t require.TestingT, spec *judgev1.Spec, a, b *judgev1.Entrant) *judgev1.Comparison {
	b = &judgev1.Entrant{Id: b.GetId() + "'", Observations: b.GetObservations()}
	response, err := judge.New().Compare(context.Background(), &judgev1.CompareRequest{Spec: spec, Entrant: a, Other: b})
	require.NoError(t, err)
	return response.GetComparison()
}

// search adds entrants to a pool one call at a time, and returns the last response.
func search(t require.TestingT, request *judgev1.AdvanceRequest, entrants ...*judgev1.Entrant) (response *judgev1.AdvanceResponse) {
	for _, e := range entrants {
		request.Pool, request.Entrants = response.GetPool(), []*judgev1.Entrant{e}
		var err error
		response, err = judge.New().Advance(context.Background(), request)
		require.NoError(t, err)
	}
	return response
}
