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
	// ranSingly says that some statement ended the tests' own cell, where the code had no part.
	ranSingly bool
	runs      []*sandboxv1.RunResponse
	// wasData, if set, tells the tests that were decided as data, and so would end the same way in any process.
	wasData func(index int32) bool
	// isGuarded says that the report rests on a cell that the code shared.
	isGuarded bool
}

func (s *Server) run(ctx context.Context, t trial, w way) (*attempt, error) {
	var err error
	if t.plan, err = s.compiled(ctx, t.plan); err != nil {
		return nil, err
	}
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
	return s.runChecker(ctx, t, w, request)
}

// runChecker runs cells of which the main one reports on the tests.
func (s *Server) runChecker(ctx context.Context, t trial, w way, request *sandboxv1.RunRequest) (*attempt, error) {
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
	whole := &attempt{report: uniformReport(outcome.NotRun, t.plan.Count, "", ""), isGuarded: w.isShared, ranSingly: true}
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
	code, j := t.layOut(), t.job(b)
	tests, replaced := code.withoutCopies(p.traits.Files)
	j.Layout, j.Only, j.ReplacedModules = code.Layout, w.only, replaced
	if !p.NeedsFiles {
		tests = nil
	}
	checker := &sandboxv1.Cell{Program: "checker", Seed: t.checkerSeed()}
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

func (t trial) layOut() layout {
	code := layOut(t.candidate, t.plan.traits.Files)
	code.Prelude = t.plan.suite.GetPrelude()
	return code
}

// job says how the tests are to be marked, wherever that is done.
func (t trial) job(b budget) *cellv1.Job {
	p, options := t.plan, t.options
	return &cellv1.Job{
		Python: p.Python, FailFast: options.GetFailFast(), FullDetail: options.GetFullDetail(), Digests: options.GetOutputDigests(),
		Seconds: b.code.GetCpuSeconds(), TimeoutBudget: b.timeoutBudget,
		Ids: p.traits.Count == 0 && (p.needsProcess() || options.GetTaskRef() != ""),
	}
}

// checkerSeed rests on the suite's ref. The candidate doesn't know that, so it can't draw the tests' random numbers for itself.
func (t trial) checkerSeed() uint32 {
	return t.options.GetSeed() ^ crc32.ChecksumIEEE([]byte(t.plan.ref))
}
