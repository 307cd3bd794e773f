package outcome

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// The levels of assurance that a verdict may have.
const (
	// Separate verdicts were made where the code could not reach.
	Separate = "separate"
	// Guarded verdicts rest on a cell that the code shared with its tests.
	Guarded = "guarded"
)

// IsTaskFault reports whether an execution has no verdict through the fault of its task, which no
// candidate can bring about. It is then no failure of the candidate's, and earns no reward, not even zero.
func IsTaskFault(execution *corev1.Execution) bool {
	return execution.GetTaskFault() != "" && execution.GetTests().GetVerdict() == corev1.Verdict_VERDICT_UNVERIFIED
}
