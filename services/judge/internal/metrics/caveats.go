package metrics

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/rules"
)

// maxNamedTasks is how many broken tasks get a notice of their own. Every trial names its task's fault.
const maxNamedTasks = 20

// screen takes out the trials of broken tasks, and says what a reader must know about the figures of the rest.
func screen(trials []trial) (sound []trial, notices []string) {
	faults := map[string]string{}
	for _, t := range trials {
		if fault := t.GetTaskFault(); fault != "" {
			faults[t.GetTaskId()] = max(faults[t.GetTaskId()], fault)
		}
	}
	var lost, passed, guarded int
	for _, t := range trials {
		if faults[t.GetTaskId()] != "" {
			continue
		}
		sound = append(sound, t)
		switch {
		case !scored(t):
			lost++
		case succeeded(t):
			passed++
			guarded += int(count(isGuarded(t)))
		}
	}
	if lost > 0 {
		notices = append(notices, fmt.Sprintf("Incomplete: %d of %d trials were lost to system failures and are left out, so every figure may differ from the whole experiment's.", lost, len(sound)))
	}
	broken := slices.SortedFunc(maps.Keys(faults), compareNames)
	for _, id := range broken[:min(len(broken), maxNamedTasks)] {
		notices = append(notices, fmt.Sprintf("The task %s is left out of every figure: %s.", id, strings.TrimSuffix(faults[id], ".")))
	}
	if more := len(broken) - maxNamedTasks; more > 0 {
		notices = append(notices, fmt.Sprintf("%d more broken tasks are left out.", more))
	}
	if guarded > 0 {
		notices = append(notices, fmt.Sprintf("%d of %d passes are guarded: the code shared a process with its tests, so code written against the guards could have forged them.", guarded, passed))
	}
	return sound, notices
}

// label adds the caveats that must travel with a figure wherever it is shown, and takes the value from a cost that is not known.
func (e estimator) label(metrics []*judgev1.Metric, t table) {
	unsealed, unpriced := t.any(trial.GetUnsealed), t.any(trial.GetCostUnknown)
	guessed := t.any(func(t trial) bool { return t.GetSpend().GetUsage().GetTokensEstimated() })
	incomplete := e.rules >= rules.Second && t.any(func(t trial) bool { return !scored(t) })
	for _, metric := range metrics {
		isTokens, isCost := strings.HasPrefix(metric.GetName(), "token"), strings.HasPrefix(metric.GetName(), "cost")
		if isCost && unpriced {
			metric.Value, metric.Interval, metric.Numerator, metric.Denominator = nil, nil, 0, 0
			metric.Note = "unknown: the price file lacks a model"
		}
		if metric.Value == nil {
			continue
		}
		add := func(applies bool, note string) {
			if applies {
				metric.Note = strings.TrimPrefix(metric.GetNote()+"; "+note, "; ")
			}
		}
		metric.Estimated = e.rules >= rules.Second && guessed && (isTokens || isCost)
		isPoint := metric.GetInterval() != nil && metric.GetInterval().GetLow() == metric.GetInterval().GetHigh()
		add(e.rules >= rules.Second && isPoint && (metric.GetName() == taskSuccess || metric.GetName() == successDifference),
			"every task gives the same, so resampling finds no spread and the interval is too narrow")
		add(incomplete, "incomplete: trials lost to system failures are left out")
		add(unsealed, "unsealed: repair knew that the hidden tests had failed")
		add(guessed && isTokens || metric.GetEstimated(), "some token counts are estimated from text")
		add(isCost, "an estimate from the price file")
	}
}
