package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/ask"
)

// Ask returns the server of the interactive flow.
func (o *Orchestrator) Ask(defaults Defaults) orchestratorv1.AskServiceServer {
	return ask.New(o.engine, defaults)
}
