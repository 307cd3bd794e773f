package orchestrator

import (
	"context"
	"sync"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/version"
)

// Status implements StatusService. It needs no Orchestrator, so it answers when one can't be built.
type Status struct {
	orchestratorv1.UnimplementedStatusServiceServer
	Clients Clients
}

// GetStatus implements StatusService.
func (s *Status) GetStatus(ctx context.Context, request *orchestratorv1.GetStatusRequest) (*orchestratorv1.GetStatusResponse, error) {
	response := &orchestratorv1.GetStatusResponse{Version: version.String()}
	var asking sync.WaitGroup
	asking.Go(func() {
		models, err := s.Clients.Generator.Describe(ctx, &generatorv1.DescribeRequest{Probe: request.GetProbe()})
		response.Models, response.ModelsProblem = models, rpc.Message(err)
	})
	asking.Go(func() {
		verifier, err := s.Clients.Verifier.Describe(ctx, &verifierv1.DescribeRequest{Languages: request.GetLanguages(), SelfTest: request.GetSelfTest()})
		response.Languages = verifier.GetLanguages()
		response.Sandbox, response.SandboxProblem = verifier.GetSandbox(), rpc.Message(err)
	})
	asking.Go(func() {
		database, err := s.Clients.Evidence.Describe(ctx, &evidencev1.DescribeRequest{})
		response.Database, response.DatabaseProblem = database, rpc.Message(err)
	})
	asking.Wait()
	return response, nil
}
