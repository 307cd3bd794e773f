package check

import (
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/userfile"
)

// suiteOf tells which kind of tests a request holds, and refuses settings that belong to another kind.
func suiteOf(request *orchestratorv1.CheckRequest) (*verifierv1.Suite, error) {
	files := request.GetTestFiles()
	if (request.GetTests() == "") == (len(files) == 0) {
		return nil, status.Error(codes.InvalidArgument, "give the tests in just one of `tests` and `test_files`")
	}
	if len(files) == 0 {
		files = []*corev1.File{{Path: "test_code.py", Content: []byte(request.GetTests())}}
	}
	suite := &verifierv1.Suite{
		Name: observe.Tests, Visibility: corev1.Visibility_VISIBILITY_PRIVATE,
		EntryPoint: request.GetEntryPoint(), Requirements: request.GetRequirements(),
	}
	comparesText := request.GetComparison() != verifierv1.Comparison_COMPARISON_UNSPECIFIED || request.GetTolerance() != 0
	switch {
	case request.GetReference() != "" && !comparesText:
		arguments, err := argumentLines(files)
		suite.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{
			Arguments: arguments, Reference: request.GetReference(), Oracle: request.GetChecker(),
		}}
		return suite, err
	case request.GetReference() == "" && holdsPairs(files):
		cases, err := readPairs(files)
		suite.Body = &verifierv1.Suite_Stdio{Stdio: &verifierv1.Stdio{
			Cases: cases, Comparison: request.GetComparison(), Tolerance: request.GetTolerance(), Checker: request.GetChecker(),
		}}
		return suite, err
	case comparesText:
		return nil, status.Error(codes.InvalidArgument, "a comparison and a tolerance apply only to stdin/stdout pairs")
	case request.GetChecker() != "":
		return nil, status.Error(codes.InvalidArgument, "a checker applies only to stdin/stdout pairs, or beside a reference")
	}
	suite.Body = &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: files, Style: request.GetStyle()}}
	return suite, nil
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
