package mesh

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func buildSearch(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterSearchServiceServer(e, o.Search(verifierv1.NewProblemServiceClient(e.conn(Verifier))))
	}
	return err
}

func buildArtifacts(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterArtifactServiceServer(e, o.Artifacts(verifierv1.NewProblemServiceClient(e.conn(Verifier))))
	}
	return err
}
