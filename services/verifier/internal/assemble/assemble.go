// Package assemble makes suites of tests as users and models give them.
package assemble

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
)

// Outliner parses Python in a cell.
type Outliner func(ctx context.Context, sources []string) ([]*verifierv1.Outline, error)

// Suite returns the suite that a request holds or describes, and the names that pasted tests call.
// The suite is nil where the tests are all blank.
func Suite(ctx context.Context, request *verifierv1.PutSuiteRequest, outline Outliner) (*verifierv1.Suite, []string, error) {
	tests := request.GetUserTests()
	switch {
	case request.GetSuite() != nil:
		return request.GetSuite(), nil, nil
	case request.GetModelTests() != nil:
		return fromModel(request.GetModelTests()), nil, nil
	case tests == nil:
		return nil, nil, status.Error(codes.InvalidArgument, "the request needs one of suite, user_tests and model_tests")
	}
	suite := &verifierv1.Suite{
		Name: observe.Tests, Visibility: corev1.Visibility_VISIBILITY_PRIVATE, EntryPoint: tests.GetEntryPoint(), Requirements: tests.GetRequirements(),
	}
	if tests.GetIsPublic() {
		suite.Name, suite.Visibility = observe.Examples, corev1.Visibility_VISIBILITY_PUBLIC
	}
	described, err := languageOf(tests)
	if err != nil {
		return nil, nil, err
	}
	if suite.Language = described.Stored(); suite.GetLanguage() != "" {
		return inOtherLanguage(ctx, described, suite, tests)
	}
	if len(tests.GetFiles()) > 0 {
		return suite, nil, addUploaded(ctx, suite, tests, outline)
	}
	if strings.TrimSpace(strings.Join(tests.GetPasted(), "")) == "" {
		return nil, nil, nil
	}
	names, err := addPasted(ctx, suite, tests, outline)
	return suite, names, err
}

func fromModel(written *verifierv1.ModelTests) *verifierv1.Suite {
	suite := &verifierv1.Suite{
		Name: written.GetName(), Visibility: corev1.Visibility_VISIBILITY_MODEL_WRITTEN, EntryPoint: written.GetEntryPoint(), Setup: written.GetSetup(),
		Language: written.GetLanguage(),
	}
	if arguments := written.GetArguments(); len(arguments) > 0 {
		suite.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{Arguments: arguments, SecondsEach: written.GetSecondsEach()}}
		return suite
	}
	tests, weights := written.GetTests(), written.GetWeights()
	if written.GetMergeRepeats() {
		tests, weights = mergeRepeats(tests)
	}
	if len(tests) == 0 {
		return nil
	}
	suite.Body = &verifierv1.Suite_Statements{Statements: &verifierv1.Statements{Tests: tests, Weights: weights, SecondsEach: written.GetSecondsEach()}}
	return suite
}

func mergeRepeats(all []string) (tests []string, weights []int32) {
	positions := map[string]int{}
	for _, test := range all {
		test = strings.TrimSpace(test)
		if at, seen := positions[test]; seen {
			weights[at]++
		} else if test != "" {
			positions[test] = len(tests)
			tests, weights = append(tests, test), append(weights, 1)
		}
	}
	return tests, weights
}
