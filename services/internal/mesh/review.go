package mesh

import orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

func init() {
	register(part{role: Orchestrator, build: buildAsk, rest: orchestratorv1.RegisterAskServiceHandler})
	register(part{role: Orchestrator, build: buildReview, rest: orchestratorv1.RegisterReviewServiceHandler})
}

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
