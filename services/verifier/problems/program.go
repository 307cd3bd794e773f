package problems

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/internal/polyglot"
	"github.com/assay/assay/services/verifier/problems/artifact"
	"github.com/assay/assay/services/verifier/problems/definition"
)

// keptOutput is how much of the end of each stream is kept.
const keptOutput = 4096

// runProgram runs a candidate in a cell that holds the public data and nothing else of the
// problem. Where the program fails, it returns no artifact and execution has the cause.
func (s *Server) runProgram(ctx context.Context, problem *definition.Definition, request *verifierv1.EvaluateRequest, execution *corev1.Execution) (*verifierv1.Artifact, error) {
	contract := problem.View.GetContract()
	run := s.runPython
	if contract.GetLanguage() != "" {
		run = s.runOther
	}
	result, err := run(ctx, problem, request, execution)
	if err != nil || execution.GetCause() != corev1.Cause_CAUSE_UNSPECIFIED {
		return nil, err
	}
	if len(result.GetFiles()) != 1 {
		return nil, fmt.Errorf("the sandbox said nothing of %s", contract.GetPath())
	}
	file := result.GetFiles()[0]
	// What the contract will refuse unread need not fill the record.
	if len(file.GetContent()) > int(contract.GetMaxBytes()) {
		return &verifierv1.Artifact{Unread: artifact.TooLarge}, nil
	}
	return &verifierv1.Artifact{Content: file.GetContent(), Unread: file.GetRefusal()}, nil
}

func (s *Server) runPython(ctx context.Context, problem *definition.Definition, request *verifierv1.EvaluateRequest, execution *corev1.Execution) (*sandboxv1.CellResult, error) {
	contract := problem.View.GetContract()
	ran, err := s.sandbox.Run(ctx, &sandboxv1.RunRequest{
		Main: &sandboxv1.Cell{
			Program: "produce",
			Input:   []byte(request.GetProgram()),
			Files:   problem.Public,
			Limits:  contract.GetLimits(),
			Seed:    request.GetProgramSeed(),
			Collect: []string{contract.GetPath()},
		},
		Environment: environment(problem),
	})
	if err != nil {
		return nil, err
	}
	describe(execution, ran.GetMain(), ran.GetIsolation(), request.GetProgramSeed())
	execution.Cause, execution.Detail.Message = failure(ran.GetMain(), ran.GetIsolation().GetLimits())
	return ran.GetMain(), nil
}

// runOther builds and runs a program in a workshop.
func (s *Server) runOther(ctx context.Context, problem *definition.Definition, request *verifierv1.EvaluateRequest, execution *corev1.Execution) (*sandboxv1.CellResult, error) {
	contract := problem.View.GetContract()
	ran, err := s.others.RunProgram(ctx, polyglot.Program{
		Language: contract.GetLanguage(), Code: &corev1.Candidate{Code: request.GetProgram()}, Files: problem.Public, Limits: contract.GetLimits(),
	}, &sandboxv1.Command{Collect: []string{contract.GetPath()}})
	if err != nil {
		return nil, err
	}
	if len(ran.Results) == 0 {
		describe(execution, ran.Build, ran.Isolation, 0)
		// Compilers differ in the stream that they write to, and their first error matters most.
		said := slices.Concat(ran.Build.GetStdout(), ran.Build.GetStderr())
		execution.Cause, execution.Detail.Message = corev1.Cause_CAUSE_LOAD_ERROR, "it does not build"
		execution.Detail.Stdout, execution.Detail.Stderr = "", printable(said[:min(len(said), keptOutput)])
		return nil, nil
	}
	describe(execution, ran.Results[0], ran.Isolation, 0)
	execution.Cause, execution.Detail.Message = failure(ran.Results[0], contract.GetLimits())
	return ran.Results[0], nil
}

func environment(problem *definition.Definition) *sandboxv1.Environment {
	return &sandboxv1.Environment{Requirements: problem.View.GetContract().GetRequirements()}
}

// describe notes the raw facts of the candidate's cell.
func describe(execution *corev1.Execution, result *sandboxv1.CellResult, isolation *corev1.Isolation, seed uint32) {
	execution.Isolation, execution.Seed, execution.SafetyEvents = isolation, seed, result.GetSafetyEvents()
	execution.CpuSeconds, execution.WallSeconds, execution.PeakMemoryKib = result.GetCpuSeconds(), result.GetWallSeconds(), result.GetPeakMemoryKib()
	execution.Detail.Stdout, execution.Detail.Stderr = printable(result.GetStdout()), printable(result.GetStderr())
	execution.Detail.Truncated = max(len(result.GetStdout()), len(result.GetStderr())) > keptOutput
}

// failure says why a cell did not end well, if it did not.
func failure(result *sandboxv1.CellResult, limits *corev1.Limits) (corev1.Cause, string) {
	switch result.GetEnding() {
	case sandboxv1.Ending_ENDING_CPU_LIMIT:
		return corev1.Cause_CAUSE_TIMEOUT, fmt.Sprintf("it ran out of time: the limit is %g s of CPU", limits.GetCpuSeconds())
	case sandboxv1.Ending_ENDING_WALL_LIMIT:
		return corev1.Cause_CAUSE_TIMEOUT, "it ran out of time while it waited or slept"
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		return corev1.Cause_CAUSE_MEMORY, fmt.Sprintf("it ran out of memory: the limit is %d MiB", limits.GetMemoryMib())
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		return corev1.Cause_CAUSE_LIMIT, "it printed more than the limit on output"
	case sandboxv1.Ending_ENDING_SIGNALLED:
		return corev1.Cause_CAUSE_DIED, fmt.Sprintf("it was killed by signal %d", result.GetSignal())
	}
	if result.GetExitCode() == 0 {
		return corev1.Cause_CAUSE_UNSPECIFIED, ""
	}
	// A program can forge its report, which only picks the words for a failure that is settled already.
	kind, message, _ := strings.Cut(printable(result.GetReport()), "\n")
	switch kind {
	case "syntax":
		return corev1.Cause_CAUSE_LOAD_ERROR, "it does not compile: " + message
	case "memory":
		return corev1.Cause_CAUSE_MEMORY, fmt.Sprintf("it ran out of memory: the limit is %d MiB", limits.GetMemoryMib())
	case "exception":
		return corev1.Cause_CAUSE_EXCEPTION, "it raised " + message
	}
	return corev1.Cause_CAUSE_DIED, fmt.Sprintf("it exited with status %d", result.GetExitCode())
}

// printable returns the end of output as text that protobuf and every database take.
func printable(output []byte) string {
	end := string(output[max(len(output)-keptOutput, 0):])
	return strings.ReplaceAll(strings.ToValidUTF8(end, "\uFFFD"), "\x00", "\uFFFD")
}
