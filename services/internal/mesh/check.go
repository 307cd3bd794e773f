package mesh

import orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

func buildCheck(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterCheckServiceServer(e, o.Check())
	}
	return err
}

func buildScore(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterScoreServiceServer(e, o.Score())
	}
	return err
}

func buildReward(e *env) error {
	o, err := shared(e, newOrchestrator)
	if err == nil {
		orchestratorv1.RegisterRewardServiceServer(e, o.Reward())
	}
	return err
}
