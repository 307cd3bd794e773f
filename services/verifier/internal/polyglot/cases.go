package polyglot

import (
	"context"
	"strings"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/jobs"
	"github.com/assay/assay/services/verifier/internal/onecell"
)

// Answer builds a program in a cell that holds no test, runs it on each input, and marks its outputs on
// the sheet. It returns the facts of those runs, summed.
func (r *Runner) Answer(ctx context.Context, t Trial, cases []*verifierv1.StdioCase, secondsEach float64, sheet *onecell.Sheet) (*sandboxv1.RunResponse, error) {
	c, err := codeOf(t)
	if err != nil {
		return nil, err
	}
	limits := limitsOf(t)
	limits.CpuSeconds = secondsEach
	b := newBuild(c, c.language.Program, limits, "")
	whole, run := &report{}, b.command()
	var commands []*sandboxv1.Command
	for _, given := range cases {
		commands = append(commands, &sandboxv1.Command{Arguments: run.GetArguments(), Variables: run.GetVariables(), StackMib: run.GetStackMib(), Stdin: []byte(given.GetStdin())})
	}
	marked := 0
	for err == nil && marked < len(cases) && sheet.Wants(marked) {
		var ran *Ran
		ran, err = r.start(ctx, b, commands[marked:], nil, func(_ int, cell *sandboxv1.CellResult) bool {
			sheet.Mark(marked, answerOf(cell))
			marked++
			cell.Stdout = nil
			whole.note(cell)
			// A ruling needs a slot of the Sandbox's, and this job holds one.
			return sheet.Wants(marked) && !sheet.MustAppeal()
		})
		if err != nil {
			return nil, err
		}
		if whole.isolation = ran.Isolation; ran.failedToBuild() {
			whole.note(&sandboxv1.CellResult{Stderr: []byte(words(ran.Build)), SafetyEvents: ran.Build.GetSafetyEvents()})
			sheet.FailAll(onecell.Finding{Outcome: outcome.Errored, Cause: "LOAD_ERROR", Message: b.failure(ran.Build)})
		}
		err = sheet.Appeal(ctx)
	}
	return &sandboxv1.RunResponse{Peers: []*sandboxv1.CellResult{&whole.usage}, Isolation: whole.isolation}, err
}

func answerOf(cell *sandboxv1.CellResult) onecell.Answer {
	if jobs.Succeeded(cell) {
		return onecell.Answer{Data: append([]byte{}, cell.GetStdout()...)}
	}
	var fault result
	fault.die(cell, "the program "+howItEnded(cell))
	return onecell.Answer{
		Fault: onecell.Finding{Outcome: fault.outcome, Cause: strings.TrimPrefix(fault.cause.String(), "CAUSE_"), Message: fault.message},
		Lost:  max(cell.GetCpuSeconds(), cell.GetWallSeconds()),
	}
}
