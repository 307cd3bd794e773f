// Package programs serves ProgramService: it runs a program once, for a caller who makes the verdict.
package programs

import (
	"cmp"
	"context"
	_ "embed"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

//go:embed launch.py
var launcher []byte

// Server implements ProgramService.
type Server struct {
	verifierv1.UnimplementedProgramServiceServer
	sandbox sandboxv1.SandboxServiceClient
}

// New returns the server.
func New(sandbox sandboxv1.SandboxServiceClient) *Server { return &Server{sandbox: sandbox} }

// RunProgram implements ProgramService.
func (s *Server) RunProgram(ctx context.Context, req *verifierv1.RunProgramRequest) (*verifierv1.RunProgramResponse, error) {
	if language := cmp.Or(req.GetLanguage(), "python"); !strings.EqualFold(language, "python") {
		return nil, status.Errorf(codes.InvalidArgument, "the language %.64q can't be run: Assay runs python", language)
	}
	// launch.py knows these two names.
	files := append(req.GetFiles(), &corev1.File{Path: ".assay-main.py", Content: []byte(req.GetCode())}, &corev1.File{Path: ".assay-stdin", Content: req.GetStdin()})
	request := &sandboxv1.RunRequest{Main: &sandboxv1.Cell{Program: "script", Input: launcher, Files: files, Limits: req.GetLimits(), Collect: req.GetCollect()}}
	if len(req.GetRequirements()) > 0 {
		request.Environment = &sandboxv1.Environment{Requirements: req.GetRequirements()}
	}
	reply, err := s.sandbox.Run(ctx, request)
	return &verifierv1.RunProgramResponse{Result: reply.GetMain()}, err
}
