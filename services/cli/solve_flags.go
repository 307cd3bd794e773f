package cli

import (
	"strconv"

	"github.com/spf13/pflag"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

func allModes() []orchestratorv1.Mode {
	return []orchestratorv1.Mode{orchestratorv1.Mode_MODE_BASELINE, orchestratorv1.Mode_MODE_VERIFIED, orchestratorv1.Mode_MODE_REVIEWED}
}

// solveFlags adds the flags that `run` and `eval` share, and returns the settings that they fill.
func solveFlags(flags *pflag.FlagSet) *orchestratorv1.SolveSettings {
	settings := repairFlags(flags)
	optionalInt(flags, &settings.GeneratedTests, "generated-tests", "have the model write `N` tests (default 5 under agreement and confidence, else 0)")
	choiceFlag(flags, &settings.Select, "select", "the `rule` that picks a candidate (default examples)",
		judgev1.Rule_RULE_EXAMPLES, judgev1.Rule_RULE_AGREEMENT, judgev1.Rule_RULE_OUTPUTS, judgev1.Rule_RULE_CONFIDENCE)
	return settings
}

// repairFlags is the part of solveFlags that `ask` takes.
func repairFlags(flags *pflag.FlagSet) *orchestratorv1.SolveSettings {
	settings := modelFlags(flags)
	attemptFlags(flags, settings)
	choiceFlag(flags, &settings.Repair, "repair", "the `method` of repair (default single)",
		orchestratorv1.RepairMethod_REPAIR_METHOD_SINGLE, orchestratorv1.RepairMethod_REPAIR_METHOD_HYPOTHESES)
	return settings
}

// attemptFlags adds the flags that say how often a model may try.
func attemptFlags(flags *pflag.FlagSet, settings *orchestratorv1.SolveSettings) {
	flags.Int32Var(&settings.Candidates, "candidates", 0, "how many candidates to write (default VERIFICATION_CANDIDATES, 3)")
	optionalInt(flags, &settings.MaxRepairs, "max-repairs", "the most `rounds` of repair (default MAX_REPAIR_ATTEMPTS, 2)")
}

// modelFlags is the part of solveFlags that `review` takes.
func modelFlags(flags *pflag.FlagSet) *orchestratorv1.SolveSettings {
	model := &generatorv1.ModelOptions{}
	settings := &orchestratorv1.SolveSettings{Model: model, Limits: limitFlags(flags, "each execution")}
	cellFlags(flags, &settings.Assurance, &settings.Requirements)
	flags.Int32Var(&model.MaxTokens, "max-tokens", 0, "the most tokens in one reply (default LLM_MAX_TOKENS)")
	flags.Func("temperature", "the sampling `temperature` (default LLM_TEMPERATURE)", func(text string) error {
		temperature, err := strconv.ParseFloat(text, 64)
		model.Temperature = &temperature
		return err
	})
	return settings
}

// oneRunFlags adds the flags of a command that starts one run with one model.
func oneRunFlags(flags *pflag.FlagSet, model *generatorv1.ModelOptions, options *orchestratorv1.RunOptions) {
	flags.StringVar(&model.Model, "model", "", "the model (default LLM_MODEL)")
	optionalInt(flags, &model.Seed, "seed", "a `seed` for the model's sampling")
	flags.StringVar(&options.IdempotencyKey, "idempotency-key", "", "return the earlier run that was started with this `key`")
}

// optionalInt adds a flag for a number where zero and unset differ.
func optionalInt(flags *pflag.FlagSet, target **int32, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		parsed, err := strconv.ParseInt(text, 10, 32)
		*target = new(int32(parsed))
		return err
	})
}
