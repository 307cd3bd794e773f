package formats

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language/python"
)

// EvalPlus's limits.
const (
	plusSecondsEach     = 1
	plusReferenceFactor = 4
	// plusSeconds is for the base inputs, and again for the added ones.
	plusSeconds   = 60
	plusMemoryMiB = 4096
)

var (
	//go:embed oracles/close.py
	closeOracle string
	//go:embed oracles/special.py
	specialOracles string
)

func readPlus(from *record) (*Draft, error) {
	if from.has["base_input"] == nil {
		return readHubPlus(from)
	}
	row, has := from.Row, from.has
	r, d, _, err := readPrompt(row)
	if err != nil {
		return nil, err
	}
	if err := need(row, "canonical_solution", r.Solution); err != nil {
		return nil, err
	}
	d.Format, d.Split = "evalplus", cmp.Or(r.Split, mbppSplit(string(r.ID)))
	original, err := plusArguments(string(r.ID), has["base_input"])
	if err != nil {
		return nil, row.Errorf(`"base_input" %v`, err)
	}
	added, err := plusArguments(string(r.ID), has["plus_input"])
	if err != nil {
		return nil, row.Errorf(`"plus_input" %v`, err)
	}
	if len(original) == 0 {
		return nil, noTests(row, `"base_input" holds no inputs`)
	}

	source, rule, reference := closeOracle, "close_within", d.Reference
	if special := specialOracle(string(r.ID), r.EntryPoint); special != "" {
		source, rule = specialOracles, special
	}
	if rule == "matched" {
		// A match object can't be kept as an expected value; whether there was one can.
		reference += fmt.Sprintf("\n\n_search = %[1]s\n%[1]s = lambda *arguments: _search(*arguments) is not None\n", r.EntryPoint)
	}
	oracle := fmt.Sprintf("%s\n\ndef same(arguments, expected, actual):\n    return %s(arguments, expected, actual, %v)\n", source, rule, r.Tolerance)
	add := func(name string, arguments []string, seconds float64) {
		// The calls are literals, so they need none of the prompt's helpers.
		suite := d.add(name, &verifierv1.Suite{Limits: &corev1.Limits{CpuSeconds: seconds, MemoryMib: plusMemoryMiB}})
		suite.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{
			Arguments: arguments, Reference: reference, Oracle: oracle, SecondsEach: plusSecondsEach, ReferenceFactor: plusReferenceFactor,
		}}
	}
	add("hidden", slices.Concat(original, added), 2*plusSeconds)
	add("base", original, plusSeconds)
	return d, nil
}

// readHubPlus reads the plus sets as the hub has them: in the columns of HumanEval or of MBPP, with
// a script under "test" that holds all the inputs and their answers.
func readHubPlus(r *record) (*Draft, error) {
	read := readHumanEval
	if r.has["test_list"] != nil {
		read = readMBPP
	}
	d, err := read(r)
	if err != nil {
		return nil, err
	}
	script := r.text("test")
	if strings.TrimSpace(script) == "" {
		return nil, noTests(r.Row, `the task has no "test"`)
	}
	d.Format = "evalplus"
	hidden := d.Suites[len(d.Suites)-1]
	hidden.Limits, hidden.Requirements = &corev1.Limits{CpuSeconds: 2 * plusSeconds, MemoryMib: plusMemoryMiB}, packagesFor(script)
	hidden.Body = testFile(script, hidden.GetFiles().GetStyle())
	return d, nil
}

// specialOracle names the function of oracles/special.py that EvalPlus's rules give a task, if any.
func specialOracle(id, entryPoint string) string {
	if strings.HasPrefix(id, "HumanEval/") && entryPoint == "find_zero" {
		return "any_root"
	}
	if mbppNumber(id) == 0 {
		return ""
	}
	switch entryPoint {
	case "similar_elements", "find_char_long", "common_in_nested_lists", "extract_singly", "larg_nnum", "intersection_array", "find_dissimilar", "Diff":
		return "any_order"
	case "check_str", "text_match_three", "text_starta_endb":
		return "matched"
	case "are_equivalent":
		return "anything"
	case "sum_div":
		return "or_zero"
	case "surface_Area":
		return "either_height"
	case "digit_distance_nums":
		return "either_alignment"
	}
	return ""
}

// plusArguments turns a JSON list of argument lists into one Python expression for each.
func plusArguments(id string, raw []byte) ([]string, error) {
	// One task of MBPP+ writes "no inputs" as an empty object.
	if raw == nil || string(raw) == "{}" {
		return nil, nil
	}
	inputs, ok := fromJSON(raw)
	if !ok || inputs.Kind != python.List {
		return nil, errors.New("must be a list of argument lists, nested at most 100 deep")
	}
	convert := mbppConversion(mbppNumber(id))
	arguments := make([]string, len(inputs.Items))
	for i, input := range inputs.Items {
		if input.Kind != python.List {
			return nil, fmt.Errorf("must be a list of argument lists, but item %d is %.40s", i+1, input)
		}
		for j := range input.Items {
			convert(j, &input.Items[j])
		}
		arguments[i] = input.String()
	}
	return arguments, nil
}

// fromJSON reads JSON as Python's json module does, bare NaN included.
func fromJSON(raw []byte) (python.Value, bool) {
	value, _, ok := python.Literal(string(raw))
	respell(&value)
	return value, ok
}

// respell rewrites the two escapes that Python source reads otherwise: `\/` and surrogate pairs.
func respell(value *python.Value) {
	for i := range value.Items {
		respell(&value.Items[i])
	}
	if value.Kind != python.String || !strings.Contains(value.Text, `\/`) && !strings.Contains(strings.ToLower(value.Text), `\ud`) {
		return
	}
	// encoding/json turns a lone surrogate into U+FFFD; as written, Python reads it right.
	var text string
	if json.Unmarshal([]byte(value.Text), &text) == nil && !strings.ContainsRune(text, '\ufffd') {
		value.Text = python.Quote(text)
	}
}
