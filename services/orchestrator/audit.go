package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/audit"
)

// Audit returns the server that exports runs and checks records.
func (o *Orchestrator) Audit() orchestratorv1.AuditServiceServer { return audit.New(o.engine) }
