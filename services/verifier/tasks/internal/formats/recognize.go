package formats

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/services/internal/language"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type rowFormat struct {
	name string
	// marker is the field that holds a row's tests.
	marker string
	read   func(*record) (*Draft, error)
	// only tells the format from a later one that has the same marker.
	only func(*record) bool
}

// rowFormats lists the formats of rows. A row is in the first whose marker it has.
var rowFormats = []rowFormat{
	{"assay", "hidden_tests", readOwn, nil},
	{"multipl-e", "stop_tokens", readMultiPLE, nil},
	{"humanevalpack", "test", readPack, func(r *record) bool {
		return r.has["prompt"] != nil && r.namedLanguage() != "" && r.language.Name != language.Python
	}},
	{"verl", "reward_model", readVerl, nil},
	{"bigcodebench", "complete_prompt", readBigCodeBench, nil},
	{"evalplus", "base_input", readPlus, nil},
	{"evalplus", "test", readPlus, func(r *record) bool {
		return r.has["test_list"] != nil || r.has["entry_point"] != nil && bytes.Contains(r.has["test"], []byte("def assertion(out, exp, atol)"))
	}},
	{"mbpp", "test_list", readMBPP, nil},
	{"livecodebench", "public_test_cases", readLiveCodeBench, nil},
	{"livecodebench", "private_test_cases", readLiveCodeBench, nil},
	{"leetcode", "test", readLeetCode, func(r *record) bool { return strings.HasPrefix(r.has.text("entry_point"), solutionPrefix) }},
	{"taco", "input_output", readTACO, func(r *record) bool {
		return r.has["skill_types"] != nil || r.has["raw_tags"] != nil || r.has.id("task_id", "problem_id", "id") == ""
	}},
	{"apps", "input_output", readAPPS, nil},
	{"open-r1", "official_tests", readOpenR1, nil},
	{"open-r1", "verification_info", readOpenR1, nil},
	{"codecontests", "public_tests", readCodeContests, nil},
	{"codecontests", "private_tests", readCodeContests, nil},
	{"kodcode", "test_code", readKodCode, nil},
	{"kodcode", "test", readKodCode, func(r *record) bool {
		return r.has["entry_point"] == nil && (r.has["question"] != nil || r.options.testsOnly)
	}},
	{"humaneval", "test", readHumanEval, nil},
	{"verl", "ground_truth", readVerl, nil},
}

// unreadFormats are data sets that Assay can't judge, by a field that tells them. Some would pass for another format.
var unreadFormats = []struct{ title, marker string }{
	{"SWE-bench", "FAIL_TO_PASS"}, {"DS-1000", "code_context"}, {"ClassEval", "methods_info"},
}

// Names lists the formats that rows may be in.
func Names() (names []string) {
	for _, format := range rowFormats {
		names = append(names, format.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckName refuses a format that there is not. Empty is none.
func CheckName(name string) error {
	if name == "" || slices.Contains(Names(), name) {
		return nil
	}
	return status.Errorf(codes.InvalidArgument, "there is no format %.64q: the formats are %s", name, strings.Join(Names(), ", "))
}

func (r *record) format() (rowFormat, error) {
	has, asked := r.has, r.options.Format
	if err := r.findLanguage(); err != nil {
		return rowFormat{}, err
	}
	if asked == "" && has["hidden_tests"] == nil {
		for _, format := range unreadFormats {
			if has[format.marker] != nil {
				return rowFormat{}, r.Errorf("the row is in the format of %s, which Assay does not read", format.title)
			}
		}
	}
	var markers []string
	for _, format := range rowFormats {
		if asked != "" && asked != format.name {
			continue
		}
		if has[format.marker] != nil && (asked != "" || format.only == nil || format.only(r)) {
			if (format.name == "humaneval" || format.name == "evalplus") && has["prompt"] == nil && has["entry_point"] != nil {
				return format, r.Errorf(`the task has no "prompt"`)
			}
			return format, nil
		}
		if marker := strconv.Quote(format.marker); !slices.Contains(markers, marker) {
			markers = append(markers, marker)
		}
	}
	switch {
	case asked != "":
		return rowFormat{}, noTests(r.Row, "the task has no tests in the format %s, which has them under %s", asked, strings.Join(markers, " or "))
	case has["completion"] != nil || has["code_list"] != nil || has["solution"] != nil && has["prompt"] == nil && has["question"] == nil:
		return rowFormat{}, r.Errorf("this row is a sample, not a task: a data set holds the tests")
	}
	return rowFormat{}, noTests(r.Row, "the task has no tests, or is in an unknown format: it has %s, and needs one of %s", r.fieldNames(), strings.Join(markers, ", "))
}

func (r *record) fieldNames() string {
	const most = 12
	var names []string
	for _, field := range r.Fields() {
		if names = append(names, fmt.Sprintf("%.40q", field.Name)); len(names) == most {
			break
		}
	}
	if names == nil {
		return "no fields"
	}
	return strings.Join(names, ", ")
}
