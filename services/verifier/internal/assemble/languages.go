package assemble

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

// languageOf refuses tests in another language than the code's, which would otherwise be taken for broken ones.
func languageOf(tests *verifierv1.UserTests) (*language.Language, error) {
	described, err := language.Named(tests.GetLanguage())
	if err != nil || slices.ContainsFunc(tests.GetFiles(), func(f *corev1.File) bool { return described.IsSource(f.GetPath()) || isInput(f) }) {
		return described, err
	}
	for _, file := range tests.GetFiles() {
		if other := language.OfFile(file.GetPath()); other != nil && tests.GetReference() == "" {
			return nil, status.Errorf(codes.InvalidArgument, "%.200s is in %s, and the code in %s: tests must be in the code's language, or be stdin/stdout pairs",
				file.GetPath(), other.Title, described.Title)
		}
	}
	return described, nil
}

// inOtherLanguage is Suite for a user's tests of code that is not Python.
func inOtherLanguage(ctx context.Context, described *language.Language, suite *verifierv1.Suite, tests *verifierv1.UserTests) (*verifierv1.Suite, []string, error) {
	pasted := strings.Join(tests.GetPasted(), "\n")
	switch {
	case tests.GetReference() != "":
		return nil, nil, status.Errorf(codes.InvalidArgument, "a reference that gives the expected answers is for Python alone: give %s tests, or stdin/stdout pairs", described.Title)
	case len(tests.GetFiles()) > 0:
		return suite, nil, addUploaded(ctx, suite, tests, nil)
	case strings.TrimSpace(pasted) == "":
		return nil, nil, nil
	}
	polyglot.SetTests(described, suite, tests.GetPasted())
	return suite, python.CalledNames(polyglot.Outline(described, pasted)), nil
}
