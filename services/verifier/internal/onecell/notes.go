package onecell

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// The bounds of assay_cell/runners/results.py, so that a report is the same wherever it was made.
const (
	mostText        = 1000
	mostSummarized  = 200
	failuresShown   = 20
	mostDetailBytes = 1 << 20
)

// notes are all that a report says beside its outcomes.
type notes struct {
	details []*corev1.TestDetail
	// bytes is the size of the details, by whether their tests are clear.
	bytes map[bool]int
	// failure and doubt tell of the first test that failed, and the first that is unverified.
	failure, doubt *reason
	caveats        []string
	taskFault      string
	isCut          bool
	hasUnsendable  bool
}

// A reason is a test's finding, whose message sums up the whole suite.
type reason struct {
	Finding
	index int
}

func (r *reason) isAfter(index int) bool { return r == nil || r.index > index }

// wantsDetail reports whether a test is to be described, and notes that the report is cut short if it should have been.
func (n *notes) wantsDetail(index int, result outcome.Outcome, isFull bool) bool {
	if result.IsClear() && !isFull {
		return false
	}
	isFirst := (result.IsFailure() && n.failure.isAfter(index)) || (result == outcome.Unverified && n.doubt.isAfter(index))
	wants := isFirst || ((isFull || len(n.details) < failuresShown) && n.bytes[result.IsClear()] < mostDetailBytes)
	n.isCut = n.isCut || !wants
	return wants
}

func (n *notes) note(index int, found Finding, detail *corev1.TestDetail) {
	detail.Index, detail.Name, detail.Outcome = int32(index), cmp.Or(detail.GetName(), detail.GetId()), string(found.Outcome.Times(1))
	detail.Message = found.Message
	for _, text := range []*string{&detail.Input, &detail.Expected, &detail.Actual, &detail.Message} {
		*text = clip(*text)
	}
	if n.bytes == nil {
		n.bytes = map[bool]int{}
	}
	n.details = append(n.details, detail)
	n.bytes[found.Outcome.IsClear()] += proto.Size(detail)
	if !found.Outcome.IsClear() {
		found.Message = summary(found, detail)
		n.explain(reason{found, index})
	}
}

func (n *notes) explain(why reason) {
	if why.Outcome.IsFailure() && n.failure.isAfter(why.index) {
		n.failure = &why
	} else if why.Outcome == outcome.Unverified && n.doubt.isAfter(why.index) {
		n.doubt = &why
	}
}

func (n *notes) addCaveats(caveats ...string) {
	for _, caveat := range caveats {
		if !slices.Contains(n.caveats, caveat) {
			n.caveats = append(n.caveats, caveat)
		}
	}
}

// take adds what a checker said of some tests.
func (n *notes) take(report *cellv1.Report, tests []int32) {
	for _, detail := range report.GetTests() {
		if _, isTaken := slices.BinarySearch(tests, detail.GetIndex()); isTaken {
			n.details = append(n.details, detail)
		}
	}
	outcomes := outcome.List(report.GetOutcomes())
	for _, index := range tests {
		if result := outcomes.At(int(index)); result.IsFailure() == outcomes.HasFailure() {
			n.explain(reason{Finding{result, report.GetCause(), report.GetMessage(), report.GetBuiltin()}, int(index)})
		}
	}
	n.addCaveats(report.GetCaveats()...)
	n.taskFault = cmp.Or(n.taskFault, report.GetTaskFault())
	n.isCut, n.hasUnsendable = n.isCut || report.GetTruncated(), n.hasUnsendable || report.GetUnsendableValue()
}

// report leaves out the tests from end on.
func (n *notes) report(end int) *cellv1.Report {
	report := &cellv1.Report{Caveats: n.caveats, TaskFault: n.taskFault, Truncated: n.isCut, UnsendableValue: n.hasUnsendable}
	report.Tests = slices.DeleteFunc(slices.Clone(n.details), func(detail *corev1.TestDetail) bool { return int(detail.GetIndex()) >= end })
	slices.SortFunc(report.Tests, func(a, b *corev1.TestDetail) int { return cmp.Compare(a.GetIndex(), b.GetIndex()) })
	if why := cmp.Or(n.failure, n.doubt); why != nil {
		report.Cause, report.Builtin, report.Message = why.Cause, why.Builtin, why.Message
	}
	return report
}

func summary(found Finding, detail *corev1.TestDetail) string {
	if found.Cause == "LOAD_ERROR" {
		return oneLine(found.Message)
	}
	why, _, _ := strings.Cut(strings.TrimSpace(detail.GetMessage()), "\n")
	if found.Outcome == outcome.Failed && detail.GetExpected() != "" && detail.GetActual() != "" {
		why = "expected " + head(detail.GetExpected(), mostSummarized) + ", got " + head(detail.GetActual(), mostSummarized)
	}
	return oneLine(head(cmp.Or(detail.GetInput(), detail.GetName()), mostSummarized) + ": " + cmp.Or(why, "failed"))
}

func oneLine(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return clip(strings.Join(lines, " "))
}

// clip also makes a text fit for a protobuf string.
func clip(text string) string {
	if len(head(text, mostText)) < len(text) {
		text = head(text, mostText-3) + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// head returns a text's first characters.
func head(text string, count int) string {
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}
