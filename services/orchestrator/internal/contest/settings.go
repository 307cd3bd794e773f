package contest

import (
	"cmp"
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

const defaultGeneratedTests = 5

// Defaults are the operator's settings for whatever a request leaves unset.
type Defaults struct {
	Candidates int
	Repairs    int
}

// Fill returns a copy of settings with every default in place, so that a run does not change when they do.
func (d Defaults) Fill(settings *orchestratorv1.SolveSettings) *orchestratorv1.SolveSettings {
	filled := &orchestratorv1.SolveSettings{}
	proto.Merge(filled, settings)
	filled.Candidates = cmp.Or(filled.GetCandidates(), int32(d.Candidates))
	filled.MaxRepairs = cmp.Or(filled.MaxRepairs, proto.Int32(int32(d.Repairs)))
	filled.Select = cmp.Or(filled.GetSelect(), judgev1.Rule_RULE_EXAMPLES)
	filled.Repair = cmp.Or(filled.GetRepair(), orchestratorv1.RepairMethod_REPAIR_METHOD_SINGLE)
	if rule := filled.GetSelect(); rule == judgev1.Rule_RULE_AGREEMENT || rule == judgev1.Rule_RULE_CONFIDENCE {
		filled.GeneratedTests = cmp.Or(filled.GeneratedTests, proto.Int32(defaultGeneratedTests))
	}
	filled.GeneratedTests = cmp.Or(filled.GeneratedTests, proto.Int32(0))
	return filled
}

// FreezeModel returns a copy of options that names the role's model, cap, temperature and effort.
// It refuses where no model is set, so that no run is created only to fail.
func FreezeModel(ctx context.Context, generator generatorv1.GeneratorServiceClient, role generatorv1.Role, options *generatorv1.ModelOptions) (*generatorv1.ModelOptions, error) {
	frozen := &generatorv1.ModelOptions{}
	proto.Merge(frozen, options)
	if len(frozen.GetScript()) > 0 {
		frozen.Model, frozen.External = rules.ScriptedModel, false
		return frozen, nil
	}
	models, err := generator.Describe(ctx, &generatorv1.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	info, commandSetting := models.GetCoder(), "LLM_COMMAND"
	if role == generatorv1.Role_ROLE_REVIEWER {
		info, commandSetting = models.GetReviewer(), "REVIEW_COMMAND"
	}
	problem := info.GetProblem()
	if frozen.GetExternal() {
		frozen.Model, problem = info.GetCommand(), "no external command is set: the operator must set "+commandSetting
	} else {
		frozen.Model = cmp.Or(frozen.GetModel(), info.GetModel())
		frozen.MaxTokens, frozen.Temperature = cmp.Or(frozen.GetMaxTokens(), info.GetMaxTokens()), cmp.Or(frozen.Temperature, info.Temperature)
		if effort := cmp.Or(frozen.GetReasoningEffort(), info.GetReasoningEffort()); effort != "" {
			frozen.ReasoningEffort = &effort
		}
	}
	if frozen.GetModel() == "" {
		return nil, rpc.WithReason(status.Error(codes.FailedPrecondition, problem), "NO_MODEL")
	}
	return frozen, nil
}
