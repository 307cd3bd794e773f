package assemble

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

func isInput(file *corev1.File) bool  { return hasExtension(file, ".in") }
func isOutput(file *corev1.File) bool { return hasExtension(file, ".out", ".ans") }
func isTable(file *corev1.File) bool  { return hasExtension(file, ".json", ".jsonl", ".ndjson") }

// holdsPairs tells stdin/stdout pairs from the data of tests in a language, whose name has been checked.
func holdsPairs(files []*corev1.File, name string) bool {
	described, _ := language.Named(name)
	return !slices.ContainsFunc(files, func(f *corev1.File) bool { return hasExtension(f, described.Endings...) }) &&
		slices.ContainsFunc(files, func(f *corev1.File) bool { return isInput(f) || isOutput(f) || isTable(f) })
}

func readPairs(files []*corev1.File) ([]*verifierv1.StdioCase, error) {
	if slices.ContainsFunc(files, isInput) || slices.ContainsFunc(files, isOutput) {
		return pairedFiles(files)
	}
	var cases []*verifierv1.StdioCase
	for _, file := range slices.DeleteFunc(slices.Clone(files), func(f *corev1.File) bool { return !isTable(f) }) {
		rows, err := userfile.Rows(file.GetPath(), file.GetContent())
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			more, err := pairsInRow(row)
			if err != nil {
				return nil, err
			}
			cases = append(cases, more...)
		}
	}
	return cases, nil
}

// pairedFiles matches each NAME.in with its NAME.out or NAME.ans, with 2 before 10.
func pairedFiles(files []*corev1.File) ([]*verifierv1.StdioCase, error) {
	stem := func(file *corev1.File) string {
		name := strings.TrimSuffix(file.GetPath(), ".gz")
		return strings.TrimSuffix(name, path.Ext(name))
	}
	inputs := slices.DeleteFunc(slices.Clone(files), func(f *corev1.File) bool { return !isInput(f) })
	slices.SortFunc(inputs, func(a, b *corev1.File) int {
		const digits = "0123456789"
		x, y := stem(a), stem(b)
		return cmp.Or(cmp.Compare(strings.TrimRight(x, digits), strings.TrimRight(y, digits)), len(x)-len(y), cmp.Compare(x, y))
	})
	outputs := map[string]*corev1.File{}
	for _, file := range files {
		// Beside an .ans file, an .out file is what some program printed.
		if isOutput(file) && (outputs[stem(file)] == nil || hasExtension(file, ".ans")) {
			outputs[stem(file)] = file
		}
	}
	cases := make([]*verifierv1.StdioCase, len(inputs))
	for i, input := range inputs {
		output := outputs[stem(input)]
		if output == nil {
			return nil, userfile.Errorf(input.GetPath(), 0, "has no .out or .ans file beside it")
		}
		delete(outputs, stem(input))
		stdin, inputErr := userfile.Text(input.GetPath(), input.GetContent())
		stdout, outputErr := userfile.Text(output.GetPath(), output.GetContent())
		if err := cmp.Or(inputErr, outputErr); err != nil {
			return nil, err
		}
		cases[i] = &verifierv1.StdioCase{Stdin: stdin, Stdout: stdout}
	}
	if i := slices.IndexFunc(files, func(f *corev1.File) bool { return outputs[stem(f)] == f }); i >= 0 {
		return nil, userfile.Errorf(files[i].GetPath(), 0, "has no .in file beside it")
	}
	return cases, nil
}

// pairsInRow reads one pair, or the two lists in which APPS keeps them.
func pairsInRow(row userfile.Row) ([]*verifierv1.StdioCase, error) {
	var fields struct {
		Input   *string  `json:"input"`
		Stdin   *string  `json:"stdin"`
		Output  *string  `json:"output"`
		Stdout  *string  `json:"stdout"`
		Inputs  []string `json:"inputs"`
		Outputs []string `json:"outputs"`
	}
	if err := row.Decode(&fields); err != nil {
		return nil, err
	}
	if stdin, stdout := cmp.Or(fields.Input, fields.Stdin), cmp.Or(fields.Output, fields.Stdout); stdin != nil && stdout != nil {
		return []*verifierv1.StdioCase{{Stdin: *stdin, Stdout: *stdout}}, nil
	}
	if fields.Inputs == nil {
		return nil, row.Errorf(`a stdin/stdout pair needs "input" and "output", or the lists "inputs" and "outputs"`)
	}
	if len(fields.Inputs) != len(fields.Outputs) {
		return nil, row.Errorf("there are %d inputs but %d outputs", len(fields.Inputs), len(fields.Outputs))
	}
	cases := make([]*verifierv1.StdioCase, len(fields.Inputs))
	for i := range cases {
		cases[i] = &verifierv1.StdioCase{Stdin: fields.Inputs[i], Stdout: fields.Outputs[i]}
	}
	return cases, nil
}
