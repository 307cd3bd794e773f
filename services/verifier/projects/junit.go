package projects

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// junitFile is where, in /work, a user's command may leave its report.
const junitFile = "junit.xml"

// readJUnit takes the cases of a JUnit report, however deep its suites are nested. Where Assay's own
// reporter followed the runner, the file would only name the same tests again.
func (r *run) readJUnit(content []byte) {
	if r.results.began > 0 {
		return
	}
	r.results.began++
	r.caveat("the outcomes come from a JUnit file in the cell, with no canary and no guard on the runner")
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		token, err := decoder.Token()
		if start, isStart := token.(xml.StartElement); isStart && start.Name.Local == "testcase" {
			var found junit.Testcase
			if err = decoder.DecodeElement(&found, &start); err == nil {
				r.results.finish(fromJUnit(found))
			}
		}
		if errors.Is(err, io.EOF) {
			r.results.ended++
			return
		} else if err != nil {
			r.caveat("the JUnit file is damaged: %.200s", strings.ToValidUTF8(err.Error(), "\ufffd"))
			return
		}
	}
}

func fromJUnit(found junit.Testcase) *corev1.ProjectTest {
	test := &corev1.ProjectTest{Id: strings.TrimPrefix(found.Classname+"::"+found.Name, "::"), Outcome: outcome.TestPassed}
	if seconds, err := strconv.ParseFloat(found.Time, 64); err == nil && seconds > 0 && seconds < mostCellSeconds {
		test.Seconds = seconds
	}
	switch {
	case found.Failure != nil:
		test.Outcome = outcome.TestFailed
	case found.Error != nil:
		test.Outcome = outcome.TestError
	case found.Skipped != nil:
		test.Outcome = outcome.TestSkipped
	}
	if detail := cmp.Or(found.Failure, found.Error, found.Skipped); detail != nil {
		test.Message = strings.TrimSpace(detail.Message + "\n" + detail.Data)
	}
	return test
}
