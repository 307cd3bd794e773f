package contest

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
)

// Feedback returns what a prompt may say about how code failed. It is the one way from an
// execution to a prompt. Only a suite that is marked as open gives its detail: of any other, the
// candidate has seen the inputs, and could carry them out in a message, its output or a class name.
func Feedback(executions ...*corev1.Execution) *generatorv1.Feedback {
	feedback := &generatorv1.Feedback{}
	for _, execution := range executions {
		tests, suite := execution.GetTests(), execution.GetSuite()
		if tests.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED || suite.GetName() == observe.Inputs {
			continue
		}
		switch suite.GetVisibility() {
		case corev1.Visibility_VISIBILITY_PUBLIC, corev1.Visibility_VISIBILITY_MODEL_WRITTEN:
			addDetail(feedback, execution)
		default:
			feedback.PrivateFailure = &generatorv1.PrivateFailure{Passed: tests.GetPassed(), Total: tests.GetTotal()}
			// Code that shared a cell with the tests could have read them, and chosen its cause to say what it read.
			if execution.GetAssurance() != outcome.Guarded {
				feedback.PrivateFailure.Cause, feedback.PrivateFailure.BuiltinException = execution.GetCause(), execution.GetBuiltinException()
			}
		}
	}
	return feedback
}

func addDetail(feedback *generatorv1.Feedback, execution *corev1.Execution) {
	if execution.GetCause() == corev1.Cause_CAUSE_LOAD_ERROR {
		feedback.Error = execution.GetDetail().GetMessage()
		return
	}
	for _, test := range execution.GetDetail().GetTests() {
		if outcome.OfTest(test).IsFailure() {
			feedback.Tests = append(feedback.Tests, &generatorv1.FailedTest{
				Input:        test.GetInput(),
				Expected:     test.GetExpected(),
				Actual:       test.GetActual(),
				Message:      test.GetMessage(),
				ModelWritten: execution.GetSuite().GetVisibility() == corev1.Visibility_VISIBILITY_MODEL_WRITTEN,
			})
		}
	}
}
