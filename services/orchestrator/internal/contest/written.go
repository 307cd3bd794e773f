package contest

import (
	"context"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// SecondsPerWrittenTest bounds a test that a model wrote, which may ask for far too much.
const SecondsPerWrittenTest = 1

// ProposeTests has the model write tests from the task alone, and opens them to every candidate.
// A reply with no tests lowers the evidence and stops nothing.
func (c *Contest) ProposeTests(ctx context.Context) error {
	count := c.Settings.GetGeneratedTests()
	if count == 0 || c.Task.GetKind() == corev1.TaskKind_TASK_KIND_PROGRAM {
		return nil
	}
	response, err := c.Generate(ctx, "tests/write", &generatorv1.Turn{
		Kind: &generatorv1.Turn_ProposeTests{ProposeTests: &generatorv1.ProposeTests{Task: c.Task, Count: count}},
	})
	if err != nil || len(response.GetAnswer().GetTests()) == 0 {
		return err
	}
	suite, err := c.PutWritten(ctx, "tests/suite", observe.Generated, response.GetAnswer().GetTests())
	c.Open = append(c.Open, suite)
	return err
}

// PutWritten stores tests that a model wrote as a suite of their own.
func (c *Contest) PutWritten(ctx context.Context, key, name string, tests []string) (*corev1.SuiteRef, error) {
	return c.Put(ctx, key, &verifierv1.Suite{
		Name:       name,
		Visibility: corev1.Visibility_VISIBILITY_MODEL_WRITTEN,
		EntryPoint: c.Task.GetEntryPoint(),
		Setup:      c.Task.GetStarter(),
		Body:       &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, SecondsEach: SecondsPerWrittenTest}},
	})
}

// Put is the step that stores a suite.
func (c *Contest) Put(ctx context.Context, key string, suite *verifierv1.Suite) (*corev1.SuiteRef, error) {
	return engine.Step(ctx, c.Run, key, func(ctx context.Context) (*corev1.SuiteRef, error) {
		response, err := c.Run.Verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{Suite: suite})
		return response.GetSuite(), err
	})
}

// Inspect is the step that outlines sources. They must not be private, since any caller may read the outlines.
func (c *Contest) Inspect(ctx context.Context, key string, sources ...string) ([]*verifierv1.Outline, error) {
	inspection, err := engine.Step(ctx, c.Run, key, func(ctx context.Context) (*orchestratorv1.Inspection, error) {
		response, err := c.Run.Verifier.Inspect(ctx, &verifierv1.InspectRequest{Sources: sources})
		return &orchestratorv1.Inspection{Outlines: response.GetOutlines()}, err
	})
	return inspection.GetOutlines(), err
}

// Defines reports whether a module has a function or class of this name.
func Defines(outline *verifierv1.Outline, name string) bool {
	return slices.ContainsFunc(outline.GetDefinitions(), func(d *verifierv1.Definition) bool { return d.GetName() == name })
}

// IsTemplate reports whether a model copied the prompt's `f(...) == ...` instead of filling it in.
func IsTemplate(test string) bool {
	return strings.Contains(test, "(...)") || strings.Contains(test, "== ...")
}

// Fact returns a yes or no that a flow has established, for the Judge to weigh.
func Fact(name string, value bool, provenance string) *corev1.Observation {
	return &corev1.Observation{Name: name, Value: &corev1.Observation_Flag{Flag: value}, Visibility: corev1.Visibility_VISIBILITY_PUBLIC, Provenance: provenance}
}
