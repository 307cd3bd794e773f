package ask

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// advise says what to try next, when no candidate is verified. Best is nil where no reply held code.
// Any caller sees the advice, so it has only counts and causes of the user's tests.
func (f *flow) advise(best *contest.Attempt) {
	if f.Run.Rules() < rules.Second {
		return
	}
	say := func(format string, args ...any) {
		f.result.Advice = append(f.result.Advice, fmt.Sprintf(format, args...))
	}
	own := contest.Execution(best, observe.Tests)
	execution := cmp.Or(own, contest.Execution(best, observe.Generated))
	switch exception := execution.GetBuiltinException(); {
	case best == nil:
		// The run could not have started in an unknown language.
		described, _ := language.Named(f.Task.GetLanguage())
		say("Ask for a %s function in so many words. If the replies were cut off, raise the limit on tokens.", described.Title)
		return
	case execution.GetCause() == corev1.Cause_CAUSE_NEEDS_GUARDED:
		say("The answer passes only in a process that it shares with the tests. To accept that, ask again with the assurance `guarded`.")
		return
	case execution.GetMissingPackage() != "":
		say("The code imports `%s`, which the sandbox lacks. Add its package to the requirements, or ask for the standard library only.", execution.GetMissingPackage())
	case exception == "TypeError" || exception == "AttributeError" || exception == "NameError":
		say("The tests end in a %s, so they may call the code in a way that the model did not expect. Put the signature, and any method's name, in the question.", exception)
	case execution.GetCause() == corev1.Cause_CAUSE_TIMEOUT:
		say("The code runs out of time. Say in the question how large the inputs are.")
	}
	if own == nil {
		say("Give a test or two of your own: the model's checks alone can't settle it.")
	} else if failed := f.failedByAll(len(outcome.Of(own.GetTests()))); failed > 0 {
		say("No candidate passes %d of your %d tests. Check that those are right, and state the rule behind them in the question: the model never sees your tests.",
			failed, len(outcome.Of(own.GetTests())))
	}
	say("Add an example to the question, allow more candidates or rounds of repair, or try a stronger model.")
}

// failedByAll counts the user's tests that every candidate fails.
func (f *flow) failedByAll(tests int) (count int) {
	attempts := f.WithCode()
	for i := range tests {
		if !slices.ContainsFunc(attempts, func(a *contest.Attempt) bool { return contest.Outcome(a, observe.Tests, i).IsClear() }) {
			count++
		}
	}
	return count
}
