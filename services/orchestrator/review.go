package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/review"
)

// Review returns the server of the reviewed flow.
func (o *Orchestrator) Review() orchestratorv1.ReviewServiceServer { return review.New(o.engine) }
