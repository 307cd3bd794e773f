// Package polyglot runs code in the languages other than Python, as their descriptions in
// services/internal/language say. It knows no language itself.
package polyglot

import (
	"context"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

const referencesKept = 1024

// A Runner builds and runs code in workshops.
type Runner struct {
	jobs       jobs.Client
	references *lru.Cache[string, *report]
}

// New returns a Runner.
func New(workshops sandboxv1.JobServiceClient) *Runner {
	// The only error is for a size that is not positive.
	references, _ := lru.New[string, *report](referencesKept)
	return &Runner{jobs: jobs.Client{Service: workshops}, references: references}
}

// A Trial is one candidate against one suite.
type Trial struct {
	Suite *verifierv1.Suite
	// Files are what Check made of the suite.
	Files     TestFiles
	Ref       *corev1.SuiteRef
	Candidate *corev1.Candidate
	Options   *verifierv1.VerifyOptions
	// Reference returns the task's own solution, or "".
	Reference func(context.Context) (string, error)
}

// Execute runs a candidate against tests in its own language, under the guards. An error is a system failure, or a mistake in the suite.
func (r *Runner) Execute(ctx context.Context, t Trial) (*corev1.Execution, error) {
	result, err := r.run(ctx, t)
	if err != nil {
		return nil, err
	}
	if list := result.outcomes(); t.Options.GetTaskRef() != "" && list.Count(outcome.Passed) < len(list) {
		known, err := r.reference(ctx, t, result)
		if err != nil {
			return nil, err
		}
		result.review(known)
	}
	return result.execution(t), nil
}

func codeOf(t Trial) (*code, error) {
	c, err := newCode(t.Suite.GetLanguage(), t.Candidate, slices.Concat(t.Suite.GetRequirements(), t.Options.GetRequirements()))
	if err == nil {
		c.Prelude, c.EntryPoint = t.Suite.GetPrelude(), t.Suite.GetEntryPoint()
	}
	return c, err
}

func (r *Runner) run(ctx context.Context, t Trial) (*report, error) {
	code, err := codeOf(t)
	if err != nil {
		return nil, err
	}
	if t.Suite.GetClosesCode() {
		code.close()
	}
	if own := t.Candidate.GetEntryPoint(); own != "" && code.EntryPoint != "" && own != code.EntryPoint {
		code.edit(func(text string) string { return code.language.Syntax.Rename(text, own, code.EntryPoint) })
	}
	if t.Suite.GetStatements() != nil {
		return r.runStatements(ctx, t, code)
	}
	return r.runFiles(ctx, t, code)
}

// reference returns how the task's own solution fares, or nil where there is none.
func (r *Runner) reference(ctx context.Context, t Trial, own *report) (*report, error) {
	t.Options = &verifierv1.VerifyOptions{Limits: t.Options.GetLimits(), Requirements: t.Options.GetRequirements(), TaskRef: t.Options.GetTaskRef()}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(t.Options)
	key := t.Ref.GetRef() + string(encoded)
	if known, found := r.references.Get(key); found || err != nil {
		return known, err
	}
	solution, err := t.Reference(ctx)
	var known *report
	switch {
	case err != nil:
		return nil, err
	case solution == t.Candidate.GetCode() && solution != "":
		return own.summary(), nil
	case solution != "":
		t.Candidate = &corev1.Candidate{Code: solution}
		if known, err = r.run(ctx, t); err != nil {
			return nil, err
		}
		known = known.summary()
	}
	r.references.Add(key, known)
	return known, nil
}

// Check refuses a suite that could judge no code here, and reads its files of tests, once for all candidates.
func (r *Runner) Check(ctx context.Context, suite *verifierv1.Suite) (files TestFiles, err error) {
	described, err := language.Named(suite.GetLanguage())
	if err != nil {
		return files, err
	}
	if _, err := parsePackages(described, suite.GetRequirements()); err != nil {
		return files, err
	}
	switch body := suite.GetBody().(type) {
	case *verifierv1.Suite_Calls:
		return files, status.Errorf(codes.InvalidArgument, "calls that are held to a reference are for Python alone: give %s tests, or stdin/stdout pairs", described.Title)
	case *verifierv1.Suite_Files:
		if files, err = readTestFiles(described, body.Files); err != nil {
			return files, err
		}
	}
	_, err = r.jobs.Run(ctx, &sandboxv1.Job{Tools: toolsOf(described)}, jobs.Options{})
	return files, err
}

// Describe says whether a language can be run: whether its toolchain starts in a workshop or, with
// selfTest, whether a program is built and gives the right answer.
func (r *Runner) Describe(ctx context.Context, name string, selfTest bool) (*verifierv1.LanguageInfo, error) {
	described, err := language.Named(name)
	if err != nil {
		return nil, err
	}
	info := &verifierv1.LanguageInfo{Name: described.Name}
	found, err := r.jobs.Run(ctx, &sandboxv1.Job{Tools: toolsOf(described)}, jobs.Options{})
	if err == nil {
		info.Runtime = found.GetIsolation().GetRuntime()
	}
	if err == nil && selfTest && described.SelfTest != "" {
		var ran *Ran
		ran, err = r.RunProgram(ctx, Program{Language: name, Code: &corev1.Candidate{Code: described.SelfTest}}, &sandboxv1.Command{Stdin: []byte("21\n")})
		if err == nil && (len(ran.Results) == 0 || string(ran.Results[0].GetStdout()) != "42\n") {
			failed := append(ran.Results, ran.Build)[0]
			err = fmt.Errorf("its self-test %s: %s", howItEnded(failed), clip(words(failed), mostMessageBytes))
		}
	}
	info.Problem = rpc.Message(err)
	return info, ctx.Err()
}
