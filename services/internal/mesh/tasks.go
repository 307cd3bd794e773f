package mesh

import (
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/tasks"
)

func buildTasks(e *env) error {
	settings, err := e.settings.Datasets()
	if err != nil {
		return err
	}
	verifierv1.RegisterTaskServiceServer(e, tasks.New(
		tasks.Config{Dir: settings.Dir, HumanEvalPath: settings.HumanEvalPath},
		evidencev1.NewEvidenceServiceClient(e.conn(Evidence)), verifierv1.NewVerifierServiceClient(e.conn(Verifier)), e.log,
	))
	return nil
}

func buildDatasets(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterDatasetServiceServer(e, o.Datasets())
	}
	return err
}
