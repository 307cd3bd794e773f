package mesh

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

func buildAudit(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterAuditServiceServer(e, o.Audit())
	}
	return err
}
