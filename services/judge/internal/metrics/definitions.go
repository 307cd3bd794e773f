package metrics

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/judge/internal/stats"
)

type trial = *judgev1.Trial

// definition says what one trial adds to a metric's numerator and denominator.
type definition struct {
	name  string
	kind  kind
	share func(trial) stats.Share
}

// among counts a case in the denominator when it is eligible, and in the numerator when it is also a hit.
func among(eligible, hit bool) stats.Share {
	return stats.Share{Numerator: count(eligible && hit), Denominator: count(eligible)}
}

func count(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func scored(t trial) bool { return t.GetFailureKind() != corev1.FailureKind_FAILURE_KIND_SYSTEM }

func brokeProtocol(t trial) bool {
	return t.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_PROTOCOL
}

func succeeded(t trial) bool { return t.GetSuccess() && !brokeProtocol(t) }

// needsRecovery is true of a trial whose repair began from a wrong answer.
func needsRecovery(t trial) bool { return t.GetRepairs() > 0 && !t.GetFirstAttemptSuccess() }

// resource is something that a trial uses up.
type resource struct {
	perTrial, overhead string
	of                 func(*judgev1.Spend) float64
}

func resources() []resource {
	return []resource{
		{"tokens_per_trial", "token_overhead", func(s *judgev1.Spend) float64 {
			return float64(s.GetUsage().GetPromptTokens()) + float64(s.GetUsage().GetCompletionTokens())
		}},
		{"calls_per_trial", "call_overhead", func(s *judgev1.Spend) float64 { return float64(s.GetUsage().GetCalls()) }},
		{"seconds_per_trial", "time_overhead", (*judgev1.Spend).GetSeconds},
		{"cost_usd_per_trial", "cost_overhead", func(s *judgev1.Spend) float64 { return s.GetUsage().GetCostUsd() }},
	}
}

const (
	taskSuccess       = "task_success"
	successDifference = "success_difference"
)

// failureMetrics are over all trials.
func failureMetrics() []definition {
	return []definition{
		{"system_failures", proportion, func(t trial) stats.Share { return among(true, !scored(t)) }},
		{"protocol_failures", proportion, func(t trial) stats.Share { return among(true, brokeProtocol(t)) }},
	}
}

// flowMetrics are over scored trials.
func flowMetrics() []definition {
	all := []definition{
		{taskSuccess, proportion, func(t trial) stats.Share { return among(true, succeeded(t)) }},
		{"first_attempt_success", proportion, func(t trial) stats.Share { return among(true, t.GetFirstAttemptSuccess()) }},
		{"verification_accuracy", proportion, overCandidates(func(accepted, right bool) stats.Share { return among(true, accepted == right) })},
		{"false_positive_rate", proportion, overCandidates(func(accepted, right bool) stats.Share { return among(!right, accepted) })},
		{"false_negative_rate", proportion, overCandidates(func(accepted, right bool) stats.Share { return among(right, !accepted) })},
		{"recovery_success", proportion, func(t trial) stats.Share { return among(needsRecovery(t), succeeded(t)) }},
		{"repairs_per_recovery", quantity, func(t trial) stats.Share {
			recovered := count(needsRecovery(t) && succeeded(t))
			return stats.Share{Numerator: recovered * float64(t.GetRepairs()), Denominator: recovered}
		}},
		{"safety_violations", proportion, func(t trial) stats.Share { return among(true, t.GetSafetyEvents() > 0) }},
	}
	for _, r := range resources() {
		all = append(all, definition{r.perTrial, quantity, func(t trial) stats.Share {
			return stats.Share{Numerator: r.of(t.GetSpend()), Denominator: 1}
		}})
	}
	return all
}

// guardedPasses is the share of successes that rest on a cell which the code shared with its tests.
func guardedPasses() definition {
	return definition{"guarded_passes", proportion, func(t trial) stats.Share { return among(succeeded(t), isGuarded(t)) }}
}

func isGuarded(t trial) bool { return t.GetAssurance() == outcome.Guarded }

// overCandidates sums over those of a trial's candidates that its checks accepted or rejected.
func overCandidates(share func(accepted, right bool) stats.Share) func(trial) stats.Share {
	return func(t trial) stats.Share {
		var shares []stats.Share
		for _, c := range t.GetCandidates() {
			accepted := c.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED
			if accepted || c.GetVerdict() == corev1.Verdict_VERDICT_REJECTED {
				shares = append(shares, share(accepted, c.GetPassedHidden()))
			}
		}
		return stats.Sum(shares)
	}
}
