package mesh

import orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

func buildAsk(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err != nil {
		return err
	}
	defaults, err := solvingDefaults(e)
	if err == nil {
		orchestratorv1.RegisterAskServiceServer(e, o.Ask(defaults))
	}
	return err
}

func buildReview(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterReviewServiceServer(e, o.Review())
	}
	return err
}
