// Package observe turns the Verifier's executions into what the Judge reads.
package observe

import (
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// The names of suites, which are also the names of their observations.
const (
	Examples  = "examples"  // the task's visible tests
	Generated = "generated" // tests that a model wrote
	Inputs    = "inputs"    // calls with no expected values, to compare outputs on
	Hidden    = "hidden"    // the tests that decide a task's success
	Base      = "base"      // the part of a plus set's hidden tests that the original set had
	Tests     = "tests"     // a user's own
)

// Observations returns the facts in executions: a suite's results under the suite's name, and
// whatever a problem's verifier found. Of two facts with one name the later stands.
func Observations(executions ...*corev1.Execution) []*corev1.Observation {
	var all []*corev1.Observation
	add := func(next *corev1.Observation) {
		all = slices.DeleteFunc(all, func(o *corev1.Observation) bool { return o.GetName() == next.GetName() })
		all = append(all, next)
	}
	for _, execution := range executions {
		if execution.GetTests() != nil {
			add(ofSuite(execution))
		}
		for _, observation := range execution.GetObservations() {
			add(observation)
		}
	}
	return all
}

// Entrant returns candidate id as the Judge sees it. Executions of other candidates are ignored.
func Entrant(id string, executions ...*corev1.Execution) *judgev1.Entrant {
	return Entrants([]string{id}, executions)[0]
}

// Entrants returns one entrant for each id, in order, with the observations of its own executions.
func Entrants(ids []string, executions []*corev1.Execution) []*judgev1.Entrant {
	byCandidate := make(map[string][]*corev1.Execution, len(ids))
	for _, execution := range executions {
		byCandidate[execution.GetCandidateId()] = append(byCandidate[execution.GetCandidateId()], execution)
	}
	entrants := make([]*judgev1.Entrant, len(ids))
	for i, id := range ids {
		entrants[i] = &judgev1.Entrant{Id: id, Observations: Observations(byCandidate[id]...)}
	}
	return entrants
}

// Passing returns the spec that accepts a candidate which passes all the named suites, and ranks
// candidates by the fraction that they pass of each in turn.
func Passing(suites ...string) *judgev1.Spec {
	spec := &judgev1.Spec{Rule: judgev1.Rule_RULE_LEXICOGRAPHIC}
	for _, suite := range suites {
		spec.Gates = append(spec.Gates, &judgev1.Gate{Observation: suite})
		spec.Objectives = append(spec.Objectives,
			&judgev1.Objective{Observation: suite, Direction: judgev1.Direction_DIRECTION_MAXIMIZE})
	}
	return spec
}

func ofSuite(execution *corev1.Execution) *corev1.Observation {
	provenance := "tests run in a cell apart from the candidate's"
	if execution.GetSameCell() {
		provenance = "tests run in the candidate's cell, where it could influence them"
	}
	return &corev1.Observation{
		Name:       execution.GetSuite().GetName(),
		Value:      &corev1.Observation_Tests{Tests: execution.GetTests()},
		Visibility: execution.GetSuite().GetVisibility(),
		Provenance: provenance,
	}
}

// EndsSelection reports whether an execution spares its candidate the other suites of a selection.
// Code that does not load, or loops on the task's own examples, has nothing more to show.
func EndsSelection(execution *corev1.Execution) bool {
	cause := execution.GetCause()
	return execution.GetSuite().GetName() == Examples && (cause == corev1.Cause_CAUSE_LOAD_ERROR || cause == corev1.Cause_CAUSE_TIMEOUT)
}

// Suite returns a task's suite of this name, or nil.
func Suite(task *corev1.Task, name string) *corev1.SuiteRef {
	for _, suite := range task.GetSuites() {
		if suite.GetName() == name {
			return suite
		}
	}
	return nil
}

// InLanguageOf makes a model's tests those of a task's language, and returns them.
func InLanguageOf(task *corev1.Task, written *verifierv1.ModelTests) *verifierv1.ModelTests {
	if task.GetLanguage() != "" {
		written.Language, written.Setup, written.LikeRef = task.GetLanguage(), "", Suite(task, Hidden).GetRef()
	}
	return written
}
