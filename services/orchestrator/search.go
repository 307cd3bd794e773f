package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/artifacts"
	"github.com/assay/assay/services/orchestrator/internal/search"
)

// Search returns the server of the search flow.
func (o *Orchestrator) Search(problems verifierv1.ProblemServiceClient) orchestratorv1.SearchServiceServer {
	return search.New(o.engine, problems)
}

// Artifacts returns the server that verifies artifacts and replays their records.
func (o *Orchestrator) Artifacts(problems verifierv1.ProblemServiceClient) orchestratorv1.ArtifactServiceServer {
	return artifacts.New(o.engine, problems)
}
