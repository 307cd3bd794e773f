// Package runcode serves SandboxFusion's route. It runs code and makes no verdict, so it records no run.
package runcode

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

const (
	// defaultSeconds is SandboxFusion's.
	defaultSeconds = 10
	outputKiB      = 16 << 10
	sigkill        = 9
)

// Server implements RunCodeService.
type Server struct {
	orchestratorv1.UnimplementedRunCodeServiceServer
	programs verifierv1.ProgramServiceClient
}

// New returns the server.
func New(programs verifierv1.ProgramServiceClient) *Server { return &Server{programs: programs} }

// RunCode implements RunCodeService.
func (s *Server) RunCode(ctx context.Context, req *orchestratorv1.RunCodeRequest) (*orchestratorv1.RunCodeResponse, error) {
	seconds := cmp.Or(req.GetRunTimeout(), defaultSeconds)
	request := &verifierv1.RunProgramRequest{
		Language: req.GetLanguage(), Code: req.GetCode(), Stdin: []byte(req.GetStdin()), Requirements: req.GetRequirements(),
		BuildSeconds: cmp.Or(req.GetCompileTimeout(), defaultSeconds),
		Limits:       &corev1.Limits{CpuSeconds: seconds, WallSeconds: seconds, MemoryMib: max(req.GetMemoryLimitMb(), 0), OutputKib: outputKiB},
	}
	for _, name := range slices.Sorted(maps.Keys(req.GetFiles())) {
		request.Files = append(request.Files, &corev1.File{Path: path.Clean(name), Content: req.GetFiles()[name]})
	}
	spelled := map[string]string{}
	for _, name := range req.GetFetchFiles() {
		spelled[path.Clean(name)] = name
	}
	request.Collect = slices.Sorted(maps.Keys(spelled))
	reply, err := s.programs.RunProgram(ctx, request)
	if err != nil {
		return nil, err
	}
	response := describe(cmp.Or(reply.GetResult(), reply.GetBuild()))
	if reply.GetBuild() != nil {
		response.CompileResult = describe(reply.GetBuild()).GetRunResult()
	}
	if reply.GetResult() == nil {
		response.RunResult = nil
	}
	for _, file := range reply.GetResult().GetFiles() {
		if file.GetRefusal() == "" {
			response.Files[cmp.Or(spelled[file.GetPath()], file.GetPath())] = file.GetContent()
		}
	}
	return response, nil
}

func describe(cell *sandboxv1.CellResult) *orchestratorv1.RunCodeResponse {
	result := &orchestratorv1.CommandResult{
		Status: "Finished", ExecutionTime: cell.GetWallSeconds(), ReturnCode: wrapperspb.Int32(-cmp.Or(cell.GetSignal(), sigkill)),
		Stdout: strings.ToValidUTF8(string(cell.GetStdout()), "\ufffd"), Stderr: strings.ToValidUTF8(string(cell.GetStderr()), "\ufffd"),
	}
	response := &orchestratorv1.RunCodeResponse{Status: "Failed", RunResult: result, Files: map[string][]byte{}}
	switch cell.GetEnding() {
	case sandboxv1.Ending_ENDING_EXITED:
		if result.ReturnCode.Value = cell.GetExitCode(); cell.GetExitCode() == 0 {
			response.Status = "Success"
		}
	case sandboxv1.Ending_ENDING_CPU_LIMIT, sandboxv1.Ending_ENDING_WALL_LIMIT:
		result.Status, result.ReturnCode = "TimeLimitExceeded", nil
	case sandboxv1.Ending_ENDING_MEMORY_LIMIT:
		response.Message = "the program ran out of memory"
	case sandboxv1.Ending_ENDING_OUTPUT_LIMIT:
		response.Message = "the program printed more than the limit of 16 MiB"
	}
	return response
}
