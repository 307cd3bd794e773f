package contest

import (
	"context"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// secondsPerWrittenTest bounds a test that a model wrote, which may ask for far too much.
const secondsPerWrittenTest = 1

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
	return c.Put(ctx, key, &verifierv1.ModelTests{Name: name, EntryPoint: c.Task.GetEntryPoint(), Setup: c.Task.GetStarter(), Tests: tests})
}

// Put is the step that stores what a model wrote as a suite.
func (c *Contest) Put(ctx context.Context, key string, written *verifierv1.ModelTests) (*corev1.SuiteRef, error) {
	written.SecondsEach = secondsPerWrittenTest
	observe.InLanguageOf(c.Task, written)
	return engine.Step(ctx, c.Run, key, func(ctx context.Context) (*corev1.SuiteRef, error) {
		response, err := c.Run.Verifier.PutSuite(ctx, &verifierv1.PutSuiteRequest{ModelTests: written})
		return response.GetSuite(), err
	})
}

// Inspect is the step that outlines sources. They must not be private, since any caller may read the outlines.
func (c *Contest) Inspect(ctx context.Context, key string, sources ...string) ([]*verifierv1.Outline, error) {
	inspection, err := engine.Step(ctx, c.Run, key, func(ctx context.Context) (*orchestratorv1.Inspection, error) {
		response, err := c.Run.Verifier.Inspect(ctx, &verifierv1.InspectRequest{Sources: sources, Language: c.Task.GetLanguage()})
		return &orchestratorv1.Inspection{Outlines: response.GetOutlines()}, err
	})
	return inspection.GetOutlines(), err
}

// Fact returns a yes or no that a flow has established, for the Judge to weigh.
func Fact(name string, value bool, provenance string) *corev1.Observation {
	return &corev1.Observation{Name: name, Value: &corev1.Observation_Flag{Flag: value}, Visibility: corev1.Visibility_VISIBILITY_PUBLIC, Provenance: provenance}
}
