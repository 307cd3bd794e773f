// Package rules numbers the versions of what an audit derives again from a record: prompts, the
// extraction of code from replies, step keys and the decisions of flows. A run records its version,
// and is resumed and audited by it, so a change to any of these applies only from a new version on.
package rules

import (
	"cmp"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Version is a version of the rules.
type Version int32

const (
	// First made every run that records no version.
	First Version = 1
	// Second adds assurance to verdicts, and reads more kinds of replies.
	Second Version = 2
	// Current makes new runs.
	Current = Second
)

// ScriptedModel is the model's name on record where a script gave the reply.
const ScriptedModel = "scripted"

// Parse returns the version with a number, or else unset if that is zero.
func Parse(number int32, unset Version) (Version, error) {
	version := cmp.Or(Version(number), unset)
	if version < First || version > Current {
		return 0, status.Errorf(codes.FailedPrecondition, "this version of Assay knows rules %d to %d, not %d: upgrade it", First, Current, version)
	}
	return version, nil
}
