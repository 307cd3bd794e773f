package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/experiment"
)

// Eval returns the server of experiments.
func (o *Orchestrator) Eval(defaults Defaults) orchestratorv1.EvalServiceServer {
	return experiment.New(o.engine, defaults)
}
