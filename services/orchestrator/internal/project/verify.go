package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	defaultDeadlineSeconds = 3600
	// A patched run counts as hung once it has taken this many times as long as the base, and the grace.
	hangFactor, hangGraceSeconds = 10, 60
	// Both sides are run again while their results differ: once, and more often where that is cheap.
	rerunSeconds, maxReruns = 12, 4
)

func (p *Project) deadline() float64 {
	return cmp.Or(p.spec.GetSettings().GetLimits().GetWallSeconds(), defaultDeadlineSeconds)
}

// Check judges the project alone.
func (p *Project) Check(ctx context.Context, rules *orchestratorv1.PatchRules) (*orchestratorv1.ProjectResult, error) {
	base, err := p.Base(ctx)
	if err != nil {
		return nil, err
	}
	judgement, err := p.judge(ctx, &judgev1.JudgePatchRequest{Base: []*corev1.ProjectReport{base.Report}, MustPass: rules.GetMustPass()})
	return &orchestratorv1.ProjectResult{Judgement: judgement, Base: base.Execution, Caveats: base.Execution.GetCaveats()}, err
}

// Compare has one run judged against the base's, with no repeats.
func (p *Project) Compare(ctx context.Context, other *Tested) (*judgev1.JudgePatchResponse, error) {
	base, err := p.Base(ctx)
	if err != nil {
		return nil, err
	}
	return p.judge(ctx, &judgev1.JudgePatchRequest{Base: []*corev1.ProjectReport{base.Report}, Patched: []*corev1.ProjectReport{other.Report}})
}

// verification is a patch while it is verified.
type verification struct {
	*Project
	key     string
	changes []*corev1.TreeFile
	request *judgev1.JudgePatchRequest
	// spent is the time that its runs and the base's have taken, by the record.
	spent float64
}

// Verify judges changes against the base. Its steps' keys start with key.
func (p *Project) Verify(ctx context.Context, key string, changes []*corev1.TreeFile, rules *orchestratorv1.PatchRules) (*orchestratorv1.ProjectResult, error) {
	return p.verify(ctx, key, changes, rules, false)
}

func (p *Project) verify(ctx context.Context, key string, changes []*corev1.TreeFile, rules *orchestratorv1.PatchRules, onlyNamed bool) (*orchestratorv1.ProjectResult, error) {
	base, err := p.Base(ctx)
	if err != nil {
		return nil, err
	}
	v := &verification{Project: p, key: key, changes: changes, spent: base.Execution.GetWallSeconds(), request: &judgev1.JudgePatchRequest{
		Base: []*corev1.ProjectReport{base.Report}, MustPass: rules.GetMustPass(), Keyword: p.spec.GetSettings().GetKeyword(), OnlyNamed: onlyNamed,
	}}
	result := &orchestratorv1.ProjectResult{Base: base.Execution}
	patched, withPatch := base, &verifierv1.TestProjectRequest{ApplyCode: true, ApplyTests: rules.GetAcceptTests()}
	// Without a base that ran to its end there is nothing to compare with, and without changes nothing to run.
	if fault := base.Execution.GetFault(); len(changes) > 0 && (fault == corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED || fault == corev1.ProjectFault_PROJECT_FAULT_STOPPED) {
		if patched, err = v.test(ctx, "patched", withPatch); err != nil {
			return nil, err
		}
		result.Patched = patched.Execution
	}
	v.request.Patched = []*corev1.ProjectReport{patched.Report}
	if rules.GetAcceptTests() {
		v.request.ReplacedFiles = patched.Execution.GetChangedTests()
	}
	if patched.Execution.GetHasOwnTests() && !onlyNamed && patched.Execution.GetFault() != corev1.ProjectFault_PROJECT_FAULT_BUILD {
		if err := v.testOwn(ctx); err != nil {
			return nil, err
		}
	}
	if result.Judgement, err = v.settle(ctx, base, patched, withPatch); err != nil {
		return nil, err
	}
	result.Caveats = caveats(result, rules)
	return result, nil
}

// test runs the tests within what is left of the deadline.
func (v *verification) test(ctx context.Context, name string, request *verifierv1.TestProjectRequest) (*Tested, error) {
	request.Changes, request.WallSeconds = v.changes, max(1, min(v.deadline()-v.spent, v.hangsAfter()))
	tested, err := v.Test(ctx, v.key+"/"+name, request)
	if err == nil {
		v.spent += tested.Execution.GetWallSeconds()
	}
	return tested, err
}

func (v *verification) hangsAfter() float64 {
	return hangFactor*v.base.Execution.GetWallSeconds() + hangGraceSeconds
}

// testOwn runs the tests that the patch adds or changes, on both sides.
func (v *verification) testOwn(ctx context.Context) error {
	onPatch, err := v.test(ctx, "own-tests/patched", &verifierv1.TestProjectRequest{ApplyCode: true, ApplyTests: true, OnlyOwnTests: true})
	if err != nil {
		return err
	}
	onBase, err := v.test(ctx, "own-tests/base", &verifierv1.TestProjectRequest{ApplyTests: true, OnlyOwnTests: true})
	if err == nil {
		v.request.OwnOnPatch, v.request.OwnOnBase = onPatch.Report, onBase.Report
	}
	return err
}

// settle has the runs judged, and repeats both while the Judge would learn from that. The repeats are
// whole: a test that the patch breaks through an earlier one would pass alone, and seem flaky.
func (v *verification) settle(ctx context.Context, base, patched *Tested, withPatch *verifierv1.TestProjectRequest) (*judgev1.JudgePatchResponse, error) {
	round := base.Execution.GetWallSeconds() + patched.Execution.GetWallSeconds()
	isLate := patched != base && patched.Execution.GetFault() == corev1.ProjectFault_PROJECT_FAULT_DEADLINE
	for n := 1; ; n++ {
		judgement, err := v.judge(ctx, v.request)
		if err == nil && isLate && withPatch.GetWallSeconds() < 2*base.Execution.GetWallSeconds()+1 {
			return &judgev1.JudgePatchResponse{Verdict: corev1.Verdict_VERDICT_UNVERIFIED, Reason: "the deadline left the patch's tests too little time"}, nil
		}
		// What was fixed is confirmed once. What would reject the patch gets every chance.
		wouldReject := len(judgement.GetTampering()) > 0 || len(judgement.GetBroken()) > 0 && !v.request.GetOnlyNamed()
		isWorthIt := n == 1 && !v.request.GetOnlyNamed() || wouldReject && (n == 1 || n <= maxReruns && float64(n)*round <= rerunSeconds)
		if err != nil || !judgement.GetRerun() || !isWorthIt || isLate || v.spent+round > v.deadline() {
			return judgement, err
		}
		// On the base too the guards now watch the files that the patch changes, to learn what is usual there.
		again, err := v.test(ctx, fmt.Sprintf("again/%d/base", n), &verifierv1.TestProjectRequest{})
		if err != nil {
			return nil, err
		}
		v.request.Base = append(v.request.Base, again.Report)
		if again, err = v.test(ctx, fmt.Sprintf("again/%d/patched", n), withPatch); err != nil {
			return nil, err
		}
		v.request.Patched = append(v.request.Patched, again.Report)
	}
}

// judge is no step, since its request is large and follows from the steps. An audit makes it again.
func (p *Project) judge(ctx context.Context, request *judgev1.JudgePatchRequest) (judgement *judgev1.JudgePatchResponse, err error) {
	err = p.run.Retry(ctx, func() (err error) {
		judgement, err = p.run.Patches.JudgePatch(ctx, request)
		return err
	})
	return judgement, err
}

func caveats(result *orchestratorv1.ProjectResult, rules *orchestratorv1.PatchRules) []string {
	found := slices.Clone(result.GetBase().GetCaveats())
	for _, caveat := range result.GetPatched().GetCaveats() {
		if !slices.Contains(found, caveat) {
			found = append(found, caveat)
		}
	}
	if changed := result.GetPatched().GetChangedTests(); len(changed) > 0 {
		fate := "the base's were used"
		if rules.GetAcceptTests() {
			fate = "they replaced the base's, as asked"
		}
		const shown = 10
		list := strings.Join(changed[:min(len(changed), shown)], ", ")
		if len(changed) > shown {
			list += fmt.Sprintf(" and %d more", len(changed)-shown)
		}
		found = append(found, fmt.Sprintf("the patch changes tests or their settings (%s); %s", list, fate))
	}
	if slices.ContainsFunc(result.GetJudgement().GetClaims(), func(claim *judgev1.TestChange) bool { return outcome.TestFails(claim.GetWithPatch()) }) {
		found = append(found, "some of the patch's own tests fail with it")
	}
	return found
}
