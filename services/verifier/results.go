package verifier

import (
	"cmp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// A result is one test's part of a report.
type result struct {
	id, digest string
	outcome    outcome.Outcome
	detail     *corev1.TestDetail
	// why has the cause and the message that a report would have, if this test decided it.
	why *cellv1.Report
}

// split takes a report apart. Where it has no ids, the suite's order is fixed, and places stand in.
func (r report) split() []result {
	results := make([]result, len(r.Outcomes))
	for i := range results {
		results[i] = result{id: strconv.Itoa(i), outcome: r.outcomes().At(i)}
		if len(r.Ids) > 0 {
			results[i].id = r.Ids[i]
		}
		if r.Digests != "" {
			results[i].digest = r.Digests[i*digestDigits : (i+1)*digestDigits]
		}
	}
	for _, detail := range r.Tests {
		results[detail.GetIndex()].detail = detail
	}
	if at := decisive(results); at >= 0 {
		results[at].why = r.Report
	}
	return results
}

// decisive returns the place of the first failure, or else of the first test that is unverified, or -1.
func decisive(results []result) int {
	at := -1
	for i, test := range results {
		if test.outcome.IsFailure() {
			return i
		}
		if test.outcome == outcome.Unverified && at < 0 {
			at = i
		}
	}
	return at
}

// become overrules a test's outcome.
func (r result) become(ruling outcome.Outcome, cause, message string) result {
	r.outcome, r.why = ruling, &cellv1.Report{Cause: cause, Message: message}
	was := r.detail
	r.detail = &corev1.TestDetail{
		Id: cmp.Or(was.GetId(), r.id), Name: cmp.Or(was.GetName(), r.id), File: was.GetFile(), Line: was.GetLine(), Input: was.GetInput(),
		Outcome: string(ruling.Times(1)), Message: message,
	}
	if place, err := strconv.Atoi(r.id); was == nil && err == nil {
		r.detail.Id = "test " + strconv.Itoa(place+1)
		r.detail.Name = r.detail.Id
	}
	return r
}

// join makes a report of results. What is said of the whole suite comes from base.
func join(results []result, base *cellv1.Report) report {
	r := &cellv1.Report{Caveats: base.Caveats, Truncated: base.Truncated, MissingModule: base.MissingModule, TaskFault: base.TaskFault}
	var outcomes, digests strings.Builder
	for i, test := range results {
		outcomes.WriteByte(byte(test.outcome))
		if base.Digests != "" {
			digests.WriteString(cmp.Or(test.digest, strings.Repeat("0", digestDigits)))
		}
		r.Ids = append(r.Ids, test.id)
		if test.detail != nil {
			detail := proto.CloneOf(test.detail)
			detail.Index = int32(i)
			r.Tests = append(r.Tests, detail)
		}
	}
	r.Outcomes, r.Digests = outcomes.String(), digests.String()
	if at := decisive(results); at >= 0 {
		why := cmp.Or(results[at].why, results[at].guessWhy())
		r.Cause, r.Builtin, r.Message = why.Cause, why.Builtin, why.Message
		r.UnsendableValue = why.UnsendableValue
	}
	return report{r}
}

// guessWhy is for a test that did not decide the report that it came from.
func (r result) guessWhy() *cellv1.Report {
	causes := map[outcome.Outcome]string{outcome.Failed: "WRONG_ANSWER", outcome.TimedOut: "TIMEOUT", outcome.Unverified: "CANNOT_CROSS"}
	reason, _, _ := strings.Cut(r.detail.GetMessage(), "\n")
	return &cellv1.Report{Cause: causes[r.outcome], Message: cmp.Or(r.detail.GetName(), r.id) + ": " + cmp.Or(reason, r.outcome.String())}
}
