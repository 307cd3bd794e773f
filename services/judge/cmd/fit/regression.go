package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/assay/assay/services/judge/internal/selection"
)

const (
	// ridge is the penalty on squared weights, against one unit of evidence for each task, run and pool size.
	ridge = 0.03
	// settled is the step below which Newton's method has converged.
	settled  = 0.01
	maxSteps = 400
)

// drawn is a pool as the rule might meet it: some of a task's samples, with some kinds of evidence.
type drawn struct {
	source   string
	fold     int
	features *selection.Features
	correct  []bool
	// asked names the suites that were left in. features.Suites has those of them that the task has.
	asked string
	// weight is what each sample counts for.
	weight float64
}

// draw cuts each task's samples into pools of 1, 3, 10 and all, under every combination of suites,
// so that the weights suit a flow's few candidates as well as a file's many.
func draw(pools []pool) (cases []drawn) {
	for _, p := range pools {
		n := len(p.evidence)
		for _, size := range slices.Compact([]int{min(n, 1), min(n, 3), min(n, 10), n}) {
			for start := 0; size > 0 && start+size <= n; start += size {
				for _, suites := range [][3]bool{
					{true, false, false}, {false, true, false}, {false, false, true},
					{true, true, false}, {true, false, true}, {false, true, true}, {true, true, true},
				} {
					evidence, asked := only(p.evidence[start:start+size], suites)
					cases = append(cases, drawn{
						source: p.source, fold: selection.FoldOf(p.taskID), features: selection.FeaturesOf(evidence),
						correct: p.correct[start : start+size], asked: asked, weight: 1 / float64(n),
					})
				}
			}
		}
	}
	return cases
}

func only(pool []selection.Evidence, suites [3]bool) (kept []selection.Evidence, asked string) {
	kept = make([]selection.Evidence, len(pool))
	for i, e := range pool {
		asked = ""
		if suites[0] {
			kept[i].Examples, asked = e.Examples, asked+"+examples"
		}
		if suites[1] {
			kept[i].Generated, asked = e.Generated, asked+"+generated"
		}
		if suites[2] {
			kept[i].Inputs, asked = e.Inputs, asked+"+inputs"
		}
	}
	return kept, asked[1:]
}

// fitWithout fits a model to the cases of every other fold.
func fitWithout(fold int, cases []drawn) (selection.Model, error) {
	bySuites := map[string][]drawn{}
	for _, c := range cases {
		if c.fold != fold && c.features.Suites == c.asked {
			bySuites[c.asked] = append(bySuites[c.asked], c)
		}
	}
	model := selection.Model{}
	for suites, cases := range bySuites {
		weights, err := regress(cases)
		if err != nil {
			return nil, fmt.Errorf("fit %s: %w", suites, err)
		}
		model[suites] = map[string]float64{}
		for i, name := range cases[0].features.Names {
			model[suites][name] = math.Round(weights[i]*1e3) / 1e3
		}
	}
	return model, nil
}

// regress fits a logistic regression with a ridge penalty, by Newton's method. Better evidence must
// never count against a candidate, so a feature whose weight comes out negative is dropped, the worst first.
func regress(cases []drawn) ([]float64, error) {
	names := cases[0].features.Names
	weights, dropped := make([]float64, len(names)), make([]bool, len(names))
	for range maxSteps {
		step, err := newtonStep(cases, weights, dropped)
		if err != nil {
			return nil, err
		}
		if floats.Sub(weights, step); floats.Norm(step, math.Inf(1)) > settled {
			continue
		}
		worst := -1
		for i, weight := range weights {
			if weight < 0 && !selection.IsOffset(names[i]) && (worst < 0 || weight < weights[worst]) {
				worst = i
			}
		}
		if worst < 0 {
			return weights, nil
		}
		// A fresh start is safe, where a jump from the old optimum can overshoot.
		dropped[worst] = true
		clear(weights)
	}
	return nil, errors.New("the weights do not settle")
}

func newtonStep(cases []drawn, weights []float64, dropped []bool) ([]float64, error) {
	n := len(weights)
	x, gradient, hessian := make([]float64, n), make([]float64, n), make([]float64, n*n)
	for i, weight := range weights {
		gradient[i], hessian[i*n+i] = ridge*weight, ridge
	}
	for _, c := range cases {
		for sample, correct := range c.correct {
			for i, column := range c.features.Columns {
				x[i] = column[sample] * indicator(!dropped[i])
			}
			p := 1 / (1 + math.Exp(-floats.Dot(weights, x)))
			floats.AddScaled(gradient, c.weight*(p-indicator(correct)), x)
			for i, value := range x {
				if value != 0 {
					floats.AddScaled(hessian[i*n:(i+1)*n], c.weight*p*(1-p)*value, x)
				}
			}
		}
	}
	var step mat.VecDense
	err := step.SolveVec(mat.NewDense(n, n, hessian), mat.NewVecDense(n, gradient))
	return step.RawVector().Data, err
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
