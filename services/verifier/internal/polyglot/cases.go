package polyglot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	_ "embed"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/verifier/internal/compare"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

//go:embed judge.py
var judgeScript []byte

const (
	// leastTimeoutBudget is the total time that a suite may lose to timeouts, unless its tests have more each.
	leastTimeoutBudget = 30
	judgeSeconds       = 120
)

// limitsOf returns the suite's limits, with the request's over them.
func limitsOf(t Trial) *corev1.Limits {
	limits := &corev1.Limits{}
	proto.Merge(limits, t.Suite.GetLimits())
	limits.CpuSeconds = cmp.Or(t.Suite.GetStdio().GetSecondsEach(), limits.GetCpuSeconds(), t.Suite.GetStatements().GetSecondsEach())
	proto.Merge(limits, t.Options.GetLimits())
	return limits
}

// stopper returns a function that takes each result, and says whether the rest should be run.
func stopper(t Trial) func(outcome.Outcome, *sandboxv1.CellResult) bool {
	budget := cmp.Or(t.Options.GetTimeoutPatienceSeconds(), max(leastTimeoutBudget, 3*limitsOf(t).GetCpuSeconds()))
	return func(got outcome.Outcome, cell *sandboxv1.CellResult) bool {
		if got == outcome.TimedOut {
			budget -= max(cell.GetCpuSeconds(), cell.GetWallSeconds())
		}
		return budget > 0 && (!got.IsFailure() || !t.Options.GetFailFast())
	}
}

// runCases builds a program in a cell that holds no test, runs it on each input, and compares its output here.
func (r *Runner) runCases(ctx context.Context, t Trial, c *code) (*report, error) {
	suite, b := t.Suite.GetStdio(), newBuild(c, c.language.Program, limitsOf(t), "")
	whole, run, goOn := &report{}, b.command(), stopper(t)
	var commands []*sandboxv1.Command
	for i, given := range suite.GetCases() {
		name := fmt.Sprint("case ", i+1)
		whole.tests = append(whole.tests, &result{id: name, name: name, outcome: outcome.NotRun, input: given.GetStdin(), expected: given.GetStdout()})
		commands = append(commands, &sandboxv1.Command{Arguments: run.GetArguments(), Variables: run.GetVariables(), StackMib: run.GetStackMib(), Stdin: []byte(given.GetStdin())})
	}
	var toJudge []*result
	ran, err := r.start(ctx, b, commands, nil, func(index int, cell *sandboxv1.CellResult) bool {
		each := whole.tests[index]
		each.outcome, each.actual = outcome.Passed, strings.ToValidUTF8(string(cell.GetStdout()), "\ufffd")
		if t.Options.GetOutputDigests() && jobs.Succeeded(cell) {
			each.digest = compare.OutputDigest(suite, each.actual)
		}
		switch {
		case !jobs.Succeeded(cell):
			each.die(cell, "the program "+howItEnded(cell))
		case suite.GetChecker() != "":
			toJudge = append(toJudge, each)
		case !compare.Output(suite, each.expected, each.actual):
			each.become(outcome.Failed, corev1.Cause_CAUSE_WRONG_ANSWER, "wrong answer")
		}
		if suite.GetChecker() == "" {
			each.actual = clip(each.actual, mostMessageBytes)
		}
		cell.Stdout = nil
		whole.note(cell)
		return goOn(each.outcome, cell)
	})
	if err != nil {
		return nil, err
	}
	if whole.isolation = ran.Isolation; ran.failedToBuild() {
		whole.refuseBuild(whole.tests, b, ran.Build)
	}
	return whole, r.judge(ctx, suite.GetChecker(), toJudge, whole)
}

// judge has the task's checker decide on outputs, in a cell of its own.
func (r *Runner) judge(ctx context.Context, checker string, cases []*result, whole *report) error {
	if len(cases) == 0 {
		return nil
	}
	var rows [][3]string
	for _, each := range cases {
		rows = append(rows, [3]string{each.input, each.expected, each.actual})
	}
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	mebibytes := int32(len(encoded) >> 20)
	reply, err := r.cells.Run(ctx, &sandboxv1.RunRequest{Main: &sandboxv1.Cell{
		Program: "script", Input: judgeScript, Files: []*corev1.File{{Path: "checker.py", Content: []byte(checker)}, {Path: "cases.json", Content: encoded}},
		Limits: &corev1.Limits{CpuSeconds: judgeSeconds, MemoryMib: defaultMemoryMiB + 8*mebibytes, DiskMib: runDiskMiB + mebibytes, OutputKib: 16 << 10},
	}})
	if err != nil {
		return err
	}
	letters := outcome.List(reply.GetMain().GetReport())
	for i, each := range cases {
		switch letters.At(i) {
		case outcome.Passed:
		case outcome.Failed:
			each.become(outcome.Failed, corev1.Cause_CAUSE_WRONG_ANSWER, "wrong answer")
		case outcome.Unverified:
			each.become(outcome.Unverified, corev1.Cause_CAUSE_BROKEN_TASK, "the checker fails on the expected output")
			whole.taskFault = "its checker fails on the expected output"
		default:
			// The output may have brought this about, so it is no fault of the task's.
			each.become(outcome.Unverified, corev1.Cause_CAUSE_BROKEN_TESTS, "the checker's cell "+howItEnded(reply.GetMain()))
		}
	}
	return nil
}
