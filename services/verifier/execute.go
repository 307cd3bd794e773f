package verifier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	everyTest = -1
	// mostReplans allows for Sandbox replicas that differ in their Python while they are upgraded.
	mostReplans = 8
)

var errStalePlan = errors.New("the sandboxes run different versions of Python")

// A trial is one candidate against one suite.
type trial struct {
	plan      *plan
	candidate *corev1.Candidate
	options   *verifierv1.VerifyOptions
}

func (t trial) sameCell() bool { return t.options.GetSameCell() && t.plan.traits.CanShareCell }

func (s *Server) execute(ctx context.Context, ref string, candidate *corev1.Candidate, options *verifierv1.VerifyOptions) (*corev1.Execution, error) {
	var stale *plan
	for range mostReplans {
		p, err := s.planFor(ctx, ref, nil, stale)
		if err != nil {
			return nil, err
		}
		t := trial{p, candidate, options}
		if p.Error != "" {
			return t.execution(&attempt{report: brokenReport(1, p.Error)}), nil
		}
		result, err := s.run(ctx, t, everyTest)
		if errors.Is(err, errStalePlan) {
			stale = p
			continue
		}
		if err == nil && result.checkerDied && p.traits.StandAlone && p.Count > 1 {
			result, err = s.runApart(ctx, t)
		}
		if err != nil {
			return nil, err
		}
		return t.execution(result), nil
	}
	return nil, errStalePlan
}

// An attempt is a checker's report, and the facts of the cells behind it.
type attempt struct {
	report      report
	checkerDied bool
	runs        []*sandboxv1.RunResponse
}

func (s *Server) run(ctx context.Context, t trial, only int) (*attempt, error) {
	request, err := t.request(only)
	if err != nil {
		return nil, err
	}
	reply, err := s.sandbox.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &attempt{report: report{&cellv1.Report{}}, runs: []*sandboxv1.RunResponse{reply}}
	checker := reply.GetMain()
	_, ok := unpack(checker.GetReport(), result.report.Report)
	hasStarted := bytes.HasPrefix(checker.GetReport(), started)
	switch {
	case ok && !hasStarted && result.report.Stale:
		return nil, errStalePlan
	case !hasStarted:
		return nil, fmt.Errorf("the checker %s before it ran a test", howItEnded(checker))
	case !ok || !result.report.isSound(t.plan):
		result.report, result.checkerDied = t.deathReport(reply), true
	}
	return result, nil
}

// runApart gives each statement cells of its own, after one of them has killed the checker.
func (s *Server) runApart(ctx context.Context, t trial) (*attempt, error) {
	whole := &attempt{report: uniformReport(outcome.NotRun, t.plan.Count, "", "")}
	if t.options.GetOutputDigests() {
		whole.report.Digests = strings.Repeat("0", digestDigits*int(t.plan.Count))
	}
	timeoutBudget := newBudget(t.plan, t.options).timeoutBudget
	for index := 0; index < int(t.plan.Count) && timeoutBudget > 0; index++ {
		part, err := s.run(ctx, t, index)
		if err != nil {
			return nil, err
		}
		whole.report.take(part.report, index)
		whole.runs = append(whole.runs, part.runs...)
		if whole.report.outcomes().At(index) == outcome.TimedOut {
			timeoutBudget -= part.runs[0].GetMain().GetWallSeconds()
		}
		if t.options.GetFailFast() && whole.report.outcomes().HasFailure() {
			break
		}
	}
	return whole, nil
}

func (t trial) request(only int) (*sandboxv1.RunRequest, error) {
	p, options := t.plan, t.options
	tests := p.traits.Files
	b := newBudget(p, options)
	code := layOut(t.candidate, tests)
	code.Prelude = p.suite.GetPrelude()
	j := &cellv1.Job{
		Layout: code.Layout, Python: p.Python, Only: int32(only),
		FailFast: options.GetFailFast(), FullDetail: options.GetFullDetail(), Digests: options.GetOutputDigests(),
		Seconds: b.code.GetCpuSeconds(), SecondsEach: b.each, TimeoutBudget: b.timeoutBudget, OutputBytes: b.code.GetOutputKib() << 10,
	}
	if !p.NeedsFiles {
		tests = nil
	}
	// The candidate doesn't know the ref, so it can't draw the tests' random numbers for itself.
	checker := &sandboxv1.Cell{Program: "checker", Seed: options.GetSeed() ^ crc32.ChecksumIEEE([]byte(p.ref))}
	request := &sandboxv1.RunRequest{Main: checker, Environment: t.environment()}
	if t.sameCell() {
		j.Source, checker.Files, checker.Limits = t.candidate.GetCode(), code.beside(tests), b.shared()
	} else {
		input, err := pack(code.Layout, []byte(t.candidate.GetCode()))
		if err != nil {
			return nil, err
		}
		checker.Files, checker.Limits = tests, b.checker()
		request.Peer = &sandboxv1.Cell{Program: "candidate", Input: input, Files: code.files, Limits: b.code, Seed: options.GetSeed()}
	}
	var err error
	checker.Input, err = pack(j, p.code)
	return request, err
}

// environment adds pytest where the tests need it and nobody has named a version.
func (t trial) environment() *sandboxv1.Environment {
	requirements := slices.Concat(t.plan.suite.GetRequirements(), t.options.GetRequirements())
	names := func(project string) bool {
		return slices.ContainsFunc(requirements, func(line string) bool {
			rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), project)
			return ok && (rest == "" || strings.ContainsAny(rest[:1], " <>=!~[;"))
		})
	}
	var preload []string
	if t.plan.NeedsPytest {
		preload = append(preload, "pytest")
		if !names("pytest") {
			requirements = append(requirements, "pytest")
		}
	}
	if len(requirements) == 0 {
		return nil
	}
	return &sandboxv1.Environment{Requirements: requirements, Preload: preload}
}
