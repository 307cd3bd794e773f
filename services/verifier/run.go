package verifier

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// A way is how some of a suite's tests are run. Its zero value is all of them, in two cells.
type way struct {
	// isShared puts the code in the tests' own cell, under the guards.
	isShared bool
	// only lists the statements to run.
	only []int32
	// apart is the run in two cells that came first, if any.
	apart *attempt
}

// An attempt is a report on the tests, and the facts of the cells behind it.
type attempt struct {
	report      report
	checkerDied bool
	runs        []*sandboxv1.RunResponse
	// isGuarded says that the report rests on a cell that the code shared.
	isGuarded bool
}

func (s *Server) run(ctx context.Context, t trial, w way) (*attempt, error) {
	result, err := s.runOnce(ctx, t, w)
	if err == nil && result.checkerDied && t.plan.traits.StandAlone && t.plan.Count > 1 {
		return s.runSingly(ctx, t, w)
	}
	return result, err
}

func (s *Server) runOnce(ctx context.Context, t trial, w way) (*attempt, error) {
	request, err := t.request(w)
	if err != nil {
		return nil, err
	}
	reply, err := s.sandbox.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &attempt{report: report{&cellv1.Report{}}, runs: []*sandboxv1.RunResponse{reply}, isGuarded: w.isShared}
	checker := reply.GetMain()
	_, ok := unpack(checker.GetReport(), result.report.Report)
	hasStarted := bytes.HasPrefix(checker.GetReport(), started)
	switch {
	case ok && !hasStarted && result.report.Stale:
		return nil, errStalePlan
	case !hasStarted:
		return nil, fmt.Errorf("the checker %s before it ran a test", howItEnded(checker))
	case !ok || !result.report.isSound(t.plan):
		result.report, result.checkerDied = w.deathReport(t.plan.Count, checker), true
	case w.isShared:
		// Caveats are Assay's own words, and the code could have written these.
		result.report.Caveats = nil
	}
	return result, nil
}

// runSingly gives each statement cells of its own, after one of them has killed the checker.
func (s *Server) runSingly(ctx context.Context, t trial, w way) (*attempt, error) {
	whole := &attempt{report: uniformReport(outcome.NotRun, t.plan.Count, "", ""), isGuarded: w.isShared}
	if t.options.GetOutputDigests() {
		whole.report.Digests = strings.Repeat("0", digestDigits*int(t.plan.Count))
	}
	timeoutBudget, wanted := newBudget(t.plan, t.options).timeoutBudget, w.only
	for index := int32(0); index < t.plan.Count && timeoutBudget > 0; index++ {
		if len(wanted) > 0 && !slices.Contains(wanted, index) {
			continue
		}
		w.only = []int32{index}
		part, err := s.runOnce(ctx, t, w)
		if err != nil {
			return nil, err
		}
		whole.report.take(part.report, int(index))
		whole.runs = append(whole.runs, part.runs...)
		if whole.report.outcomes().At(int(index)) == outcome.TimedOut {
			timeoutBudget -= part.runs[0].GetMain().GetWallSeconds()
		}
		if t.options.GetFailFast() && whole.report.outcomes().HasFailure() {
			break
		}
	}
	return whole, nil
}

func (t trial) request(w way) (*sandboxv1.RunRequest, error) {
	p, options := t.plan, t.options
	b := newBudget(p, options)
	if w.apart != nil {
		b = b.after(w.apart)
	}
	code := layOut(t.candidate, p.traits.Files)
	code.Prelude = p.suite.GetPrelude()
	tests, replaced := code.withoutCopies(p.traits.Files)
	j := &cellv1.Job{
		Layout: code.Layout, Python: p.Python, Only: w.only, ReplacedModules: replaced,
		FailFast: options.GetFailFast(), FullDetail: options.GetFullDetail(), Digests: options.GetOutputDigests(),
		Seconds: b.code.GetCpuSeconds(), SecondsEach: b.each, TimeoutBudget: b.timeoutBudget, OutputBytes: b.code.GetOutputKib() << 10,
		Ids: p.traits.Count == 0 && (p.needsProcess() || options.GetTaskRef() != ""),
	}
	if !p.NeedsFiles {
		tests = nil
	}
	// The candidate doesn't know the ref, so it can't draw the tests' random numbers for itself.
	checker := &sandboxv1.Cell{Program: "checker", Seed: options.GetSeed() ^ crc32.ChecksumIEEE([]byte(p.ref))}
	request := &sandboxv1.RunRequest{Main: checker, Environment: t.environment()}
	if w.isShared {
		j.Source, checker.Files, checker.Limits = t.candidate.GetCode(), code.beside(tests, t.candidate.GetCode()), b.shared()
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
