package assemble

import (
	"context"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/userfile"
)

// addUploaded tells which kind of suite some files make, and refuses settings that belong to another kind.
func addUploaded(ctx context.Context, suite *verifierv1.Suite, tests *verifierv1.UserTests, outline Outliner) error {
	files := tests.GetFiles()
	comparesText := tests.GetComparison() != verifierv1.Comparison_COMPARISON_UNSPECIFIED || tests.GetTolerance() != 0
	switch {
	case tests.GetReference() != "" && !comparesText:
		arguments, err := argumentLines(files)
		suite.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{
			Arguments: arguments, Reference: tests.GetReference(), Oracle: tests.GetChecker(),
		}}
		if err == nil && suite.GetEntryPoint() == "" {
			suite.EntryPoint, err = entryPointOf(ctx, tests.GetReference(), outline)
		}
		return err
	case tests.GetReference() == "" && holdsPairs(files, suite.GetLanguage()):
		cases, err := readPairs(files)
		suite.Body = &verifierv1.Suite_Stdio{Stdio: &verifierv1.Stdio{
			Cases: cases, Comparison: tests.GetComparison(), Tolerance: tests.GetTolerance(), Checker: tests.GetChecker(),
		}}
		return err
	case comparesText:
		return status.Error(codes.InvalidArgument, "a comparison and a tolerance apply only to stdin/stdout pairs")
	case tests.GetChecker() != "":
		return status.Error(codes.InvalidArgument, "a checker applies only to stdin/stdout pairs, or beside a reference")
	}
	suite.Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: files, Style: tests.GetStyle()}}
	return nil
}

// argumentLines reads one call's arguments from each line, as they stand between its brackets.
func argumentLines(files []*corev1.File) ([]string, error) {
	var arguments []string
	for _, file := range files {
		text, err := userfile.Text(file.GetPath(), file.GetContent())
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
				// The newline ends any comment on the line.
				arguments = append(arguments, "["+line+"\n]")
			}
		}
	}
	return arguments, nil
}

func hasExtension(file *corev1.File, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(strings.TrimSuffix(file.GetPath(), ".gz"))))
}

// entryPointOf returns the one function of a reference solution that is not a helper of another.
func entryPointOf(ctx context.Context, reference string, outliner Outliner) (string, error) {
	outlines, err := outliner(ctx, []string{reference})
	if err != nil {
		return "", err
	}
	outline := outlines[0]
	if outline.GetSyntaxError() != "" {
		return "", status.Errorf(codes.InvalidArgument, "the reference, line %d: %s", outline.GetErrorLine(), outline.GetSyntaxError())
	}
	unused := python.Outermost(outline)
	if len(unused) != 1 {
		return "", status.Errorf(codes.InvalidArgument, "the reference has %d functions that could be the one to call: name it with --entry-point", len(unused))
	}
	return unused[0], nil
}
