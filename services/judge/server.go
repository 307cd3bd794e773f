// Package judge is the Judge service: it turns observations into feasibility, rankings, verdicts and
// statistics. It does no I/O, so an audit can recompute any answer from the recorded request.
package judge

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge/internal/metrics"
)

// maxCompared bounds the rules with objectives, whose worst case compares every pair.
const maxCompared = 10_000

// Server implements judgev1.JudgeServiceServer.
type Server struct {
	judgev1.UnimplementedJudgeServiceServer
}

// New returns a Judge. It has no settings and no dependencies.
func New() *Server { return &Server{} }

// Judge implements judgev1.JudgeServiceServer.
func (*Server) Judge(_ context.Context, request *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error) {
	p, err := newPreferences(request.GetSpec())
	if err != nil {
		return nil, invalid(err)
	}
	if n := len(request.GetEntrants()); n == 0 || n > maxCompared && len(p.spec.GetObjectives()) > 0 {
		return nil, invalid(fmt.Errorf("there are %d entrants: give from 1 to %d", n, maxCompared))
	}
	all, err := p.assess(request.GetEntrants(), request.GetTaskId())
	if err != nil {
		return nil, invalid(err)
	}
	return p.rank(all), nil
}

// Compare implements judgev1.JudgeServiceServer.
func (*Server) Compare(_ context.Context, request *judgev1.CompareRequest) (*judgev1.CompareResponse, error) {
	p, err := newPreferences(request.GetSpec())
	if err != nil {
		return nil, invalid(err)
	}
	pair, err := p.assess([]*judgev1.Entrant{request.GetEntrant(), request.GetOther()}, "")
	if err != nil {
		return nil, invalid(err)
	}
	return &judgev1.CompareResponse{Comparison: p.compare(pair[0], pair[1])}, nil
}

// Advance implements judgev1.JudgeServiceServer.
func (*Server) Advance(_ context.Context, request *judgev1.AdvanceRequest) (*judgev1.AdvanceResponse, error) {
	p, err := newPreferences(request.GetSpec())
	if err != nil {
		return nil, invalid(err)
	}
	response, err := advance(p, request)
	return response, invalid(err)
}

// Estimate implements judgev1.JudgeServiceServer.
func (*Server) Estimate(_ context.Context, request *judgev1.EstimateRequest) (*judgev1.EstimateResponse, error) {
	p, err := newPreferences(request.GetSpec())
	if err != nil {
		return nil, invalid(err)
	}
	response, err := p.estimate(request)
	return response, invalid(err)
}

// Flag implements judgev1.JudgeServiceServer.
func (*Server) Flag(_ context.Context, request *judgev1.FlagRequest) (*judgev1.FlagResponse, error) {
	return flagFindings(request.GetRule(), request.GetFindings()), nil
}

// PassAtK implements judgev1.JudgeServiceServer.
func (*Server) PassAtK(_ context.Context, request *judgev1.PassAtKRequest) (*judgev1.PassAtKResponse, error) {
	response, err := metrics.PassAtK(request)
	return response, invalid(err)
}

// Summarize implements judgev1.JudgeServiceServer.
func (*Server) Summarize(_ context.Context, request *judgev1.SummarizeRequest) (*judgev1.SummarizeResponse, error) {
	response, err := metrics.Summarize(request)
	return response, invalid(err)
}

// CompareTrials implements judgev1.JudgeServiceServer.
func (*Server) CompareTrials(_ context.Context, request *judgev1.CompareTrialsRequest) (*judgev1.CompareTrialsResponse, error) {
	summary, err := metrics.CompareTrials(request)
	return &judgev1.CompareTrialsResponse{Summary: summary}, invalid(err)
}

// invalid turns an error, which may be nil, into a status. A pure function fails only on its input.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return status.Error(codes.InvalidArgument, err.Error())
}
