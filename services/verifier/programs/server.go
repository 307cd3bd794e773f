// Package programs serves ProgramService: it runs a program once, for a caller who makes the verdict.
package programs

import (
	"context"
	_ "embed"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

//go:embed launch.py
var launcher []byte

// Server implements ProgramService.
type Server struct {
	verifierv1.UnimplementedProgramServiceServer
	sandbox sandboxv1.SandboxServiceClient
	others  *polyglot.Runner
}

// New returns the server.
func New(sandbox sandboxv1.SandboxServiceClient, workshops sandboxv1.JobServiceClient) *Server {
	return &Server{sandbox: sandbox, others: polyglot.New(workshops)}
}

// RunProgram implements ProgramService.
func (s *Server) RunProgram(ctx context.Context, req *verifierv1.RunProgramRequest) (*verifierv1.RunProgramResponse, error) {
	described, err := language.Named(req.GetLanguage())
	if err != nil {
		return nil, err
	}
	if described.Name != language.Python {
		return s.runOther(ctx, req)
	}
	// launch.py knows these two names.
	files := append(req.GetFiles(), &corev1.File{Path: ".assay-main.py", Content: []byte(req.GetCode())}, &corev1.File{Path: ".assay-stdin", Content: req.GetStdin()})
	request := &sandboxv1.RunRequest{Main: &sandboxv1.Cell{Program: "script", Input: launcher, Files: files, Limits: req.GetLimits(), Collect: req.GetCollect()}}
	if len(req.GetRequirements()) > 0 {
		request.Environment = &sandboxv1.Environment{Requirements: req.GetRequirements()}
	}
	reply, err := s.sandbox.Run(ctx, request)
	return &verifierv1.RunProgramResponse{Result: reply.GetMain(), Isolation: reply.GetIsolation()}, err
}

func (s *Server) runOther(ctx context.Context, req *verifierv1.RunProgramRequest) (*verifierv1.RunProgramResponse, error) {
	ran, err := s.others.RunProgram(ctx, polyglot.Program{
		Language: req.GetLanguage(), Code: &corev1.Candidate{Code: req.GetCode()}, Requirements: req.GetRequirements(),
		Files: req.GetFiles(), Limits: req.GetLimits(), BuildSeconds: req.GetBuildSeconds(),
	}, &sandboxv1.Command{Stdin: req.GetStdin(), Collect: req.GetCollect()})
	if err != nil {
		return nil, err
	}
	return &verifierv1.RunProgramResponse{Build: ran.Build, Result: append(ran.Results, nil)[0], Isolation: ran.Isolation}, nil
}
