package orchestrator

import (
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/check"
	"github.com/assay/assay/services/orchestrator/internal/reward"
	"github.com/assay/assay/services/orchestrator/internal/score"
)

// Check returns the server that verifies one file or package.
func (o *Orchestrator) Check() orchestratorv1.CheckServiceServer { return check.New(o.engine) }

// Score returns the server that verifies files of samples.
func (o *Orchestrator) Score() orchestratorv1.ScoreServiceServer { return score.New(o.engine) }

// Reward returns the server of reward streams.
func (o *Orchestrator) Reward() orchestratorv1.RewardServiceServer { return reward.New(o.engine) }
