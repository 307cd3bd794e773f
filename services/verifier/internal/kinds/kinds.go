// Package kinds holds what the Verifier knows of each kind of suite, a file a kind. What runs a
// kind in a cell is its namesake in sandbox-image/assay_cell/kinds.
package kinds

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// all has a function for each kind, which returns nil for a suite of another.
var all = []func(*verifierv1.Suite) *Kind{files, statements, calls, stdio}

// Kind is a suite in the terms that hold for every kind.
type Kind struct {
	Traits
	// Mistake says what is wrong with the suite, where that shows without parsing it.
	Mistake string
	// Secrets lists all that a prompt must not show of a private suite. Every kind has it.
	Secrets func() []Secret
}

// Traits decide a suite's limits, its cells and the shape of its report.
type Traits struct {
	// Count is the number of tests, or zero where only parsing or running them tells.
	Count int
	// Weights says how often each test was written, where the suite pools repeats.
	Weights []int32
	// Files go into the tests' cell.
	Files []*corev1.File
	// Stdio holds the cases of a suite that runs the code as a program. They need no planning.
	Stdio *verifierv1.Stdio
	// SecondsEach is the code's CPU time for one test, or zero.
	SecondsEach float64
	// TimedByRun applies the CPU limit to each test and not to the whole, as a contest's judge does.
	TimedByRun bool
	// CanShareCell says that the tests can run in the code's own process.
	CanShareCell bool
	// StandAlone says that each test can be given cells of its own.
	StandAlone bool
	// RunsToPlan says that planning runs the suite's own code, and SlowToPlan that the plan is worth storing.
	RunsToPlan, SlowToPlan bool
	// DrawsToPlan says that the plan may depend on the seed.
	DrawsToPlan bool
}

// Secret is one private part of a suite. Origin names it, and one other field or Stdin and Stdout hold it.
type Secret struct {
	Origin string
	// Tests and Code are Python: assertions, or a solution or checker.
	Tests, Code   string
	Arguments     string
	Stdin, Stdout string
}

// Of tells a suite's kind.
func Of(suite *verifierv1.Suite) (*Kind, error) {
	for _, recognize := range all {
		if kind := recognize(suite); kind != nil && kind.Secrets != nil {
			return kind, nil
		}
	}
	return nil, status.Error(codes.InvalidArgument, "the suite needs files, statements, calls or stdio")
}
