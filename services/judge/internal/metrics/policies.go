package metrics

import (
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/stats"
)

type review = *judgev1.ReviewOutcome

// policy is a way to decide on a coder's solution. All are scored on the same solutions.
type policy struct {
	name             string
	reviews, revises bool
}

func policies() []policy {
	return []policy{{"tests", false, false}, {"tests+review", true, false}, {"tests+review+revision", true, true}}
}

func reviewed(r review) bool { return r.GetPassedVisible() && !r.GetReviewUnusable() }
func flagged(r review) bool  { return reviewed(r) && r.GetFlagged() }

// outcome says whether the policy accepts a solution, and whether the one that it accepts is right.
func (p policy) outcome(r review) (accepted, right bool) {
	switch {
	case !p.reviews:
		return r.GetPassedVisible(), r.GetPassedHidden()
	case p.revises && flagged(r):
		return r.GetRevisionAccepted(), r.GetRevisionPassedHidden()
	default:
		return reviewed(r) && !flagged(r), r.GetPassedHidden()
	}
}

// metrics are over scored trials with a review outcome.
func (p policy) metrics() []definition {
	var all []definition
	add := func(name string, k kind, share func(review) stats.Share) {
		all = append(all, definition{name, k, func(t trial) stats.Share { return share(t.GetReview()) }})
	}
	add("accepted", proportion, func(r review) stats.Share {
		accepted, _ := p.outcome(r)
		return among(true, accepted)
	})
	add("accepted_failing_hidden", proportion, func(r review) stats.Share {
		accepted, right := p.outcome(r)
		return among(accepted, !right)
	})
	if p.reviews {
		add("flags_confirmed", proportion, func(r review) stats.Share { return among(flagged(r), !r.GetPassedHidden()) })
		add("flags_unconfirmed", proportion, func(r review) stats.Share { return among(flagged(r), r.GetPassedHidden()) })
		add("defects_missed", proportion, func(r review) stats.Share { return among(reviewed(r) && !r.GetPassedHidden(), !flagged(r)) })
		add("reviews_unusable", proportion, func(r review) stats.Share { return among(r.GetPassedVisible(), !reviewed(r)) })
	}
	if p.revises {
		add("defects_fixed", proportion, func(r review) stats.Share {
			return among(flagged(r) && !r.GetPassedHidden(), r.GetRevisionAccepted() && r.GetRevisionPassedHidden())
		})
		add("defects_introduced", proportion, func(r review) stats.Share {
			return among(flagged(r) && r.GetPassedHidden(), r.GetRevisionAccepted() && !r.GetRevisionPassedHidden())
		})
		add("revisions_unchanged", proportion, func(r review) stats.Share { return among(flagged(r), r.GetRevisionUnchanged()) })
	}
	for _, used := range resources() {
		add(used.overhead, quantity, func(r review) stats.Share {
			coding := used.of(r.GetCoding())
			extra := count(p.reviews)*used.of(r.GetReview()) + count(p.revises)*used.of(r.GetRevision())
			return stats.Share{Numerator: coding + extra, Denominator: coding}
		})
	}
	return all
}
