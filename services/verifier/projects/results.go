package projects

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

const (
	maxMessageBytes = 4200
	maxSeen         = 1000
)

// results gathers what a project's runner reports.
type results struct {
	tests []*corev1.ProjectTest
	byID  map[string]*corev1.ProjectTest
	// running holds the tests that have started and not finished, and latest is the last to start.
	running      map[string]bool
	latest       string
	listed, done int
	// began and ended count runners, since a command may start several.
	began, ended int
	seen         map[string]bool
	canaryPassed bool
}

func newResults() *results {
	return &results{byID: map[string]*corev1.ProjectTest{}, running: map[string]bool{}, seen: map[string]bool{}}
}

// readEvent takes a line from one of Assay's own reporters.
func (r *results) readEvent(line []byte) {
	event := &cellv1.ProjectEvent{}
	if protojson.Unmarshal(line, event) != nil {
		r.see("something else than the runner wrote to the report channel")
		return
	}
	for _, test := range event.GetListed() {
		listed := r.find(test.GetId())
		listed.File, listed.Title = test.GetFile(), test.GetTitle()
		r.listed++
	}
	switch {
	case event.GetBegan():
		r.began++
	case event.GetEnded():
		r.ended++
	case event.GetStarted() != "":
		r.start(event.GetStarted())
	case event.GetFinished() != nil:
		r.finish(event.GetFinished())
	case event.GetSeen() != "":
		r.see(event.GetSeen())
	case event.GetCanaryPassed():
		r.canaryPassed = true
	}
}

func (r *results) find(id string) *corev1.ProjectTest {
	id = strings.ToValidUTF8(id, "\ufffd")
	if r.byID[id] == nil {
		r.byID[id] = &corev1.ProjectTest{Id: id, Outcome: outcome.TestNotRun}
		r.tests = append(r.tests, r.byID[id])
	}
	return r.byID[id]
}

func (r *results) start(id string) {
	r.latest = r.find(id).GetId()
	r.running[r.latest] = true
}

// finish records a test's end. Of several under one id, a failure stands.
func (r *results) finish(ended *corev1.ProjectTest) {
	test := r.find(ended.GetId())
	delete(r.running, test.GetId())
	if test.GetOutcome() == outcome.TestNotRun {
		r.done++
	} else if outcome.TestFails(test.GetOutcome()) {
		return
	}
	if test.Outcome = ended.GetOutcome(); !slices.Contains(outcome.TestOutcomes, test.GetOutcome()) {
		test.Outcome = outcome.TestError
	}
	test.Message = strings.ToValidUTF8(tail(ended.GetMessage()), "\ufffd")
	test.File, test.Seconds = cmp.Or(ended.GetFile(), test.GetFile()), ended.GetSeconds()
}

func tail(message string) string { return message[max(0, len(message)-maxMessageBytes):] }

func (r *results) see(what string) {
	if len(r.seen) < maxSeen {
		r.seen[strings.ToValidUTF8(what[:min(len(what), maxMessageBytes)], "\ufffd")] = true
	}
}

func (r *results) interference() []string { return slices.Sorted(maps.Keys(r.seen)) }

// close ends the tests that were running when their command ended, and says what cut the run short.
func (r *results) close(result *sandboxv1.CellResult, isUsersCommand bool) corev1.ProjectFault {
	kind, last := corev1.ProjectFault_PROJECT_FAULT_STOPPED, &corev1.ProjectTest{Outcome: outcome.TestError, Message: "the runner exited or was killed during this test"}
	switch result.GetEnding() {
	case sandboxv1.Ending_ENDING_WALL_LIMIT, sandboxv1.Ending_ENDING_CPU_LIMIT:
		kind, last.Outcome, last.Message = corev1.ProjectFault_PROJECT_FAULT_DEADLINE, outcome.TestTimedOut, "the time was up during this test"
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		last.Message = "the memory ran out during this test"
	}
	isWhole := r.began > 0 && r.ended >= r.began && len(r.running) == 0
	for id := range r.running {
		last.Id = id
		r.finish(last)
	}
	switch {
	case isWhole && (!isUsersCommand || kind != corev1.ProjectFault_PROJECT_FAULT_DEADLINE):
		return corev1.ProjectFault_PROJECT_FAULT_UNSPECIFIED
	case isUsersCommand && r.began == 0 && jobs.Succeeded(result):
		return corev1.ProjectFault_PROJECT_FAULT_SILENT
	}
	return kind
}
