package onecell

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/compare"
)

// mostAppealBytes is how much may wait for a ruling.
const mostAppealBytes = 32 << 20

// Options say how a suite is marked.
type Options struct {
	// Job is as a checker would be given it.
	Job *cellv1.Job
	// Splits says that two cells may take over single tests. Otherwise they must run the whole suite again.
	Splits bool
	// Rule has the suite's own Python rule on some tests, given what they hold.
	Rule func(ctx context.Context, tests []int32, texts [][]byte) (*cellv1.Report, error)
}

// A Sheet holds one candidate's results on one suite, which may come in any order.
type Sheet struct {
	Tests
	Options
	// outcomes has zero for a test that has had no answer.
	outcomes []outcome.Outcome
	digests  []byte
	// end is the number of tests that count. A failure or timeouts may bring it forward.
	end     int
	lost    map[int]float64
	defined []string
	appeals appeals
	// hasAppealed says that there has been a ruling.
	hasAppealed bool
	notes
}

type appeals struct {
	tests []int32
	texts [][]byte
	size  int
}

// NewSheet returns a sheet with no results.
func NewSheet(tests Tests, options Options) *Sheet {
	s := &Sheet{Tests: tests, Options: options, outcomes: make([]outcome.Outcome, tests.count()), end: tests.count()}
	if options.Job.GetDigests() {
		s.digests = make([]byte, compare.DigestBytes*s.end)
	}
	return s
}

// Wants reports whether a test has still to be run.
func (s *Sheet) Wants(index int) bool { return index < s.end && s.outcomes[index] == 0 }

// Mark judges the answer to a test.
func (s *Sheet) Mark(index int, answer Answer) {
	if !s.Wants(index) {
		return
	}
	found := answer.Fault
	if found.Outcome == 0 {
		found = s.judge(index, answer.Data, s.defined)
	}
	if s.digests != nil && answer.Data != nil {
		if copy(s.digests[index*compare.DigestBytes:], s.digest(answer.Data)) == 0 {
			found = Finding{Outcome: open}
		}
	}
	switch {
	case found.Outcome == appealed:
		s.appeals.tests = append(s.appeals.tests, int32(index))
		for _, text := range s.appeal(index, answer.Data) {
			s.appeals.texts, s.appeals.size = append(s.appeals.texts, text), s.appeals.size+len(text)
		}
	case found.Outcome == open:
	case s.wantsDetail(index, found.Outcome, s.Job.GetFullDetail()):
		if detail := s.describe(index, answer.Data); detail != nil {
			s.note(index, found, detail)
		} else {
			found = Finding{Outcome: open}
		}
	}
	if found.Outcome == outcome.Skipped {
		s.addCaveats(found.Message)
	}
	s.set(index, found.Outcome)
	if table, _ := s.Tests.(calls); table.GetIsScript() && answer.EndedCell {
		s.end = min(s.end, index+1)
	}
	if found.Outcome == outcome.TimedOut {
		s.lose(index, answer.Lost)
	}
}

func (s *Sheet) set(index int, result outcome.Outcome) {
	s.outcomes[index] = result
	if (result.IsFailure() && s.Job.GetFailFast()) || (result == open && !s.Splits) {
		s.end = min(s.end, index+1)
	}
}

// lose ends the suite at the test by which timeouts have spent its budget.
func (s *Sheet) lose(index int, seconds float64) {
	if s.lost == nil {
		s.lost = map[int]float64{}
	}
	s.lost[index] = seconds
	total := 0.0
	for _, at := range slices.Sorted(maps.Keys(s.lost)) {
		if total += s.lost[at]; total >= s.Job.GetTimeoutBudget() {
			s.end = min(s.end, at+1)
			return
		}
	}
}

// FailAll gives every test the fault of code that did not load.
func (s *Sheet) FailAll(fault Finding) {
	if _, isCalls := s.Tests.(calls); !isCalls || fault.Outcome == open {
		for index := range s.outcomes {
			s.Mark(index, Answer{Fault: fault})
		}
		return
	}
	place := s.describe(0, nil)
	s.note(0, fault, &corev1.TestDetail{Id: place.GetId(), File: place.GetFile(), Line: place.GetLine(), Name: "loading the code"})
	s.outcomes = slices.Repeat([]outcome.Outcome{fault.Outcome}, len(s.outcomes))
}

// MustAppeal reports whether so much waits for a ruling that no more should be run before it.
func (s *Sheet) MustAppeal() bool { return s.appeals.size > mostAppealBytes }

// Appeal gets a ruling on the answers that wait for one.
func (s *Sheet) Appeal(ctx context.Context) error {
	waiting := s.appeals
	if len(waiting.tests) == 0 {
		return nil
	}
	s.appeals, s.hasAppealed = appeals{}, true
	report, err := s.Rule(ctx, waiting.tests, waiting.texts)
	if err == nil {
		s.Take(report, waiting.tests)
	}
	return err
}

// Open lists the tests that only two cells can decide.
func (s *Sheet) Open() (tests []int32) {
	for index, result := range s.outcomes[:s.end] {
		if result == open {
			tests = append(tests, int32(index))
		}
	}
	return tests
}

// Take copies some tests' results from a sound report of a checker's.
func (s *Sheet) Take(report *cellv1.Report, tests []int32) {
	outcomes := outcome.List(report.GetOutcomes())
	digests, _ := hex.DecodeString(report.GetDigests())
	for _, index := range tests {
		s.set(int(index), outcomes.At(int(index)))
		if from := int(index) * compare.DigestBytes; s.digests != nil && from < len(digests) {
			copy(s.digests[from:], digests[from:from+compare.DigestBytes])
		}
	}
	s.take(report, tests)
}

// Report returns the results as a checker would.
func (s *Sheet) Report() *cellv1.Report {
	report := s.report(s.end)
	var outcomes strings.Builder
	for index, result := range s.outcomes {
		if index >= s.end || result == 0 {
			result = outcome.NotRun
		}
		outcomes.WriteByte(byte(result))
	}
	if table, _ := s.Tests.(calls); s.Job.GetIds() {
		for _, row := range table.GetRows() {
			report.Ids = append(report.Ids, row.Id)
		}
	}
	if s.digests != nil {
		clear(s.digests[s.end*compare.DigestBytes:])
	}
	report.Outcomes, report.Digests = outcomes.String(), hex.EncodeToString(s.digests)
	return report
}
