package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/runcode"
)

// RunCode returns the server of SandboxFusion's route.
func RunCode(programs verifierv1.ProgramServiceClient) orchestratorv1.RunCodeServiceServer {
	return runcode.New(programs)
}
