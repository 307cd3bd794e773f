package review

import (
	"context"
	"fmt"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
)

// maxChangeReproducers bounds the work, since each takes several runs of the project.
const maxChangeReproducers = 10

// reproduce runs each reproducer by itself, so that a broken one spoils no other.
func (c *change) reproduce(ctx context.Context) (err error) {
	offered := 0
	for i, found := range c.result.GetFindings() {
		if found.GetFinding().GetReproducer() == "" {
			continue
		}
		found.Reproduction = orchestratorv1.Reproduction_REPRODUCTION_INVALID
		name := found.GetFinding().GetReproducerPath()
		isChanged := slices.ContainsFunc(c.spec.GetPatch().GetChanges(), func(file *corev1.TreeFile) bool { return file.GetPath() == name })
		switch offered++; {
		case offered > maxChangeReproducers:
			found.Detail = fmt.Sprintf("it was not run: only the first %d are", maxChangeReproducers)
		case name == "":
			found.Detail = "it has no path"
		case isChanged || c.project.Files[name] != nil:
			found.Detail = "it would replace a file of the project"
		default:
			err = c.runReproducer(ctx, fmt.Sprintf("reproducer-%d", i+1), found)
		}
		if rpc.IsBadInput(err) {
			found.Detail = rpc.Message(err)
		} else if err != nil {
			return err
		}
		err = nil
	}
	return nil
}

// runReproducer has the change judged by one reproducer, as it would be by any test of the base.
func (c *change) runReproducer(ctx context.Context, key string, found *orchestratorv1.ReviewedFinding) error {
	name := found.GetFinding().GetReproducerPath()
	files, err := c.project.Change(ctx, map[string][]byte{name: []byte(found.GetFinding().GetReproducer() + "\n")})
	if err != nil {
		return err
	}
	rules := &orchestratorv1.PatchRules{AcceptTests: c.spec.GetRules().GetAcceptTests()}
	ran, err := c.project.WithTests(key, files, name).Verify(ctx, key, c.spec.GetPatch().GetChanges(), rules)
	if err != nil {
		return err
	}
	// Some runners take a whole package at once, with the tests that the project has there.
	own := c.result.GetProject().GetJudgement()
	known := slices.Concat(own.GetFixed(), own.GetAlreadyFailing(), own.GetFlaky())
	added := func(tests []*judgev1.TestChange) []*judgev1.TestChange {
		return slices.DeleteFunc(slices.Clone(tests), func(test *judgev1.TestChange) bool {
			return slices.ContainsFunc(known, func(other *judgev1.TestChange) bool { return other.GetId() == test.GetId() })
		})
	}
	judged := ran.GetJudgement()
	broken, failing, flaky := added(judged.GetBroken()), added(judged.GetAlreadyFailing()), added(judged.GetFlaky())
	found.Tests = slices.Concat(broken, failing, flaky, added(judged.GetFixed()))
	fails := func(test *judgev1.TestChange) bool { return outcome.TestFails(test.GetWithPatch()) }
	// A test of something that the change adds does not load on the base.
	failsOnceItLoads := func(test *judgev1.TestChange) bool {
		return test.GetOnBase() == outcome.TestError && test.GetWithPatch() == outcome.TestFailed
	}
	switch {
	case slices.ContainsFunc(broken, fails), slices.ContainsFunc(failing, failsOnceItLoads):
		found.Reproduction = orchestratorv1.Reproduction_REPRODUCTION_REPRODUCED
	case slices.ContainsFunc(failing, func(test *judgev1.TestChange) bool { return test.GetWithPatch() == outcome.TestFailed }):
		found.Reproduction = orchestratorv1.Reproduction_REPRODUCTION_ALREADY_FAILING
	case len(failing) > 0:
		found.Detail = "it runs on neither side"
	case len(flaky) > 0:
		found.Detail = "its outcome varies"
	case judged.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED && ran.GetPatched().GetCounts()[outcome.TestPassed] > 0:
		found.Reproduction = orchestratorv1.Reproduction_REPRODUCTION_NOT_REPRODUCED
	default:
		found.Detail = judged.GetReason()
	}
	for _, failure := range ran.GetPatched().GetFailures() {
		if slices.ContainsFunc(found.GetTests(), func(test *judgev1.TestChange) bool { return test.GetId() == failure.GetId() }) {
			found.Failure = failure
			break
		}
	}
	return nil
}
