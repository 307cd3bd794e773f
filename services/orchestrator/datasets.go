package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/datasets"
)

// Datasets returns the server for data sets and their tasks.
func (o *Orchestrator) Datasets() orchestratorv1.DatasetServiceServer {
	return datasets.New(o.engine.Tasks)
}
