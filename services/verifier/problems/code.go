package problems

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/verifier/problems/definition"
)

// codeFailure is how a code artifact failed, as the verifier's cell saw it.
type codeFailure struct {
	// Cause is the name of a corev1.Cause, without its prefix.
	Cause     string
	Message   string
	Exception string
	// Called says that the code loaded, and so may have been handed private data.
	Called bool
}

// codeCell serves a code artifact. Like a program, it has the public data alone, and not the verifier's seed.
func codeCell(problem *definition.Definition, source string, seed uint32) *sandboxv1.Cell {
	return &sandboxv1.Cell{Program: "offer", Input: []byte(source), Files: problem.Public, Limits: problem.View.GetContract().GetLimits(), Seed: seed}
}

// describeCode notes the facts of a code artifact's cell, and its failure if it failed.
func describeCode(execution *corev1.Execution, failed *codeFailure, ran *sandboxv1.RunResponse, seed uint32) error {
	var result *sandboxv1.CellResult
	if peers := ran.GetPeers(); len(peers) > 0 {
		result = peers[0]
	}
	describe(execution, result, ran.GetIsolation(), seed)
	if failed == nil || failed.Called {
		execution.Suite.Visibility = corev1.Visibility_VISIBILITY_PRIVATE
	}
	if failed == nil {
		return nil
	}
	// The code's wall clock also runs while it waits for the verifier.
	if result.GetEnding() == sandboxv1.Ending_ENDING_WALL_LIMIT && ran.GetMain().GetCpuSeconds() > result.GetWallSeconds()/2 {
		return verifierFailed("it kept the code waiting until that ran out of wall time; raise limits.wall_seconds")
	}
	cause, known := corev1.Cause_value["CAUSE_"+failed.Cause]
	if !known {
		return verifierFailed("%s", printable([]byte(failed.Message)))
	}
	execution.Cause, execution.BuiltinException = corev1.Cause(cause), failed.Exception
	execution.Detail.Message = printable([]byte(failed.Message))
	return nil
}
